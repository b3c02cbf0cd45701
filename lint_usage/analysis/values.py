"""What an expression may hold. Counts are in `counts`, and clocks and other changing values in `changes`."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import libcst as cst

from lint_usage.providers.apis import Api
from lint_usage.providers.dialects import Dialect
from lint_usage.providers.streams import Event
from lint_usage.source.outline import Piece
from lint_usage.source.parsing import Site

if TYPE_CHECKING:
    from lint_usage.analysis.counts import Source, Stream
    from lint_usage.analysis.frames import Loop, Scope

#: Orders the births of containers against the starts of branches and loops.
tick = count(1).__next__


class Value:
    """The base of all values, and by itself one of which nothing is known."""

    __slots__ = ()
    #: What a lazy `Object` has turned out to be. Every value has it, since it is asked for at every step.
    resolved: Value | None = None

    def inside(self) -> Iterable[Value]:
        """The values directly inside this one, without resolving anything."""
        return ()


UNKNOWN = Value()
#: A name, key or attribute that is not set on this path.
MISSING = Value()
#: The result of a path that raises.
NOTHING = Value()


class Const(Value):
    __slots__ = ("site", "value")

    def __init__(self, value: Any, site: Site | None = None) -> None:
        self.value, self.site = value, site


class Loose(Const):
    """A constant that code out of sight, or an earlier turn of `loop`, may have changed. It decides no branch."""

    __slots__ = ("loop",)

    def __init__(self, value: Any, loop: Loop | None = None, site: Site | None = None) -> None:
        super().__init__(value, site)
        self.loop = loop


NONE = Const(None)
#: A member that the stream event in hand does not have.
ABSENT = Const(None)


class Either(Value):
    __slots__ = ("options",)

    def __init__(self, options: tuple[Value, ...]) -> None:
        self.options = options

    def inside(self) -> Iterable[Value]:
        return self.options


class Text(Value):
    """A string made of parts. Their order does not matter, as a block is cached whole or not at all."""

    __slots__ = ("changing", "parts", "site")

    def __init__(self, parts: tuple[Value, ...], site: Site | None, changing: bool) -> None:
        self.parts, self.site = parts, site
        #: Whether a part is already known to change, without following any call.
        self.changing = changing

    def inside(self) -> Iterable[Value]:
        return self.parts


class Claim(NamedTuple):
    """Something that a test has shown: `kind` is truthy, none, equals, within, has, instance or order."""

    kind: str
    subject: Value
    other: Value
    holds: bool


class Condition(Value):
    __slots__ = ("if_false", "if_true", "truth")

    def __init__(self, truth: bool | None, if_true: tuple[Claim, ...] = (), if_false: tuple[Claim, ...] = ()) -> None:
        self.truth, self.if_true, self.if_false = truth, if_true, if_false

    def negated(self) -> Condition:
        return Condition(None if self.truth is None else not self.truth, self.if_false, self.if_true)


class Run(Value):
    """The elements of a list at one moment."""

    __slots__ = ("elements",)

    def __init__(self, elements: tuple[Value, ...] = ()) -> None:
        self.elements = elements

    def inside(self) -> Iterable[Value]:
        return self.elements


class Spread(Value):
    """An element that stands for all the elements of another sequence, like `*inner`."""

    __slots__ = ("inner",)

    def __init__(self, inner: Value) -> None:
        self.inner = inner

    def inside(self) -> Iterable[Value]:
        return (self.inner,)


class Sorted(Value):
    """A value written out with its keys sorted, so that the order of its dicts does not show."""

    __slots__ = ("inner",)

    def __init__(self, inner: Value) -> None:
        self.inner = inner


class OrderOf(Value):
    """Not an element but a note: the order here is that in which `source` was walked at `site`."""

    __slots__ = ("site", "source")

    def __init__(self, source: Value, site: Site) -> None:
        self.source, self.site = source, site


#: The field that holds a list's `Run`, or the `OrderOf` notes on a dict.
RUN = "<run>"
#: The field for keys that are not constant, and the name of an item of an unknown sequence.
ANY_KEY = "[]"
#: The name of a call's result.
RESULT = "()"


class Mutable(Value):
    """A value with fields. They change only through `Machine.write`, so that branches can be undone."""

    #: The constructor that made it, as a dotted name.
    type_name = ""
    #: The container and key under which it was last stored.
    held_in: tuple[Mutable, str] | None = None
    #: It outlives the code being evaluated, so what is stored in it has escaped.
    shared = False
    #: It was cut to a limited length.
    bounded = False
    #: Calls that may change it, to be followed once it matters.
    pending: tuple[Object, ...] = ()
    #: Values whose fields it also has, like `**rest`.
    rest: tuple[Value, ...] = ()

    def __init__(self, site: Site | None = None) -> None:
        self.fields: dict[str, Value] = {}
        self.sites: dict[str, Site] = {}
        self.site = site
        self.born = tick()

    def inside(self) -> Iterable[Value]:
        return (*self.fields.values(), *self.rest) if self.rest else self.fields.values()

    def entries(self) -> list[tuple[str, Value]]:
        return [entry for entry in self.fields.items() if entry[0] != RUN and entry[1] is not MISSING]


class Record(Mutable):
    """A dict."""


class Items(Mutable):
    """A list, tuple, set or generator."""

    def __init__(self, elements: tuple[Value, ...], site: Site | None, is_set: bool = False) -> None:
        super().__init__(site)
        self.fields[RUN] = Run(elements)
        self.is_set = is_set

    @property
    def elements(self) -> tuple[Value, ...]:
        run = self.fields[RUN]
        assert isinstance(run, Run)
        return run.elements


class Counted(Items):
    """`enumerate(inner)`, or with no `inner` a `range`."""

    def __init__(self, inner: Value | None, site: Site) -> None:
        super().__init__((Spread(UNKNOWN),), site)
        self.inner = inner


class Object(Mutable):
    """Anything known only in part: a parameter, a reply, an instance, a member of one of those.

    It may be lazy. Then `resolve` works out what it really is, and is called only when that comes to matter.
    """

    resolve: Callable[[], Value] | None = None
    #: Its dotted name, if it comes from outside the project.
    qualified = ""
    #: A module-level name or a member of one: cheap to resolve.
    is_global = False
    #: The function whose parameter it is.
    parameter_of: Piece | None = None
    annotation: cst.BaseExpression | None = None
    #: The project class that it, or each of its items, is an instance of.
    cls: Class | None = None
    item_cls: Class | None = None
    #: Its annotated type belongs to a library that we know nothing about.
    foreign = False
    #: The evaluator has seen it constructed, so its fields are all known.
    built = False
    #: Its class is only a guess from the name of a method. It may be any of several with that method.
    is_guessed = False
    #: It is a deep copy of the value whose name it has.
    is_copy = False
    #: For a call's result, what went in.
    arguments: tuple[Value, ...] = ()
    #: For JSON text, what was encoded.
    payload: Value | None = None
    api: Api | None = None
    dialect: Dialect | None = None
    #: Why its dialect is known.
    evidence: Site | None = None
    #: Its type says that it is usage, or a stream in this protocol.
    is_usage = False
    protocol: str | None = None
    source: Source | None = None
    #: The stream event that it came with, and whether it is that event itself.
    event: Event | None = None
    stream: Stream | None = None
    is_event = False
    #: It came with a stream, but is an event of some other protocol.
    is_foreign = False
    by_attribute = False
    #: An SDK model turned into a dict, where an unset field is None and not missing.
    dumped = False
    tested = False
    #: The members that the code has asked after.
    asked: frozenset[str] = frozenset()
    #: For a reply, the options that its request was sent with.
    options: Mutable | None = None
    #: It is certainly there: neither None nor empty.
    certain = False

    def __init__(self, name: str, parent: Object | None = None, site: Site | None = None) -> None:
        # Most values are objects, so this does without a call to `Mutable.__init__`.
        self.fields, self.sites, self.site = {}, {}, site
        self.born, self.name, self.parent = tick(), name, parent
        self.children: dict[str, Object] = {}

    def inside(self) -> Iterable[Value]:
        behind = self.arguments if self.resolved is None else (self.resolved,)
        return (*self.fields.values(), *self.rest, *behind) if self.fields or self.rest else behind

    def lineage(self) -> list[Object]:
        """Itself, then what it is a member or result of, and so on up."""
        links, link = [self], self.parent
        while link is not None:
            links.append(link)
            link = link.parent
        return links

    def steps(self) -> list[str]:
        """The dotted name that leads to it."""
        steps: list[str] = []
        for link in self.lineage():
            if link.qualified:
                return [*link.qualified.split("."), *reversed(steps)]
            steps.append(link.name)
        return steps[::-1]


class Module(Value):
    __slots__ = ("path",)

    def __init__(self, path: str) -> None:
        self.path = path


class Class(Value):
    __slots__ = ("piece",)

    def __init__(self, piece: Piece) -> None:
        self.piece = piece


class Function(Value):
    """A function of the project: a whole piece, or a `node` nested in one together with its `closure`."""

    __slots__ = ("closure", "node", "piece", "receiver")

    def __init__(
        self,
        piece: Piece,
        node: cst.FunctionDef | cst.Lambda | None = None,
        closure: Scope | None = None,
        receiver: Value | None = None,
    ) -> None:
        self.piece, self.node, self.closure, self.receiver = piece, node, closure, receiver


def known(value: Value) -> Value:
    """What a lazy value has turned out to be so far."""
    while value.resolved is not None:
        value = value.resolved
    return value


def options(value: Value) -> tuple[Value, ...]:
    while value.resolved is not None:
        value = value.resolved
    if type(value) is not Either:
        return (value,)
    for one in value.options:
        if one.resolved is not None:
            return tuple(dict.fromkeys([inner for option in value.options for inner in options(option)]))
    return value.options


def is_string(value: Value) -> bool:
    return type(value) is Text or (isinstance(value, Const) and isinstance(value.value, str))


def is_blank(value: Value) -> bool:
    return value is MISSING or value is NOTHING or (isinstance(value, Const) and not value.value)


def label(value: Value) -> str:
    """A string's text, or else the last name of a value, as in `Keys.INPUT_TOKENS`."""
    value = known(value)
    if isinstance(value, Object):
        return value.parent.name if value.name in (RESULT, "value") and value.parent else value.name
    if isinstance(value, Const):
        return value.value if isinstance(value.value, str) else ""
    return value.piece.name if isinstance(value, Class) else ""


def reachable(*values: Value, limit: int = 400) -> list[Value]:
    """The values and all that is inside them, nearest first."""
    found, seen = list(values), set(values)
    for value in found:
        if len(found) >= limit:
            break
        for inner in value.inside():
            if inner not in seen:
                seen.add(inner)
                found.append(inner)
    return found
