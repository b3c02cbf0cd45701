"""What the evaluator tells the rules."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from lint_usage.analysis.changes import Changing
from lint_usage.analysis.counts import Count, Reading
from lint_usage.analysis.values import Claim, Class, Mutable, Object, Value
from lint_usage.providers.apis import Api
from lint_usage.source.parsing import Site

if TYPE_CHECKING:
    from lint_usage.analysis.frames import Frame, Loop


@dataclass(eq=False)
class Sum:
    """Counts were added, subtracted or multiplied by a rate."""

    site: Site
    count: Count
    operands: list[Count]
    frame: Frame
    claims: tuple[Claim, ...]
    #: It has a term that cannot be followed.
    unknown: bool = False
    #: The name that it is assigned to.
    target: str = ""
    #: The counts are only taken away from what cannot be followed, as in `budget - used`.
    is_remainder: bool = False
    #: What cannot be followed is only taken away, so it cannot make up for a count that is taken away too.
    is_reduced: bool = False
    #: The sums that it went into.
    later: list[Sum] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Slot:
    """A count was put under a key, keyword or attribute."""

    owner: Mutable
    key: str
    count: Count
    site: Site
    claims: tuple[Claim, ...]


@dataclass(frozen=True, eq=False)
class Comparison:
    """A count was compared with a value, divided by it or subtracted from it."""

    count: Count
    other: Value
    site: Site
    claims: tuple[Claim, ...]
    #: The other value is the size of the context window.
    with_window: bool = False


class Unguarded(NamedTuple):
    """A field was used in arithmetic, or dereferenced, with nothing to stop a None."""

    reading: Reading
    site: Site
    claims: tuple[Claim, ...]
    #: The None would be the details object on the way to the field.
    details: Object | None = None


class Escape(NamedTuple):
    """Counts or whole objects left the code in sight: `how` is kept, returned or logged."""

    readings: frozenset[Reading]
    objects: frozenset[Object]
    site: Site
    how: str


class Copy(NamedTuple):
    """An instance of a project class was built from counts."""

    cls: Class
    instance: Object
    declared: tuple[str, ...]
    site: Site


@dataclass(eq=False)
class Overwrite:
    """A store put something from a stream event in place of an older value."""

    #: The readings, and the whole usage objects, in the old and the new value.
    old: tuple[Reading | Object, ...]
    new: tuple[Reading | Object, ...]
    site: Site
    claims: tuple[Claim, ...]
    #: The stored value is used after its event has been handled, so it is no mere temporary.
    gathers: bool


class Decoded(NamedTuple):
    """JSON text was decoded."""

    value: Object


class Guarded(NamedTuple):
    """A `try` whose handler re-raises, with the names and places of the calls in each part."""

    body: list[tuple[str, Site]]
    handler: list[tuple[str, Site]]


class Marker(NamedTuple):
    """A breakpoint was set on a block."""

    owner: Mutable
    value: Value
    site: Site
    loops: tuple[Loop, ...]
    claims: tuple[Claim, ...]


class Unmark(NamedTuple):
    """A breakpoint was removed."""

    site: Site


class Change(NamedTuple):
    """A changing value in a block, with the places that it went through, from where it enters the text outwards."""

    value: Changing
    path: tuple[Site, ...]
    #: The value that was encoded as JSON around it.
    encoded: Value | None = None


class Breakpoint(NamedTuple):
    site: Site
    #: The `ttl` values that it may have. "?" is one that is not known.
    ttls: frozenset[str] = frozenset({"5m"})
    #: Set by top-level `cache_control` or a framework, and not by the code on this block.
    implied: bool = False
    #: The block that it was set on.
    owner: Mutable | None = None
    #: For each value around it that may be one of several, those options and the one that it is in.
    choices: tuple[tuple[tuple[Value, ...], Value], ...] = ()


class Block(NamedTuple):
    """One piece of a request. `section` is tools, system, user, assistant, later-system or unknown."""

    section: str
    changes: tuple[Change, ...] = ()
    #: Characters of literal text, and whether there is any other text that does not change.
    size: int = 0
    open: bool = False
    breakpoint: Breakpoint | None = None
    #: Which message it is in.
    message: int = 0
    #: Some of its other text may be a whole document, and not just a name or a number.
    may_be_long: bool = False
    #: A framework is given a function, which it calls for the text.
    is_computed: bool = False

    @property
    def is_changing(self) -> bool:
        return any(change.value.varies is not False for change in self.changes)


class Request(NamedTuple):
    """A request or, with `api` None, a part of one whose call is out of sight."""

    api: Api | None
    site: Site
    #: The ways in which its blocks may be laid out, each in the order of caching.
    layouts: list[list[Block]]
    #: How good the evidence is: 2 for a call, 1 for a list of messages or blocks, 0 for a name.
    evidence: int
    reply: Object | None = None
    loops: tuple[Loop, ...] = ()
