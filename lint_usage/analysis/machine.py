"""The evaluator's state, with the trail of writes by which branches are undone and joined, and its lazy values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import libcst as cst

from lint_usage.analysis.counts import note_tested
from lint_usage.analysis.facts import Overwrite
from lint_usage.analysis.frames import Exits, Frame, Handling, Loop, Mark, Scope, Via, Writes
from lint_usage.analysis.joins import join
from lint_usage.analysis.values import (
    MISSING,
    UNKNOWN,
    Claim,
    Either,
    Function,
    Mutable,
    Object,
    Run,
    Value,
    options,
    tick,
)
from lint_usage.providers.triggers import Topic
from lint_usage.providers.wrappers import Wrappers
from lint_usage.source.outline import Outline, Piece
from lint_usage.source.parsing import Site
from lint_usage.source.project import Project
from lint_usage.source.screen import Screen

_BUDGET = 1500
_new_tuple = tuple.__new__

#: One way through a branch, or None if it does nothing.
Path = Callable[[], object] | None


@dataclass(slots=True)
class Syntax:
    """How each node type is evaluated, and how a call is. They are passed in so that imports run one way."""

    expressions: Mapping[type, Callable[[Machine, Any], Value]]
    statements: Mapping[type, Callable[[Machine, Any], None]]
    invoke: Callable[[Machine, Function, list[Value] | None], Value]
    instances: Callable[[Machine, Piece], list[Object] | None]


@dataclass(eq=False, repr=False, slots=True)
class Machine:
    screen: Screen
    wrappers: Wrappers
    syntax: Syntax
    root: Piece
    via: Via
    project: Project = field(init=False)
    has_wrappers: bool = field(init=False)
    via_names: set[str] = field(init=False)
    topics: int = 0
    #: A root that is here only for its counts leaves its prompts to the roots that are there for those.
    prompting: bool = field(init=False)
    modules: dict[str, Scope] = field(default_factory=dict)
    #: The module-level names that have been looked up.
    globals: dict[tuple[Outline, str], Value] = field(default_factory=dict)
    frame: Frame = field(init=False)
    facts: list[object] = field(default_factory=list)
    #: True while a value is worked out for its own sake, and its facts are someone else's to report.
    muted: bool = False
    alive: bool = True
    claims: tuple[Claim, ...] = ()
    #: For `marker if test else None` in a loop, what holds where it is not None.
    set_only_if: dict[Value, tuple[Claim, ...]] = field(default_factory=dict)
    loops: tuple[Loop, ...] = ()
    handling: Handling | None = None
    #: Values that were tested for an Anthropic event type, and that no handler has been found for yet.
    event_signs: list[Object] = field(default_factory=list)
    #: The last `continue`, `break` or `return`, with its frame and the number of undecided tests around it.
    last_exit: tuple[Site, Frame, int] | None = None
    guesses: int = 0
    #: Locals that a stream event overwrote, until it is clear whether they are used afterwards.
    watched: dict[tuple[Scope, str], tuple[Overwrite, Handling | None]] = field(default_factory=dict)
    #: The calls made in the innermost `try` that is of interest, and the exceptions that are being caught.
    calls: list[tuple[str, Site]] | None = None
    catching: tuple[str, ...] = ()
    #: Set once any usage or reply has been seen. Until then nothing needs to be searched for counts.
    counting: bool = False
    streamed: bool = False
    #: True during `force_for_counts`, and how many calls that has left for later.
    only_counts: bool = False
    put_off: int = 0
    #: A call through an interface was taken to reach one of its adapters. Others may be called there too.
    chose_adapter: bool = False
    followed: set[Piece] = field(default_factory=set)
    #: The functions whose parameters reach a prompt, and those that were handed counts in a record.
    open_parameters: dict[tuple[Piece, str], None] = field(default_factory=dict)
    given_own_counts: set[Piece] = field(default_factory=set)
    #: The methods that nothing here calls, and that were run to see what they store.
    run_for_state: set[Piece] = field(default_factory=set)
    instances: list[Object] = field(default_factory=list)
    #: Values that may be a system prompt or a tool, to be laid out when the root has finished with them.
    candidates: list[tuple[str, Value, Site]] = field(default_factory=list)
    memo: dict[object, Any] = field(default_factory=dict)
    #: Statements evaluated so far, and how many of them were in callees that were followed at once, and later.
    steps: int = 0
    _spent: list[int] = field(default_factory=lambda: [0, 0])
    _trail: list[tuple[tuple[Mutable, str], Value]] = field(default_factory=list)

    def __post_init__(self) -> None:
        root, via = self.root, self.via
        self.project, self.has_wrappers = self.screen.project, bool(self.wrappers.last_steps)
        self.via_names = {piece.name for piece in via.pieces}
        for piece in (root, *via.counts):
            self.topics |= self.screen.topics(piece)
        self.prompting = bool(via.prompts) or not (via.counts or self.topics & ~Topic.TOOLS == Topic.COUNTS)
        self.frame = Frame(root, self.module_scope(root))

    def module_scope(self, piece: Piece) -> Scope:
        return self.scope_of(piece.file.path)

    def scope_of(self, path: str) -> Scope:
        if path not in self.modules:
            scope = self.modules[path] = Scope(None)
            scope.born = 0
        return self.modules[path]

    def site(self, node: cst.CSTNode) -> Site:
        # A named tuple's own constructor is written in Python, and this runs for nearly every node.
        return _new_tuple(Site, (self.frame.piece, node))

    def eval(self, node: cst.CSTNode) -> Value:
        handler = self.syntax.expressions.get(type(node))
        return handler(self, node) if handler else UNKNOWN

    def run(self, statements: Sequence[cst.CSTNode]) -> None:
        is_callee = self.frame.depth > 1
        self.steps += len(statements)
        self._spent[self.muted] += len(statements) * is_callee
        for statement in statements:
            if not self.alive:
                break
            if type(statement) is cst.SimpleStatementLine:
                if len(statement.body) > 1:
                    self.run(statement.body)
                    continue
                statement = statement.body[0]
                self.steps += 1
                self._spent[self.muted] += is_callee
            if handler := self.syntax.statements.get(type(statement)):
                handler(self, statement)

    @property
    def is_spent(self) -> bool:
        """Whether this root may follow no more calls. The bound keeps a run linear in the size of the project."""
        return self._spent[self.muted] > _BUDGET

    def emit(self, fact: object) -> None:
        if not self.muted:
            self.facts.append(fact)

    def write(self, owner: Mutable, key: str, value: Value) -> None:
        self._trail.append(((owner, key), owner.fields.get(key, MISSING)))
        owner.fields[key] = value

    def mark(self) -> Mark:
        return len(self._trail), tick()

    def undo(self, mark: Mark) -> Writes:
        """Take back the writes since a mark, and return them. What was born since then exists on no other path."""
        writes: Writes = {}
        trail, (length, time) = self._trail, mark
        while len(trail) > length:
            place, old = trail.pop()
            owner, key = place
            if owner.born < time:
                fields = owner.fields
                writes.setdefault(place, fields.get(key, MISSING))
                if old is MISSING:
                    fields.pop(key, None)
                else:
                    fields[key] = old
        return writes

    def _merge(self, states: list[Writes]) -> None:
        places: Writes = {}
        for state in states:
            places.update(reversed(state.items()))
        for place, value in places.items():
            owner, key = place
            before = owner.fields.get(key, MISSING)
            if len(states) > 1:
                values = []
                for state in states:
                    if (one := state.get(place, before)) is not MISSING or type(owner) is not Scope:
                        values.append(one)
                value = values[0] if len(values) == 1 else join(values)
            self._trail.append((place, before))
            owner.fields[key] = value

    def fork(self, *paths: tuple[Path, tuple[Claim, ...]]) -> None:
        """Run each path from the present state and under its claims. Go on with the join of those that do not leave."""
        mark, claims = self.mark(), self.claims
        going_on: list[Writes] = []
        leaving: list[Writes] = []
        self.guesses += 1
        for path, claimed in paths:
            self.alive, self.claims = True, claims + claimed
            if path:
                path()
            (going_on if self.alive else leaving).append(self.undo(mark) if len(self._trail) > mark[0] else {})
            if self.alive:
                shown = self.claims
        self.guesses -= 1
        if any(states := going_on or leaving):
            self._merge(states)
        self.alive = bool(going_on)
        self.claims = shown if len(going_on) == 1 else claims

    def maybe(self, path: Path) -> None:
        """Run something that may just as well not happen."""
        self.fork((path, ()), (None, ()))

    def leave(self, exits: Exits | None, node: cst.CSTNode) -> None:
        """End this path, to be joined in again where `exits` is gathered."""
        self.last_exit = self.site(node), self.frame, self.guesses
        if exits:
            exits.states.append(self._written(exits.mark))
        self.alive = False

    def _written(self, mark: Mark) -> Writes:
        length, time = mark
        return {
            place: owner.fields.get(place[1], MISSING)
            for place, _ in reversed(self._trail[length:])
            if (owner := place[0]).born < time or type(owner) is not Scope
        }

    def gather(self, exits: Exits) -> None:
        if exits.states:
            states = [*exits.states, self._written(exits.mark)] if self.alive else exits.states
            self.undo(exits.mark)
            self._merge(states)
            self.alive = True

    def lazy(
        self, name: str, work: Callable[[], Value], parent: Object | None = None, site: Site | None = None
    ) -> Object:
        return self.defer(Object(name, parent, site), work)

    def defer(self, result: Object, work: Callable[[], Value]) -> Object:
        """Have a value worked out, in the present frame, only if it comes to matter."""
        frame = self.frame

        def resolve() -> Value:
            value = self.aside(frame, work)
            return result if value is UNKNOWN else value

        result.resolve = resolve
        return result

    def aside[Result](self, frame: Frame, work: Callable[..., Result], *arguments: object) -> Result:
        """Evaluate something apart from the path in hand, and emit no facts."""
        saved = self.frame, self.muted, self.alive, self.claims, self.loops, self.handling, self.calls, self.event_signs
        self.frame, self.muted, self.alive, self.claims, self.loops = frame, True, True, (), ()
        self.handling, self.calls, self.event_signs = None, None, []
        try:
            return work(*arguments)
        finally:
            self.frame, self.muted, self.alive, self.claims, self.loops, self.handling, self.calls = saved[:-1]
            self.event_signs = saved[-1]

    def force(self, value: Value) -> Value:
        """Work out what a lazy value is."""
        while isinstance(value, Mutable):
            if isinstance(value, Object) and value.resolve:
                self._resolve(value)
            while value.pending:
                pending, value.pending = value.pending, ()
                for call in pending:
                    self.force(call)
            if value.resolved is None:
                return value
            value = value.resolved
        # The ways in which a list may go on hold nothing lazy at the top, and joining them would only nest them again.
        if type(value) is not Either or type(value.options[0]) is Run:
            return value
        forced = tuple([self.force(one) for one in options(value)])
        return value if forced == value.options else join(forced)

    def force_for_counts(self, value: Value) -> Value:
        """Work out a value, without following the calls that only a prompt needs. Those stay lazy."""
        before, self.only_counts = self.only_counts, True
        try:
            return self.force(value)
        finally:
            self.only_counts = before

    def _resolve(self, value: Object) -> None:
        resolve, value.resolve = value.resolve, None
        assert resolve
        if pending := value.pending:
            value.pending = ()
        put_off = self.put_off
        result = resolve()
        found = () if result is value and not value.pending else options(self.force(result))
        if value in found:
            found = tuple([option for option in found if option is not value])
        # A test that was made before this was known holds for it too.
        for option in found if value.tested else ():
            note_tested(option)
        if found:
            value.resolved = found[0] if len(found) == 1 else join(found)
        elif self.put_off > put_off:
            value.resolve = resolve
        if pending or value.pending:
            value.pending = pending
        for option in found if value.shared or value.fields or value.sites else ():
            if isinstance(option, Mutable):
                option.shared |= value.shared
                option.fields.update(value.entries() if value.fields else ())
                option.sites.update(value.sites)
