"""Code that a root never calls, but that works on the counts that it stores or stores the counts that it reads."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial

from lint_usage.analysis import classes, functions, usage
from lint_usage.analysis.attribution import attribute
from lint_usage.analysis.counts import Count
from lint_usage.analysis.facts import Slot
from lint_usage.analysis.frames import Frame
from lint_usage.analysis.joins import count_in
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.values import Class, Function, Object, Value, is_blank, options, reachable
from lint_usage.providers.dialects import ROLES
from lint_usage.source.outline import Outline, Piece
from lint_usage.source.parsing import Site
from lint_usage.source.traits import Traits

_ARITHMETIC = re.compile(r"[\w)\]]\s*[-+*/]\s*[\w(]|sum\(|(?:cost|price)\w*\((?!self[,)])")
_STAND_IN = re.compile(r"(?i)fake|mock|stub|demo|dummy|offline|scripted")
_MAX_CONSTRUCTOR_SITES = 4


def observe(m: Machine) -> None:
    """Run the functions that use what the root has stored in an object or a module, such as a `total` property."""
    for outline, names in _filled_globals(m).items() if m.counting else ():
        for piece in outline.definitions.values():
            if _is_new(m, piece) and _computes_with(piece, names):
                _run_observer(m, piece, None)
    for instance in dict.fromkeys((*m.instances, *_filled_objects(m))):
        assert instance.cls
        members = (*instance.entries(), *instance.children.items()) if m.counting else ()
        filled = [f"self.{name}" for name in _holding_counts(members)]
        wanted = [piece for piece in m.via.pieces if piece.owner is instance.cls.piece and piece.kind == "def"]
        if filled or (wanted and instance.built):
            for cls in classes.ancestry(m, instance.cls.piece):
                for piece in cls.definitions.values():
                    if _is_new(m, piece) and (piece in wanted or _computes_with(piece, filled)):
                        _run_observer(m, piece, instance)


def _is_new(m: Machine, piece: Piece) -> bool:
    return piece.kind == "def" and piece not in m.followed and piece is not m.root and not piece.name.startswith("__")


def _filled_objects(m: Machine) -> list[Object]:
    """Instances made elsewhere that counts were stored in, such as a parameter that takes the usage back."""
    owners = dict.fromkeys(fact.owner for fact in m.facts if isinstance(fact, Slot)) if m.counting else {}
    unbuilt = (owner for owner in owners if isinstance(owner, Object) and not owner.built)
    found = (one for owner in unbuilt for one in options(m.force_for_counts(owner)))
    return [one for one in found if isinstance(one, Object) and one.cls]


def _filled_globals(m: Machine) -> dict[Outline, list[str]]:
    """The module-level names that hold counts, whether they were rebound or changed in place."""
    filled: dict[Outline, list[str]] = {}
    for (home, name), value in m.globals.items():
        if isinstance(value, Object) and any(_holding_counts([(name, value)])):
            filled.setdefault(home, []).append(name)
    for path, scope in m.modules.items() if m.root.kind == "def" else ():
        if (names := list(_holding_counts(scope.entries()))) and (outline := m.project.outline(path)):
            filled.setdefault(outline, []).extend(names)
    return filled


def _holding_counts(members: Iterable[tuple[str, Value]]) -> Iterator[str]:
    for name, value in members:
        nested = value.children.values() if isinstance(value, Object) else ()
        if Count in map(type, reachable(value, *nested, limit=30)):
            yield name


def _computes_with(function: Piece, names: list[str]) -> bool:
    text = function.text
    mentioned = [re.escape(name) for name in names if name in text and re.search(rf"\b{re.escape(name)}\b", text)]
    stores = any(re.search(rf"\b{name}(?:\[[^\]]*\])* *\+?=(?!=)", text) for name in mentioned)
    return bool(mentioned) and not stores and bool(function.search(_ARITHMETIC))


def _run_observer(m: Machine, piece: Piece, instance: Object | None) -> None:
    def run() -> None:
        function = Function(piece, receiver=instance)
        result = functions.invoke(m, function, None)
        usage.escape(m, Site(piece, functions.node_of(function)), "returned", result)

    m.frame = Frame(piece, m.module_scope(piece))
    m.maybe(run)
    if instance and instance.built:
        m.followed.add(piece)


def stored_instances(traits: Traits, m: Machine, cls: Piece) -> list[Object] | None:
    """What the project is seen to store in a class, or None if there are too many places or they disagree."""
    if (stored_instances, cls) not in m.memo:
        m.memo[stored_instances, cls] = None
        makers = [piece for piece in m.project.users.constructing(cls) if piece.kind == "def"]
        makers = [piece for piece in makers if not _makes_up_counts(traits, piece)]
        if len(makers) <= _MAX_CONSTRUCTOR_SITES and m.root not in makers:
            made = [one for one in _made_by(m, cls, makers) if not _is_empty(one)]
            if made and all(map(partial(_is_exclusive, m, traits), made)):
                m.memo[stored_instances, cls] = made
    found: list[Object] | None = m.memo[stored_instances, cls]
    return found


def _made_by(m: Machine, cls: Piece, makers: list[Piece]) -> list[Object]:
    known_before, via = len(m.instances), m.via
    m.via = via._replace(counts=via.counts | {cls})
    for piece in makers:
        receiver = Object("self")
        receiver.cls = Class(piece.owner) if piece.owner else None
        maker = Function(piece, receiver=receiver if piece.owner else None)
        m.aside(Frame(piece, m.module_scope(piece), depth=m.frame.depth), functions.invoke, m, maker, None)
    made = [one for one in m.instances[known_before:] if one.cls and one.cls.piece is cls]
    m.via = via
    del m.instances[known_before:]
    return made


def _is_empty(instance: Object) -> bool:
    """It is made with no counts, as for an error, and none are seen to be put in it later."""
    counts = (value for name, value in instance.entries() if name in ROLES)
    return not (instance.arguments or instance.rest or instance.held_in) and all(map(is_blank, counts))


def _makes_up_counts(traits: Traits, maker: Piece) -> bool:
    """A test does, and so does a stand-in for a provider."""
    path = maker.file.path
    return traits.is_test(path) or bool(_STAND_IN.search(f"{os.path.basename(path)} {maker.qualified_name}"))


def _is_exclusive(m: Machine, traits: Traits, instance: Object) -> bool:
    counts = filter(None, map(count_in, instance.fields.values()))
    sources = {formula.source for count in counts for formula in count.formulas}
    found = [attribute(m, traits, source) for source in sources]
    return bool(found) and all(len(one) == 1 and one[0].dialect.exclusive and one[0].by_origin for one in found)
