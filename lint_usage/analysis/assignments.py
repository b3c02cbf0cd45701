"""`=` and `+=`, to names, attributes, keys and tuples of those."""

import libcst as cst

from lint_usage.analysis import access, arithmetic, usage
from lint_usage.analysis.arithmetic import Operand
from lint_usage.analysis.changes import text
from lint_usage.analysis.joins import count_in, present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import bind, constant, lookup
from lint_usage.analysis.prompt_names import is_system_constant
from lint_usage.analysis.sequences import as_list, extend, walked
from lint_usage.analysis.values import (
    ANY_KEY,
    MISSING,
    RESULT,
    RUN,
    UNKNOWN,
    Const,
    Items,
    Loose,
    Object,
    OrderOf,
    Run,
    Text,
    Value,
    known,
    options,
)
from lint_usage.providers.caching import TOOL_TYPE
from lint_usage.source.outline import Piece
from lint_usage.source.parsing import Site

#: An object, and the key in it if that is known.
type _Place = tuple[Value, str | int | None]

SYMBOLS: dict[type, str] = {
    cst.Multiply: "*",
    cst.MultiplyAssign: "*",
    cst.Divide: "/",
    cst.DivideAssign: "/",
    cst.FloorDivide: "//",
    cst.FloorDivideAssign: "//",
    cst.Modulo: "%",
    cst.ModuloAssign: "%",
}


def key_of(m: Machine, value: Value) -> str | int | None:
    """A constant key or index. A constant from outside the project stands for itself, by its name."""
    value = constant(m, value)
    if isinstance(value, Const) and not isinstance(value, Loose) and isinstance(value.value, (str, int)):
        return value.value
    if isinstance(value, Text) and isinstance(last := value.parts[-1], Const) and str(last.value).startswith("."):
        return str(last.value)
    return value.name if isinstance(value, Object) and value.name.isupper() else None


def index_of(m: Machine, node: cst.Subscript) -> Value:
    index = node.slice[0].slice
    return m.eval(index.value) if len(node.slice) == 1 and isinstance(index, cst.Index) else UNKNOWN


def subscript_key(m: Machine, node: cst.Subscript) -> str | int | None:
    return key_of(m, index_of(m, node))


def _place(m: Machine, target: cst.Attribute | cst.Subscript) -> _Place:
    owner = m.eval(target.value)
    return owner, target.attr.value if isinstance(target, cst.Attribute) else subscript_key(m, target)


def assign(m: Machine, target: cst.BaseExpression, value: Value, site: Site, whole: Site | None = None) -> None:
    """`site` is the value's, and `whole` the statement's."""
    if isinstance(target, cst.Name):
        _assign_name(m, target.value, value, site, whole)
    elif isinstance(target, (cst.Attribute, cst.Subscript)):
        _store(m, target, _place(m, target), value, site, whole)
    elif isinstance(target, (cst.Tuple, cst.List)):
        starred = False
        for index, element in enumerate(target.elements):
            starred |= isinstance(element, cst.StarredElement)
            part = UNKNOWN if starred else access.item(m, value, index, site)
            assign(m, element.value, part, site, whole)


def _assign_name(m: Machine, name: str, value: Value, site: Site, whole: Site | None) -> None:
    scope = m.frame.scope.elsewhere.get(name, m.frame.scope)
    if value is UNKNOWN:
        value = Object(name, site=site)
    if m.streamed and whole:
        m.watched.pop((scope, name), None)
        if fact := usage.note_store(m, scope.fields.get(name, MISSING), value, whole, scope is not m.frame.scope):
            m.watched[scope, name] = fact, m.handling
            if fact.gathers:
                usage.escape(m, site, "kept", value)
    bind(m, name, value)
    if m.counting and (count := count_in(value)):
        for made in count.sums:
            made.target = made.target or name
    if m.frame.name and not scope.outer:
        usage.escape(m, site, "kept", value)
    elif not m.frame.name and not m.muted and is_system_constant(name, value):
        m.candidates.append(("system", value, site))
    elif name == "description" and not m.frame.name and not m.muted and _is_tool(m.frame.piece.owner):
        m.candidates.append(("tools", value, site))


def _is_tool(cls: Piece | None) -> bool:
    return cls is not None and any(map(TOOL_TYPE.search, cls.base_names))


def _store(m: Machine, target: cst.BaseExpression, place: _Place, value: Value, site: Site, whole: Site | None) -> None:
    owner, key = place
    if m.counting and count_in(value) and (words := _entry_name(m, target)):
        m.write(m.frame.scope, words, value)
    for one in options(owner):
        if not isinstance(one, Items):
            access.store(m, one, key if isinstance(key, str) else ANY_KEY, value, site, whole)
        elif key == 0:
            m.write(one, RUN, Run((value, *one.elements[1:])))
        else:
            m.write(one, RUN, Run((*one.elements, value)))


def _entry_name(m: Machine, target: cst.BaseExpression) -> str:
    """Which entry `totals[user]` is cannot be told. The same words mean it again, so it is kept like a local."""
    tokens = () if _is_plain_path(target) else m.site(target).tokens()
    # In an unrolled loop the same name is another key in each turn.
    values = ((token, known(m.frame.scope.fields.get(token, UNKNOWN))) for token in tokens)
    return "".join(repr(value.value) if type(value) is Const else token for token, value in values)


def _is_plain_path(node: cst.BaseExpression) -> bool:
    match node:
        case cst.Attribute(owner) | cst.Subscript(owner, [cst.SubscriptElement(cst.Index(cst.SimpleString()))]):
            return _is_plain_path(owner)
    return isinstance(node, cst.Name)


def summands(m: Machine, node: cst.BaseExpression, target: cst.BaseExpression | None = None) -> list[Operand]:
    """The terms of a chain of `+` and `-`, flattened in a loop since a prompt may have thousands."""
    terms: list[tuple[cst.BaseExpression, int]] = []
    while isinstance(node, cst.BinaryOperation) and isinstance(node.operator, (cst.Add, cst.Subtract)):
        terms.append((node.right, 1 if isinstance(node.operator, cst.Add) else -1))
        node = node.left
    terms.append((node, 1))
    return [
        Operand(m.eval(term), m.site(term), sign, target is not None and _is_old_value(term, target))
        for term, sign in reversed(terms)
    ]


def _is_old_value(term: cst.BaseExpression, target: cst.BaseExpression) -> bool:
    """`x` in `x = x + n`, also as `(x or 0)`, `float(x)` and `totals.get(key, 0)`."""
    if isinstance(term, cst.BooleanOperation):
        return _is_old_value(term.left, target)
    if isinstance(term, cst.Call) and isinstance(term.func, cst.Name) and term.func.value in ("int", "float"):
        return any(_is_old_value(argument.value, target) for argument in term.args)
    if isinstance(term, cst.Call) and isinstance(term.func, cst.Attribute) and isinstance(target, cst.Subscript):
        return term.func.attr.value == "get" and _spelling(term.func.value) == _spelling(target.value)
    return type(term) is type(target) and _spelling(term) == _spelling(target)


def _spelling(node: cst.BaseExpression) -> object:
    if isinstance(node, cst.Attribute):
        return _spelling(node.value), node.attr.value
    if isinstance(node, cst.Subscript) and isinstance(index := node.slice[0].slice, cst.Index):
        return _spelling(node.value), _spelling(index.value)
    return node.value if isinstance(node, (cst.Name, cst.SimpleString)) else node


def run_assign(m: Machine, node: cst.Assign) -> None:
    site, target = m.site(node.value), node.targets[0].target
    if type(node.value) is cst.BinaryOperation and isinstance(node.value.operator, (cst.Add, cst.Subtract)):
        operands = summands(m, node.value, target)
        value = _accumulate(m, operands, target, site) if any(o.accumulates for o in operands) else None
        value = value or arithmetic.add(m, operands, site)
    else:
        value = m.eval(node.value)
    # In `usage = merged(usage, event)` it is for the callee to keep the old counts, and it is judged there.
    is_merge = m.streamed and _is_given(node.value, target)
    is_merge = is_merge and not count_in(value) and not usage.is_always_there(known(value))
    streamed, m.streamed = m.streamed, m.streamed and not is_merge
    for entry in node.targets:
        # Only a stream's stores are reported on the whole statement.
        assign(m, entry.target, value, site, m.site(node) if m.streamed else None)
    m.streamed = streamed


def _is_given(call: cst.BaseExpression, target: cst.BaseExpression) -> bool:
    """Whether a call gets the target's old value, as an argument or as its object."""
    if not isinstance(call, cst.Call):
        return False
    receiver = [call.func.value] if isinstance(call.func, cst.Attribute) else []
    return any(_is_old_value(given, target) for given in (*receiver, *(argument.value for argument in call.args)))


def _accumulate(m: Machine, operands: list[Operand], target: cst.BaseExpression, site: Site) -> Value:
    has_count = m.counting and any(count_in(operand.value) for operand in operands)
    if has_count and (earlier := m.frame.scope.fields.get(_entry_name(m, target))):
        operands = [one._replace(value=earlier) if one.accumulates else one for one in operands]
    result = arithmetic.add(m, operands, site, _name_of(target))
    name = target.value if isinstance(target, cst.Name) else None
    loops = [loop for loop in m.loops if not loop.unrolled and (name is None or name in loop.outer_names)]
    is_number = any(arithmetic.number(one) is not None for operand in operands for one in options(operand.value))
    if loops and not is_number and (isinstance(result, Text) or (isinstance(result, Object) and result.name == "+")):
        return text((result, *(OrderOf(loop.iterable, loop.site) for loop in loops)), None)
    return result


def _name_of(target: cst.BaseExpression) -> str:
    if isinstance(target, cst.Subscript) and isinstance(index := target.slice[0].slice, cst.Index):
        return _name_of(index.value)
    if isinstance(target, cst.Attribute):
        return target.attr.value
    return target.value if isinstance(target, (cst.Name, cst.SimpleString)) else ""


def run_augmented(m: Machine, node: cst.AugAssign) -> None:
    site, target = m.site(node), node.target
    new = Operand(m.eval(node.value), m.site(node.value), -1 if isinstance(node.operator, cst.SubtractAssign) else 1)
    if isinstance(target, (cst.Attribute, cst.Subscript)):
        owner, key = _place(m, target)
        old = _old_member(m, owner, key, new.value, m.site(target))
    else:
        old = lookup(m, _name_of(target))
    # A local that holds the result of a call is a term like any other.
    accumulates = not (isinstance(target, cst.Name) and isinstance(old, Object) and old.name == RESULT)
    operand = Operand(old, m.site(target), accumulates=accumulates)
    if isinstance(node.operator, cst.AddAssign) and _extends_list(m, known(old), new):
        return
    if isinstance(node.operator, (cst.AddAssign, cst.SubtractAssign)):
        value = _accumulate(m, [operand, new], target, site)
    elif symbol := SYMBOLS.get(type(node.operator)):
        value = arithmetic.multiply(m, symbol, operand, new, site)
    else:
        value = arithmetic.union(m, old, new.value, site, isinstance(node.operator, cst.BitOrAssign))
    if isinstance(target, cst.Attribute) and not count_in(value) and _counts_turns(m, new.value):
        value = Loose(1, m.loops[-1], site)
    if isinstance(target, (cst.Attribute, cst.Subscript)):
        _store(m, target, (owner, key), value, site, site)
    else:
        assign(m, target, value, site, site)


def _counts_turns(m: Machine, step: Value) -> bool:
    """`self.turn += 1`, on every path through a loop."""
    if not m.loops or (loop := m.loops[-1]).unrolled or loop.frame is not m.frame:
        return False
    # A `while` walks nothing, and its test is one claim.
    return type(step) is Const and step.value == 1 and len(m.claims) <= loop.claims + (loop.iterable is UNKNOWN)


def _old_member(m: Machine, owner: Value, key: str | int | None, added: Value, site: Site) -> Value:
    if not isinstance(key, str):
        return UNKNOWN if count_in(added) else access.item(m, owner, key, site)
    if m.streamed and any(isinstance(one, Object) and usage.event_of(one) for one in options(owner)):
        return present(access.member(m, owner, key, site), UNKNOWN)
    # A running total from before the code in hand counts as zero, so it is not looked up.
    if count_in(added) and not any(key in getattr(one, "fields", ()) for one in options(owner)):
        return UNKNOWN
    if count_in(added) and isinstance(known(owner), Object):
        return present(known(owner).fields[key], UNKNOWN)  # type: ignore[attr-defined]
    return present(access.member(m, owner, key, site), UNKNOWN)


def _extends_list(m: Machine, old: Value, new: Operand) -> bool:
    if isinstance(old, Object) and isinstance(known(new.value), Items) and not old.qualified:
        old = as_list(old)
    if isinstance(old, Items):
        extend(m, old, walked(new.value, new.site))
    return isinstance(old, Items)
