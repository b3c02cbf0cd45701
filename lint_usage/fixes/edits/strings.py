"""Whether the keys of a dict, or the items of a set, are certainly strings."""

import re

import libcst as cst

from lint_usage.fixes.edits import reads, variables
from lint_usage.fixes.edits.code import Code
from lint_usage.fixes.edits.shapes import callee, is_none, path_of, starts_with

_SCALARS = frozenset({"str", "int", "float", "bool", "None"})
_CONTAINERS = frozenset({"list", "tuple", "sequence", "optional", "union", "final"})
_MAPPING = re.compile(r"(?:dict|mapping|mutablemapping|ordereddict|defaultdict)\[str,", re.IGNORECASE)
_STRING_SET = re.compile(r"(?:\w+\.)?(?:set|frozenset|abstractset)\[(?:str|(?:\w+\.)?Path)\](?:\|None)?", re.IGNORECASE)
_MUTATORS = frozenset({"add", "update", "setdefault", "append", "extend", "insert", "__setitem__"})


def is_string(node: cst.CSTNode) -> bool:
    is_literal = isinstance(node, cst.BaseString) and "b" not in getattr(node, "prefix", "")
    return is_literal or (isinstance(node, cst.Call) and path_of(node.func) == ("str",))


def _annotation(code: Code, node: cst.CSTNode) -> str:
    """The declared type of a name or of an attribute of `self`, without spaces and quotes."""
    path, owner = path_of(node), code.piece(node).owner
    text = ""
    if len(path) == 2 and path[0] == "self" and owner:
        name = re.escape(path[1][1:])
        prefixes = ((one, "" if one.kind == "statement" else r"self\.") for one in owner.members)
        found = (re.search(rf"^\s*{prefix}{name} *:([^=\n#]+)", one.text, re.MULTILINE) for one, prefix in prefixes)
        text = next((match[1] for match in found if match), "")
    elif len(path) == 1 and (target := variables.only_binding(code, node)):
        parent = code.parent(target)
        is_plain = isinstance(parent, cst.AnnAssign) or (isinstance(parent, cst.Param) and not parent.star)
        annotation = getattr(parent, "annotation", None) if is_plain else None
        text = code.text(annotation.annotation) if annotation else ""
    return re.sub(r"""[\s"']""", "", text)


def _is_changed(code: Code, node: cst.CSTNode) -> bool:
    """Whether the function puts something into it, or into a part of it."""
    path = path_of(node)
    for other in code.walk(code.scope(node)):
        if isinstance(other, cst.Call) and callee(other) in _MUTATORS and starts_with(path_of(other.func), path):
            return True
        is_member = isinstance(other, cst.Subscript) and starts_with(path_of(other.value), path)
        if is_member and variables.is_target(code, other):
            return True
    return False


def _gains_other_key(code: Code, node: cst.CSTNode) -> bool:
    """Whether the function goes against an annotation, as in `data[None] = ...`."""
    stores = (
        one for one in code.walk(code.scope(node)) if isinstance(one, cst.Subscript) and variables.is_target(code, one)
    )
    keys = (one.slice[0].slice for one in stores if starts_with(path_of(one.value), path_of(node)))
    return any(
        isinstance(key, cst.Index) and (is_none(key.value) or isinstance(key.value, cst.BaseNumber)) for key in keys
    )


def has_string_keys(code: Code, node: cst.CSTNode) -> bool:
    """Whether every dict in a value, at any depth, has only strings for keys."""
    match node:
        case cst.Call() if callee(node) in ("loads", "load", "json"):
            is_json = callee(node) == "json" or any("json" in step for step in path_of(node.func)[:-1])
            return is_json and not any(arg.keyword or arg.star for arg in node.args)
        case cst.Await(inner):
            return has_string_keys(code, inner)
        case cst.Dict(elements):
            keys = (one.key for one in elements if isinstance(one, cst.DictElement))
            return all(map(is_string, keys)) and all(has_string_keys(code, one.value) for one in elements)
        case cst.List(items) | cst.Tuple(items):
            return all(has_string_keys(code, one.value) for one in items)
        case cst.Integer() | cst.Float() | cst.Name("True" | "False" | "None"):
            return True
    if is_string(node):
        return True
    if declared := _annotation(code, node):
        names = re.findall(r"\w+(?![\w.])", _MAPPING.sub("list[", declared))
        is_bare = re.search(r"(?:list|tuple|sequence)(?!\[)", declared, re.IGNORECASE)
        if not is_bare and all(name in _SCALARS or name.lower() in _CONTAINERS for name in names):
            return not _gains_other_key(code, node)
    if _is_changed(code, node):
        return False
    if (read := reads.as_read(node)) and read.is_mapping:
        return has_string_keys(code, read.holder) and (not read.default or has_string_keys(code, read.default))
    value = variables.definition(code, node)
    return value is not None and has_string_keys(code, value)


def literal_items(node: cst.CSTNode) -> list[cst.CSTNode] | None:
    """The items of `{...}`, `set([...])` and the like."""
    match node:
        case cst.Set(elements) | cst.List(elements) | cst.Tuple(elements):
            return [one.value if isinstance(one, cst.Element) else one for one in elements]
        case cst.SetComp(item) | cst.ListComp(item) | cst.GeneratorExp(item):
            return [item]
        case cst.Call(cst.Name("set" | "frozenset"), [cst.Arg(inner)]):
            return literal_items(inner)
    return None


def has_string_items(code: Code, node: cst.CSTNode, made: cst.CSTNode | None) -> bool:
    """`made` is the expression that made the set, if it is a module's constant."""
    if _STRING_SET.fullmatch(_annotation(code, node)):
        return True
    path = path_of(node)
    is_local = bool(variables.writes(code, path[:1], code.walk(code.root)))
    if path and re.search(rf"\b{re.escape(path[-1].lstrip('.'))}(?:\.(?:add|update)\(| *[|^]=)", code.file.text):
        return False
    source = node if not path else variables.definition(code, node) if is_local else made
    items = literal_items(source) if source else None
    return bool(items) and all(map(is_string, items or ()))
