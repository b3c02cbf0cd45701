"""Evaluates one root: a function, or the statements of a module or class, with its callers out of sight."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from lint_usage.analysis import functions, observers, requests
from lint_usage.analysis.attribution import Attribution, attribute
from lint_usage.analysis.counts import Reading, Source
from lint_usage.analysis.expressions import EXPRESSIONS
from lint_usage.analysis.frames import Frame, Scope, Via
from lint_usage.analysis.machine import Machine, Syntax
from lint_usage.analysis.statements import STATEMENTS
from lint_usage.analysis.values import UNKNOWN, Class, Function, Object, Value
from lint_usage.providers.wrappers import Wrappers
from lint_usage.source.outline import Piece
from lint_usage.source.parsing import tree_of
from lint_usage.source.screen import Screen
from lint_usage.source.traits import Traits

_CATCH_ALL = re.compile(r"except(?: (?:Base)?Exception\b|:)")
_RAISE = re.compile(r"raise\b")
_MAX_SCRIPT_SIZE = 300_000


class Evaluation:
    """The facts about one root, as the rules see them."""

    def __init__(self, screen: Screen, traits: Traits, wrappers: Wrappers, root: Piece, via: Via) -> None:
        self.project, self.traits, self.wrappers, self.root = screen.project, traits, wrappers, root
        syntax = Syntax(EXPRESSIONS, STATEMENTS, functions.invoke, partial(observers.stored_instances, traits))
        self._machine = m = Machine(screen, wrappers, syntax, root, via)
        self.attributions = cache(self._attribute)
        self.force = m.force_for_counts
        self.result = self._run_function(m) if root.kind == "def" else self._run_statements(m)
        observers.observe(m)
        requests.judge_unsent(m)
        self.followed, self.open_parameters, self.given_own_counts = m.followed, m.open_parameters, m.given_own_counts
        self.run_for_state, self.is_spent, self.chose_adapter = m.run_for_state, m.is_spent, m.chose_adapter
        #: For what several rules work out alike.
        self.memo: dict[object, Any] = {}
        self._facts: dict[type, list[object]] = {}
        for fact in m.facts:
            self._facts.setdefault(type(fact), []).append(fact)

    def facts[Fact](self, kind: type[Fact]) -> list[Fact]:
        return self._facts.get(kind, [])  # type: ignore[return-value]

    def sources(self) -> Iterator[tuple[Source, Attribution]]:
        """Each usage object that was read, once for each dialect under which it is to be judged."""
        for source in dict.fromkeys(reading.source for reading in self.facts(Reading)):
            yield from ((source, attribution) for attribution in self.attributions(source))

    @property
    def sets_breakpoint(self) -> bool:
        """Whether the program that the root is part of sets one anywhere."""
        return self.traits.sets_breakpoint(self.root.file.path)

    def has_own_guard(self, caller: Piece, name: str) -> bool:
        """Whether a function of this name, in the caller's file or one that it imports, catches its own exceptions."""
        outlines = (caller.outline, *self.project.imports_defining(caller.file.path, name))
        named = (piece for outline in outlines for piece in outline.leaves() if piece.name == name)
        return any(piece.search(_CATCH_ALL) and not piece.search(_RAISE) for piece in named)

    def _attribute(self, source: Source) -> list[Attribution]:
        return attribute(self._machine, self.traits, source)

    def _run_function(self, m: Machine) -> Value:
        receiver = None
        if self.root.owner:
            receiver = Object("self")
            receiver.cls, receiver.shared = Class(self.root.owner), True
            m.instances.append(receiver)
        return functions.run_unbidden(m, Function(self.root, receiver=receiver))

    def _run_statements(self, m: Machine) -> Value:
        scope = Scope(m.frame.scope) if self.root.owner else m.frame.scope
        for piece in [self.root] if self.root.owner else self._module_statements(m):
            m.frame, m.alive = Frame(piece, scope, once=True), True
            m.run(tree_of(piece).statements)
            for nested in list(m.frame.uncalled.values()):
                functions.run_unbidden(m, nested)
        return UNKNOWN

    def _module_statements(self, m: Machine) -> list[Piece]:
        """A constant is run alone. Any other statement is part of a script, all of which is run in order."""
        statements = [piece for piece in self.root.outline.statements if not piece.is_import]
        if self.root.is_constant:
            return [self.root]
        if sum(len(piece.text) for piece in statements) > _MAX_SCRIPT_SIZE:
            return [piece for piece in statements if piece is self.root or m.screen.topics(piece)]
        return statements
