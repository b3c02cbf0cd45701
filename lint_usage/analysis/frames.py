"""Where the evaluator is: in which scope, call, loop and stream event, and for whose sake."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import libcst as cst

from lint_usage.analysis.counts import Stream
from lint_usage.analysis.values import (
    UNKNOWN,
    Function,
    Items,
    Mutable,
    Value,
)
from lint_usage.providers.streams import Event
from lint_usage.source.outline import Piece
from lint_usage.source.parsing import Site

Writes = dict[tuple[Mutable, str], Value]


class Scope(Mutable):
    """The names of a function, or with no `outer` those of a module."""

    def __init__(self, outer: Scope | None) -> None:
        super().__init__()
        self.outer = outer
        #: Names declared `global` or `nonlocal`, with the scope that holds each.
        self.elsewhere: dict[str, Scope] = {}


#: The length of the trail at some moment, and the `tick` then.
Mark = tuple[int, int]


@dataclass(eq=False)
class Exits:
    """The states in which `return`, `break` or `continue` left a block."""

    mark: Mark
    states: list[Writes] = field(default_factory=list)


@dataclass(eq=False)
class Frame:
    piece: Piece
    scope: Scope
    name: str = ""
    caller: Frame | None = None
    depth: int = 0
    receiver: Value | None = None
    #: The arguments of its call, each with its place.
    given: Sequence[tuple[Value, Site]] = ()
    exits: Exits | None = None
    returns: list[Value] = field(default_factory=list)
    returns_from_loop: bool = False
    yields: Items | None = None
    #: Nested functions that have not been called yet.
    uncalled: dict[cst.CSTNode, Function] = field(default_factory=dict)
    #: It runs once in a process, or once for an object.
    once: bool = False

    def chain(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.caller


@dataclass(eq=False)
class Loop:
    site: Site
    iterable: Value
    frame: Frame
    born: int
    #: How many claims held when it began.
    claims: int
    #: The names that were bound before it.
    outer_names: frozenset[str]
    #: Each item is evaluated separately.
    unrolled: bool = False
    item: Value = UNKNOWN
    broken: bool = False
    #: The containers from before it that grow in it.
    grown: list[Mutable] = field(default_factory=list)
    breaks: Exits | None = None
    continues: Exits | None = None


class Handling(NamedTuple):
    """The stream event that a handler is being run against."""

    stream: Stream
    event: Event


class Via(NamedTuple):
    """The definitions for whose sake a root is evaluated."""

    #: Those whose verdict or result the root may change. Calls to them are always followed.
    counts: frozenset[Piece] = frozenset()
    #: Those whose parameters reach a prompt. Calls to them are followed if an argument changes.
    prompts: frozenset[Piece] = frozenset()
    parameters: frozenset[str] = frozenset()

    @property
    def pieces(self) -> frozenset[Piece]:
        return self.counts | self.prompts

    def __or__(self, other: Via) -> Via:
        return Via(self.counts | other.counts, self.prompts | other.prompts, self.parameters | other.parameters)
