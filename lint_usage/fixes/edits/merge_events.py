"""Makes a stream handler overwrite only the counts that a later event really gives."""

import re

import libcst as cst

from lint_usage.analysis.counts import Reading
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.analysis.facts import Overwrite, Sum
from lint_usage.analysis.values import Object
from lint_usage.finding import Edit, Fix
from lint_usage.fixes.edits import lists, reads, variables
from lint_usage.fixes.edits.code import Code, NoFix, code_at
from lint_usage.fixes.edits.shapes import Path, callee, is_sum, is_zero, keyword, path_of, string_of, terms
from lint_usage.providers.dialects import USAGE_PLACES, Role
from lint_usage.rules.problem import Problem

_DUMPS = ("model_dump", "dict")
_GUARD = "keep the earlier count when the event has none"
_MERGE = "merge the event's usage field by field"


def overwrite(problem: Problem, ev: Evaluation) -> Fix:
    store = problem.fact
    assert isinstance(store, Overwrite)
    code, site = code_at(store.site), store.site.node
    if merged := _merged_in(code, site):
        return Fix("leave out the fields that are None", tuple(_without_none(code, merged)), _keeps_keys(code, store))
    if isinstance(site, cst.Call) and isinstance(site.func, cst.Attribute) and callee(site) == "update":
        return Fix(_MERGE, tuple(_field_by_field(code, ev, site, site.func.value)), False)
    target, value = _assignment(code.statement(site))
    if not any(isinstance(held, Object) for held in store.new) and (read := _later_read(code, ev, value)):
        edits = _guarded(code, code.statement(site), target, value, read)
        return Fix(_GUARD, tuple(edits), _is_bound(code, target))
    if isinstance(store.new[0], Reading) and not store.new[0].implicit:
        return Fix(_MERGE, tuple(_field_by_field(code, ev, value, target)), False)
    return Fix(_MERGE, tuple(_whole_object(code, target, value)), False)


def running_sum(problem: Problem, ev: Evaluation) -> Fix:
    assert isinstance(problem.fact, Sum)
    code = code_at(problem.site)
    statement = code.statement(problem.site.node)
    target: cst.CSTNode
    value: cst.CSTNode
    if isinstance(statement, cst.AugAssign) and isinstance(statement.operator, cst.AddAssign):
        target, value = statement.target, statement.value
    else:
        target, total = _assignment(statement)
        others = [node for node, sign in terms(total) if sign < 0 or path_of(node) != path_of(target)]
        if not is_sum(total) or len(others) != 1:
            raise NoFix
        value = others[0]
    read = _later_read(code, ev, value)
    if not read or not path_of(target) or not _is_own_line(code, statement):
        raise NoFix
    store = f"{code.text(target)} = {code.text(value)}"
    is_required = read.field == "output_tokens"
    text = store if is_required else f"{_if_given(code, statement, read)}{store}"
    return Fix("overwrite the count, and do not add to it", (code.replace(statement, text),), False)


def _assignment(statement: cst.CSTNode) -> tuple[cst.BaseExpression, cst.BaseExpression]:
    match statement:
        case cst.Assign([cst.AssignTarget(target)], value) if path_of(target):
            return target, value
    raise NoFix


def _later_read(code: Code, ev: Evaluation, value: cst.CSTNode) -> reads.Read | None:
    """The read of a later event's count that a value is, apart from its default."""
    node = reads.undefaulted(value)
    node = reads.undefaulted(variables.definition(code, node) or node)
    is_asked = isinstance(node, cst.IfExp) and callee(node.test) == "hasattr" and is_zero(node.orelse)
    node = reads.undefaulted(node.body) if isinstance(node, cst.IfExp) and is_asked else node
    reading = next((one for one in ev.facts(Reading) if one.site.node is node and one.order == 2), None)
    if not reading or not reads.is_repeatable(node):
        return None
    read = reads.read_of(code, reading)
    if variables.rebindings(code, path_of(read.holder), node, value):
        return None
    return read._replace(how="getattr") if is_asked else read


def _given(code: Code, read: reads.Read, at: cst.CSTNode) -> str:
    return f"{reads.spell(code, read, read.field, at)} is not None"


def _or_earlier(code: Code, value: cst.CSTNode, read: reads.Read, earlier: str) -> list[Edit]:
    before, after = ("(", ")") if isinstance(value, cst.IfExp) and not value.lpar else ("", "")
    return code.wrap(value, before, f"{after} if {_given(code, read, value)} else {earlier}")


def _is_own_line(code: Code, statement: cst.CSTNode) -> bool:
    line = code.parent(statement)
    return isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1


def _if_given(code: Code, statement: cst.CSTNode, read: reads.Read) -> str:
    return f"if {_given(code, read, statement)}:\n{code.indent_at(code.extent(statement)[0])}{_step(code, statement)}"


def _step(code: Code, statement: cst.CSTNode) -> str:
    """One level of indentation, as the block around a statement has it."""
    inner = code.indent_at(code.extent(statement)[0])
    blocks = (one for one in code.upwards(statement) if isinstance(one, cst.BaseCompoundStatement))
    outer = next((code.indent_at(_head(code, block)) for block in blocks), "")
    return inner.removeprefix(outer) or "    "


def _head(code: Code, block: cst.CSTNode) -> int:
    """An offset on the first line of a compound statement."""
    parts = (getattr(block, name, None) for name in ("test", "target", "subject", "name"))
    part = next((one for one in parts if isinstance(one, cst.CSTNode)), None)
    return code.outer(part)[0] if part else code.extent(block)[0]


def _guarded(
    code: Code, statement: cst.CSTNode, target: cst.CSTNode, value: cst.CSTNode, read: reads.Read
) -> list[Edit]:
    if not _is_own_line(code, statement):
        return _or_earlier(code, value, read, code.text(target))
    start, end = code.extent(statement)
    breaks = re.compile("\n").finditer(code.file.text, start, end)
    step = _step(code, statement)
    return [code.insert(start, _if_given(code, statement, read)), *(code.insert(one.end(), step) for one in breaks)]


def _is_bound(code: Code, target: cst.CSTNode) -> bool:
    """Whether the target has a value even if the guarded store, and that of the start event, never ran."""
    path = path_of(target)
    earlier = variables.writes(code, path, code.walk(code.scope(target)))
    for write in (one for one in earlier if one is not target and variables.precedes(code, one, target)):
        if path_of(write) == path or _has_member(variables.assigned_value(code, write), path[len(path_of(write)) :]):
            return not isinstance(code.parent(write), cst.Del)
    if len(path) != 2 or not path[1].startswith("."):
        return False
    piece, name = code.piece(target), path[1][1:]
    classes = [piece.owner] if path[0] == "self" else [one for one in piece.outline.pieces if one.kind == "class"]
    declares = re.compile(rf"^\s*(?:self\.)?{name}\s*(?::[^=\n]+)?=", re.MULTILINE)
    members = (member for cls in classes if cls for member in cls.members)
    return any((one.kind == "statement" or one.name == "__init__") and declares.search(one.text) for one in members)


def _has_member(value: cst.BaseExpression | None, steps: Path) -> bool:
    if isinstance(value, cst.Dict):
        return steps in [(f"[{string_of(one.key)}]",) for one in value.elements if isinstance(one, cst.DictElement)]
    return isinstance(value, cst.Call) and len(steps) == 1 and keyword(value, steps[0].strip(".[]")) is not None


def _merged_in(code: Code, site: cst.CSTNode) -> cst.BaseExpression | None:
    """The mapping that `update`, `|` or `**` lays over another."""
    match site:
        case cst.Call(cst.Attribute(attr=cst.Name("update")), [cst.Arg(value, keyword=None)]):
            merged = value
        case (
            cst.AugAssign(operator=cst.BitOrAssign(), value=value)
            | cst.BinaryOperation(operator=cst.BitOr(), right=value)
        ):
            merged = value
        case cst.Dict([_, *_, cst.StarredDictElement(value)]):
            merged = value
        case cst.Call(args=[_, *_, cst.Arg(value, star="**")]) | cst.Call(
            cst.Attribute(attr=cst.Name("model_copy")), [cst.Arg(value)]
        ):
            merged = value
        case cst.Assign(value=value) | cst.Dict([cst.StarredDictElement(value)]):
            return _merged_in(code, value)
        case _:
            return None
    return None if isinstance(merged, cst.Dict) else merged


def _without_none(code: Code, mapping: cst.BaseExpression) -> list[Edit]:
    named = variables.definition(code, mapping)
    is_only_use = len(list(variables.uses(code, path_of(mapping), code.scope(mapping)))) == 2
    dump = named if named and is_only_use else mapping
    if isinstance(dump, cst.Call) and isinstance(dump.func, cst.Attribute) and callee(dump) in (*_DUMPS, "to_dict"):
        if given := keyword(dump, "exclude_none"):
            return [code.replace(given.value, "True")]
        return lists.add_keyword(code, dump, "exclude_none=True")
    is_dict = named or callee(mapping) in ("vars", "dict") or path_of(mapping)[-1:] == (".__dict__",)
    if not is_dict or (named and not isinstance(named, cst.Call)):
        raise NoFix
    return code.wrap(mapping, "{k: v for k, v in ", ".items() if v is not None}")


def _keeps_keys(code: Code, store: Overwrite) -> bool:
    """Whether no later `usage[key]` can miss a key that only the unfiltered dump would have set."""
    dumps = (one for one in code.walk(code.root) if isinstance(one, cst.Call) and callee(one) in (*_DUMPS, "to_dict"))
    is_sparse = any(dump.args or callee(dump) == "to_dict" for dump in dumps)
    if not is_sparse and any(isinstance(held, Object) or held.implicit for held in store.old):
        return True
    found = filter(None, map(reads.as_read, code.walk(code.root)))
    return not any(
        one.how == "key" and "cache" in one.field and not variables.is_target(code, one.node) for one in found
    )


def _field_by_field(code: Code, ev: Evaluation, rebuilt: cst.CSTNode, old: cst.CSTNode) -> list[Edit]:
    """In a dict or a call that is built from a later event, fall back on the old object's fields."""
    edits: list[Edit] = []
    optional = {one.site.node for one in ev.facts(Reading) if one.role is not Role.OUTPUT}
    is_mapping = callee(rebuilt) in ("dict", "update")
    for node in code.walk(rebuilt) if path_of(old) else ():
        if isinstance(node, cst.DictElement) and string_of(node.key):
            earlier = f"{code.text(old)}.get({code.text(node.key)}, 0)"
        elif isinstance(node, cst.Arg) and node.keyword:
            name = node.keyword.value
            earlier = (
                f"{code.text(old)}.get({code.quoted(name, node)}, 0)" if is_mapping else f"{code.text(old)}.{name}"
            )
        else:
            continue
        if (read := _later_read(code, ev, node.value)) and read.node in optional:
            edits += _or_earlier(code, node.value, read, earlier)
    if not edits and isinstance(rebuilt, cst.Dict) and rebuilt.elements:
        return [lists.add_before(code, rebuilt.elements[0], f"**{code.text(old)}")]
    if not edits:
        raise NoFix
    return edits


def _whole_object(code: Code, target: cst.CSTNode, value: cst.BaseExpression) -> list[Edit]:
    old, read = code.text(target), reads.as_read(variables.definition(code, value) or value)
    if callee(value) in (*_DUMPS, "vars"):
        return [*code.wrap(value, f"{{**{old}, **", ""), *_without_none(code, value), *code.wrap(value, "", "}")]
    if not read or not reads.is_repeatable(value):
        raise NoFix
    if read.field not in USAGE_PLACES:
        raise NoFix
    if read.is_mapping:
        return code.wrap(value, f"{{**{old}, **", "}")
    if read.field == "usage_metadata":
        return code.wrap(value, "", f" or {old}")
    return code.wrap(value, f"{old}.model_copy(update=", ".model_dump(exclude_none=True))")
