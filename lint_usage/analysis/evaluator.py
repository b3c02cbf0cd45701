"""Evaluates one root: a function, or the statements of a module or class, with its callers out of sight."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TypeVar

from lint_usage.analysis import classes, functions, requests, usage
from lint_usage.analysis.attribution import Attribution, attribute
from lint_usage.analysis.counts import Count, Reading, Source
from lint_usage.analysis.expressions import EXPRESSIONS
from lint_usage.analysis.joins import count_in
from lint_usage.analysis.machine import Frame, Machine, Scope, Syntax, Via
from lint_usage.analysis.statements import STATEMENTS
from lint_usage.analysis.values import UNKNOWN, Class, Function, Object, Value, reachable
from lint_usage.providers.wrappers import Wrappers
from lint_usage.source.outline import Piece
from lint_usage.source.parsing import Site, tree_of
from lint_usage.source.screen import Screen
from lint_usage.source.traits import Traits

Fact = TypeVar("Fact")

_CONSTANT = re.compile(r"\s*_*[A-Z][A-Z0-9_]*\b\s*[:=]")
_IMPORT = re.compile(r"\s*(?:from|import)\s")
_ARITHMETIC = re.compile(r"[\w)\]]\s*[-+*/]\s*[\w(]|sum\(")
_CATCH_ALL = re.compile(r"except(?: (?:Base)?Exception\b|:)")
_RAISE = re.compile(r"raise\b")
_MAX_CONSTRUCTOR_SITES = 4
_MAX_SCRIPT_SIZE = 300_000


class Evaluation:
    """The facts about one root, as the rules see them."""

    def __init__(self, screen: Screen, traits: Traits, wrappers: Wrappers, root: Piece, via: Via) -> None:
        self.traits, self.wrappers, self.root = traits, wrappers, root
        syntax = Syntax(EXPRESSIONS, STATEMENTS, functions.invoke, self._instances)
        self._machine = m = Machine(screen, wrappers, syntax, root, via)
        self.attributions = cache(self._attribute)
        self.result = self._run_function(m) if root.kind == "def" else self._run_statements(m)
        self._observe(m)
        requests.judge_unsent(m)
        self.followed, self.open_parameters, self.given_own_counts = m.followed, m.open_parameters, m.given_own_counts
        self._facts: dict[type, list[object]] = {}
        for fact in m.facts:
            self._facts.setdefault(type(fact), []).append(fact)

    def facts(self, kind: type[Fact]) -> list[Fact]:
        return self._facts.get(kind, [])  # type: ignore[return-value]

    def sources(self) -> Iterator[tuple[Source, Attribution]]:
        """Each usage object that was read, once for each dialect under which it is to be judged."""
        for source in dict.fromkeys(reading.source for reading in self.facts(Reading)):
            yield from ((source, attribution) for attribution in self.attributions(source))

    def has_own_guard(self, caller: Piece, name: str) -> bool:
        """Whether the function or method of this name, in the caller's file, catches its own exceptions."""
        named = (piece for piece in caller.outline.leaves() if piece.name == name)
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
        statements = [p for p in self.root.outline.pieces if p.kind == "statement" and not _IMPORT.match(p.text)]
        if _CONSTANT.match(self.root.text):
            return [self.root]
        if sum(len(piece.text) for piece in statements) > _MAX_SCRIPT_SIZE:
            return [piece for piece in statements if piece is self.root or m.screen.topics(piece)]
        return statements

    def _observe(self, m: Machine) -> None:
        """Run the methods that use what this root has stored in an object, such as a `total` property."""
        for instance in list(m.instances):
            assert instance.cls
            filled = list(_fields_with_counts(instance)) if m.counting else []
            wanted = [piece for piece in m.via.pieces if piece.owner is instance.cls.piece and piece.kind == "def"]
            if not filled and not (wanted and instance.built):
                continue
            for cls in classes.ancestry(m, instance.cls.piece):
                for piece in cls.definitions.values():
                    is_new = piece.kind == "def" and piece not in m.followed and piece is not self.root
                    if (
                        is_new
                        and not piece.name.startswith("__")
                        and (piece in wanted or _computes_with(piece, filled))
                    ):
                        m.frame = Frame(piece, m.module_scope(piece))
                        m.fork(lambda piece=piece, one=instance: self._run_observer(m, piece, one), lambda: None)  # type: ignore[misc]

    def _run_observer(self, m: Machine, piece: Piece, instance: Object) -> None:
        function = Function(piece, receiver=instance)
        result = functions.invoke(m, function, None)
        usage.escape(m, Site(piece, functions.node_of(function)), "returned", result)
        if instance.built:
            m.followed.add(piece)

    def _instances(self, m: Machine, cls: Piece) -> list[Object] | None:
        """What the project is seen to store in a class, or None if there are too many places or they disagree."""
        if (Evaluation, cls) not in m.memo:
            m.memo[Evaluation, cls] = None
            users = m.project.users(cls, cls.name)
            makers = [piece for piece in users if f"{cls.name}(" in piece.text and piece.kind == "def"]
            if len(makers) <= _MAX_CONSTRUCTOR_SITES and self.root not in makers:
                m.memo[Evaluation, cls] = self._made_by(m, cls, makers)
        found: list[Object] | None = m.memo[Evaluation, cls]
        return found

    def _made_by(self, m: Machine, cls: Piece, makers: list[Piece]) -> list[Object] | None:
        known_before, via = len(m.instances), m.via
        m.via = via._replace(counts=via.counts | {cls})
        for piece in makers:
            receiver = Object("self")
            receiver.cls = Class(piece.owner) if piece.owner else None
            with m.aside(Frame(piece, m.module_scope(piece), depth=m.frame.depth)):
                functions.invoke(m, Function(piece, receiver=receiver if piece.owner else None), None)
        made = [one for one in m.instances[known_before:] if one.cls and one.cls.piece is cls]
        m.via = via
        del m.instances[known_before:]
        conventions = {self._is_exclusive(instance) for instance in made}
        return made if conventions == {True} else None

    def _is_exclusive(self, instance: Object) -> bool:
        counts = filter(None, map(count_in, instance.fields.values()))
        sources = {formula.source for count in counts for formula in count.formulas}
        found = [attribute(self._machine, self.traits, source) for source in sources]
        return bool(found) and all(len(one) == 1 and one[0].dialect.exclusive and one[0].by_origin for one in found)


def _fields_with_counts(instance: Object) -> Iterator[str]:
    for name, value in (*instance.entries(), *instance.children.items()):
        nested = value.children.values() if isinstance(value, Object) else ()
        if any(isinstance(inner, Count) for inner in reachable(value, *nested, limit=30)):
            yield name


def _computes_with(method: Piece, fields: list[str]) -> bool:
    mentioned = [field for field in fields if f"self.{field}" in method.text]
    stores = any(re.search(rf"self\.{re.escape(field)}(?:\[[^\]]*\])* *\+?= ", method.text) for field in mentioned)
    return bool(mentioned) and not stores and bool(method.search(_ARITHMETIC))
