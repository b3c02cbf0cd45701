"""How the code reads a usage field, so that another field can be read the same way."""

from typing import Literal, NamedTuple

import libcst as cst

from lint_usage.analysis.attribution import Attribution
from lint_usage.analysis.counts import Reading
from lint_usage.analysis.evaluator import Evaluation
from lint_usage.fixes.edits import variables
from lint_usage.fixes.edits.code import Code, NoFix
from lint_usage.fixes.edits.shapes import callee, is_none, is_or_zero, is_zero, path_of, string_of


class Read(NamedTuple):
    node: cst.CSTNode
    holder: cst.BaseExpression
    name: cst.Name | cst.SimpleString
    how: Literal["attribute", "key", "get", "getattr"]
    default: cst.BaseExpression | None = None

    @property
    def field(self) -> str:
        return string_of(self.name) or self.name.value

    @property
    def is_mapping(self) -> bool:
        return self.how in ("key", "get")


def as_read(node: cst.CSTNode) -> Read | None:
    match node:
        case cst.Attribute(holder, name):
            return Read(node, holder, name, "attribute")
        case cst.Subscript(holder, [cst.SubscriptElement(cst.Index(cst.SimpleString() as key))]):
            return Read(node, holder, key, "key")
        case cst.Call(cst.Attribute(holder, cst.Name("get")), [cst.Arg(cst.SimpleString() as key), *rest]):
            return Read(node, holder, key, "get", rest[0].value if rest else None)
        case cst.Call(cst.Name("getattr"), [cst.Arg(holder), cst.Arg(cst.SimpleString() as key), *rest]):
            return Read(node, holder, key, "getattr", rest[0].value if rest else None)
    return None


def _as_pop(node: cst.CSTNode) -> Read | None:
    """`usage.pop(key)` gives the count too, but only once."""
    match node:
        case cst.Call(cst.Attribute(holder, cst.Name("pop")), [cst.Arg(cst.SimpleString() as key), *rest]):
            return Read(node, holder, key, "get", rest[0].value if rest else None)
    return None


def read_of(code: Code, reading: Reading) -> Read:
    """The plain read behind a reading, which must be in this code and have no default but 0 or None."""
    node = reading.site.node
    read = (as_read(node) or _as_pop(node)) if node in code.order else None
    if not read or read.field != reading.field.rpartition(".")[2]:
        raise NoFix
    if read.default and not (is_zero(read.default) or is_none(read.default)):
        raise NoFix
    return read


def is_repeatable(node: cst.CSTNode) -> bool:
    """Whether evaluating it a second time gives the same, and does nothing else."""
    if read := as_read(node):
        return is_repeatable(read.holder) and (not read.default or is_repeatable(read.default))
    if isinstance(node, cst.BooleanOperation):
        return is_repeatable(node.left) and is_repeatable(node.right)
    return bool(path_of(node)) or is_zero(node) or (isinstance(node, cst.Dict) and not node.elements)


def spell(code: Code, like: Read, field: str, at: cst.CSTNode, *, tolerant: bool = False, default: str = "") -> str:
    """A read of a field that may be unset. If `tolerant`, the object may not even have such an attribute."""
    holder = code.text(like.holder)
    if "\n" in holder or not is_repeatable(like.holder):
        raise NoFix
    for string in (one for one in code.walk(like.holder) if isinstance(one, cst.SimpleString)):
        holder = holder.replace(string.value, code.quoted(string.raw_value, at, string))
    if like.how == "attribute" and not tolerant:
        return f"{holder}.{field}"
    key = code.quoted(field, at, like.name if isinstance(like.name, cst.SimpleString) else None)
    if like.is_mapping:
        return f"{holder}.get({key}, {default})" if default else f"{holder}.get({key})"
    return f"getattr({holder}, {key}, {default or 'None'})"


def undefaulted(node: cst.CSTNode) -> cst.CSTNode:
    """`x` in `x or 0` and `int(x)`."""
    if isinstance(node, cst.BooleanOperation) and is_or_zero(node):
        return undefaulted(node.left)
    if isinstance(node, cst.Call) and callee(node) == "int" and len(node.args) == 1:
        return undefaulted(node.args[0].value)
    return node


def defaulted(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    """The `x or 0` and `int(x)` around `x`."""
    parent = code.parent(node)
    outer = code.parent(parent) if isinstance(parent, cst.Arg) else parent
    return defaulted(code, outer) if undefaulted(outer) is undefaulted(node) else node


def is_shared(ev: Evaluation, reading: Reading, attribution: Attribution) -> bool:
    """Whether usage that is not known to be this provider's is also seen to come by a read."""
    others = (one for one in ev.facts(Reading) if one.site == reading.site and one.source is not reading.source)
    return any([one.dialect for one in ev.attributions(other.source)] != [attribution.dialect] for other in others)


def has_one_type(code: Code, ev: Evaluation, reading: Reading, attribution: Attribution) -> bool:
    """False for a read that usage from another provider may also come by, here or under another caller."""
    if reading.site.node not in code.order or is_shared(ev, reading, attribution):
        return False
    if attribution.evidence and attribution.evidence.node in code.order:
        return True
    node: cst.CSTNode | None = reading.site.node
    while node and ((read := as_read(node)) or isinstance(node, cst.Name)):
        if isinstance(node, cst.Name) and (given := variables.parameter(code, (node.value,), node)):
            return node.value == "self" or _names_one_sdk(code, given, attribution)
        node = read.holder if read else variables.definition(code, node)
    return True


def _names_one_sdk(code: Code, given: cst.Param, attribution: Attribution) -> bool:
    """An annotation such as `Usage`, in a file that imports it from the dialect's own SDK."""
    name = path_of(given.annotation.annotation) if given.annotation else ()
    lines = (line for line in code.file.text.split("\n") if line.startswith(("from ", "import ")))
    imports = [line.replace(",", " ").split() for line in lines]
    return bool(name) and any(
        name[0] in words and words[1].startswith(attribution.dialect.modules) for words in imports
    )
