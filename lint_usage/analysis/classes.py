"""The project's classes: their bases, methods and declared fields, and what their methods store on `self`."""

import re
from collections.abc import Iterator
from dataclasses import replace

import libcst as cst

from lint_usage.analysis.changes import Changing
from lint_usage.analysis.frames import Frame, Scope
from lint_usage.analysis.joins import join, present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import defined
from lint_usage.analysis.values import (
    ANY_KEY,
    MISSING,
    NOTHING,
    UNKNOWN,
    Class,
    Const,
    Function,
    Items,
    Loose,
    Mutable,
    Object,
    Spread,
    Value,
    known,
    options,
)
from lint_usage.source.outline import Piece, remembered
from lint_usage.source.parsing import tree_of

_DECLARATION = re.compile(r"\s*(\w+)\s*(?::|=(?!=))")
_PROPERTY = re.compile(r"@[\w.]*property\b")
_STORE = re.compile(r"self\.(\w++)\s*+(?:(?::[^=\n]+|\[[\w.]+\] *)?\+?=(?!=)|\.(?:append|extend|add|insert|update)\()")
_HANDS_ON = re.compile(r"\(self, (?:\*\w+[^,]*, )?\*\*(\w+).*\n\s*super\(\)\.__init__\((?:\*\w+, )?\*\*\1\)")
_SUM = re.compile(r"[\w)\]] *[-+]=? *[\w(]")
_LONG_SIGNATURE = 700
_MAX_ANCESTORS = 12
_MAX_STORING_METHODS = 4
_MAX_STAND_INS = 6


def bases(m: Machine, piece: Piece) -> list[Value]:
    if (bases, piece) not in m.memo:
        m.memo[bases, piece] = []
        node = tree_of(piece).statements[0]
        assert isinstance(node, cst.ClassDef)
        named = (base.value.value if isinstance(base.value, cst.Subscript) else base.value for base in node.bases)
        frame = Frame(piece, m.module_scope(piece))
        m.memo[bases, piece] = m.aside(frame, lambda: [m.force(m.eval(base)) for base in named])
    found: list[Value] = m.memo[bases, piece]
    return found


def ancestry(m: Machine, piece: Piece) -> Iterator[Piece]:
    """A class and its bases in the project, nearest first. A base is looked up only if it is reached."""
    queue = [piece]
    for current in queue:
        yield current
        if len(queue) < _MAX_ANCESTORS:
            queue += (b.piece for b in bases(m, current) if isinstance(b, Class) and b.piece not in queue)


@remembered
def declarations(piece: Piece) -> dict[str, Piece]:
    """The fields and constants that a class body declares, in order."""
    statements = (member for member in piece.members if member.kind == "statement")
    return {found[1]: statement for statement in statements if (found := _DECLARATION.match(statement.text))}


def field_names(m: Machine, piece: Piece) -> list[str]:
    """A dataclass's or model's fields, in the order of its constructor."""
    lineage = reversed(list(ancestry(m, piece)))
    return list(dict.fromkeys(name for cls in lineage for name in declarations(cls) if not name.isupper()))


def method(m: Machine, piece: Piece, name: str) -> Piece | None:
    for cls in ancestry(m, piece):
        if name in cls.definitions or name in declarations(cls):
            return cls.definitions.get(name)
    return None


def called_method(m: Machine, piece: Piece, name: str) -> Piece | None:
    """The method that a call reaches. A subclass's is taken when that is the one whose callers are being evaluated."""
    for wanted in sorted(m.via.pieces, key=lambda wanted: wanted.key) if name in m.via_names else ():
        if wanted.name == name and wanted.owner and wanted.owner is not piece and _stands_for(m, piece, wanted.owner):
            # The subclass may have replaced the caller too.
            instead = wanted.owner.definitions.get(m.frame.name) if m.frame.piece.owner is piece else None
            if not instead or "super()" in instead.text:
                m.chose_adapter |= m.frame.piece.owner is not piece
                return wanted
    own = method(m, piece, name)
    hooks = m.project.users.overrides(own) if own and m.prompting else ()
    return next(filter(m.screen.scent.gives_change, (own, *hooks)), own) if own and hooks else own


def _stands_for(m: Machine, declared: Piece, cls: Piece) -> bool:
    """It is a base of the class, or a protocol whose methods the class has."""
    if "Protocol" in declared.base_names and all(method(m, cls, name) for name in declared.definitions):
        return True
    return declared in ancestry(m, cls)


def is_property(piece: Piece) -> bool:
    return bool(_PROPERTY.search(piece.outline.text, piece.start, piece.head))


def declared_value(m: Machine, piece: Piece, name: str) -> Value:
    """What the class body gives a name: its default, or an unknown value of its annotated type."""
    statement = next((declarations(cls)[name] for cls in ancestry(m, piece) if name in declarations(cls)), None)
    if not statement:
        return MISSING
    if (declared_value, statement) not in m.memo:
        m.memo[declared_value, statement] = UNKNOWN
        scope = Scope(m.module_scope(statement))
        m.aside(Frame(statement, scope, once=True), m.run, tree_of(statement).statements)
        m.memo[declared_value, statement] = scope.fields.get(name, UNKNOWN)
    value: Value = m.memo[declared_value, statement]
    return value


def class_member(m: Machine, cls: Class, name: str) -> Value:
    found = method(m, cls.piece, name)
    return defined(found, cls) if found else declared_value(m, cls.piece, name)


def instance_member(m: Machine, instance: Object, name: str) -> Value:
    """A member that the code in hand has not stored itself, or MISSING if the class shows nothing."""
    assert instance.cls
    piece = instance.cls.piece
    if found := method(m, piece, name):
        is_getter = found.kind == "def" and is_property(found)
        return m.syntax.invoke(m, Function(found, receiver=instance), []) if is_getter else defined(found, instance)
    default = declared_value(m, piece, name)
    if name.isupper():
        return default
    if not instance.built and isinstance(default, Changing):
        default = UNKNOWN  # The id or time of an object from elsewhere was fixed when that was made.
    elif isinstance(default, Changing):
        default = replace(default, once=m.frame.once)
    elif not instance.built and isinstance(default, Items) and not default.elements:
        default = Items((Spread(UNKNOWN),), default.site, default.is_set)  # It is there to be filled.
    stored = MISSING if instance.built else _stored(m, instance, name)
    # Whoever builds or uses the object may have put something else there.
    found_values = [
        Loose(v.value, site=v.site) if isinstance(v, Const) else v for v in options(join((stored, default)))
    ]
    value = present(join(found_values))
    return MISSING if value is NOTHING else value


@remembered
def _storing_methods(cls: Piece) -> dict[str, dict[Piece, None]]:
    """For each attribute, the methods that store to it."""
    index: dict[str, dict[Piece, None]] = {}
    for store in cls.outline.find(_STORE, cls.start, cls.end):
        if (piece := cls.outline.leaf_at(store.start())) and piece.kind == "def":
            index.setdefault(store[1], {})[piece] = None
    return index


def _stored(m: Machine, instance: Object, name: str) -> Value:
    """Run the methods that store to `self.name` on a stand-in for the instance, and see what it ends up with."""
    assert instance.cls
    if (_stored, instance) not in m.memo:
        # With `self.items.extend(other.items)`, each instance leads to one more.
        m.memo[_stored, instance.cls.piece] = made = m.memo.get((_stored, instance.cls.piece), 0) + 1
        if made > _MAX_STAND_INS:
            return MISSING
        twin = Object("self")
        twin.cls, twin.shared = instance.cls, True
        m.memo[_stored, instance] = m.memo[_stored, twin] = twin, set()
    twin, done = m.memo[_stored, instance]
    for cls in ancestry(m, instance.cls.piece):
        storing = _storing_methods(cls).get(name, {})
        for piece in sorted(storing, key=lambda piece: not piece.name.endswith("init__"))[:_MAX_STORING_METHODS]:
            if piece not in done and not _only_keeps_argument(piece, name):
                done.add(piece)
                _run_on(m, twin, piece)
        if storing or name in declarations(cls):
            break
    # A list that is only ever appended to is among the members that were read.
    appended = known(twin.children.get(name, MISSING))
    value: Value = twin.fields.get(name, appended if isinstance(appended, Items) else MISSING)
    for table in options(value):
        if isinstance(table, Mutable) and ANY_KEY in table.fields:
            table.fields[ANY_KEY] = _without_stamps(table.fields[ANY_KEY])
    return _without_stamps(value)


def _without_stamps(value: Value) -> Value:
    """`self.updated_at = now()` in another method is the time of an event, and stays as it is until the next."""
    return join(
        UNKNOWN if isinstance(one, Changing) and one.samples and not one.once else one for one in options(value)
    )


def is_long(constructor: Piece) -> bool:
    """A framework's constructor takes a hundred options and mostly just keeps them, which tells us nothing."""
    return constructor.header_end - constructor.head > _LONG_SIGNATURE


def only_hands_on(m: Machine, constructor: Piece) -> bool:
    """It gives all its keywords to a library's base class, which stores them, and does no sums."""
    if not _HANDS_ON.search(constructor.text) or _SUM.search(constructor.text) or not constructor.owner:
        return False
    inherited = (base.piece for base in bases(m, constructor.owner) if isinstance(base, Class))
    return not any(method(m, base, "__init__") for base in inherited)


def _only_keeps_argument(piece: Piece, name: str) -> bool:
    return is_long(piece) and bool(re.search(rf"self\.{name} *= *{name.lstrip('_')}\n", piece.text))


def _run_on(m: Machine, twin: Object, piece: Piece) -> None:
    m.run_for_state.add(piece)
    frame = Frame(piece, m.module_scope(piece), depth=m.frame.depth + 1)
    m.aside(frame, m.maybe, lambda: m.syntax.invoke(m, Function(piece, receiver=twin), None))
