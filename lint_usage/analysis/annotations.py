"""What a type annotation or an `isinstance` test tells about a value."""

import re
import sys
from collections.abc import Iterator

import libcst as cst
from libcst.native import parse_expression

from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import lookup
from lint_usage.analysis.values import ANY_KEY, Class, Items, Object, Spread, Value, label
from lint_usage.providers import changing
from lint_usage.providers.streams import PROTOCOLS
from lint_usage.source.parsing import Site

_TRANSPARENT = frozenset({"Optional", "Union", "Final", "Annotated", "ClassVar", "Mapped", "Required", "NotRequired"})
_SETS = frozenset({"set", "Set", "frozenset", "FrozenSet", "AbstractSet"})
_STREAMS = re.compile(r"Stream|Iterator|Generator|AsyncIterable")
_STREAMED_TYPES = {"anthropic": "Event", "chat": "Chunk", "gemini": "Response", "converse": "Stream"}


def annotated(m: Machine, value: Object, annotation: cst.BaseExpression) -> Object:
    """Have an unknown value take on its annotated type, once anything is asked of it."""
    frame, earlier = m.frame, value.resolve

    def resolve() -> Value:
        if earlier and (found := m.force(earlier())) is not value:
            return found
        return m.aside(frame, _apply, m, value, annotation)

    value.annotation, value.resolve = annotation, resolve
    return value


def _apply(m: Machine, value: Object, annotation: cst.BaseExpression) -> Value:
    site = m.site(annotation)
    leaves = list(_leaves(m, annotation, ""))
    if leaves and all(container in _SETS or label(leaf) in _SETS for leaf, container in leaves):
        numbers = all(label(leaf) in ("int", "float") for leaf, _ in leaves)
        return value if numbers else Items((Spread(Object(ANY_KEY, site=site)),), site, is_set=True)
    direct = [leaf for leaf, container in leaves if not container]
    if Class in map(type, direct) and any(
        isinstance(one, Object) and (one.dialect or one.name == "Any") for one in direct
    ):
        return value  # Only an `isinstance` test tells the project's own type from the SDK's.
    for nested in (False, True):
        types = [leaf for leaf, container in leaves if bool(container) == nested]
        classes = {leaf.piece: leaf for leaf in types if isinstance(leaf, Class)}
        if len(classes) == 1 and nested:
            value.item_cls = next(iter(classes.values()))
        elif len(classes) == 1:
            value.cls = next(iter(classes.values()))
    take_dialect(value, [leaf for leaf, _ in leaves], site)
    value.foreign = bool(leaves) and all(_is_foreign(leaf) for leaf, _ in leaves)
    for name, protocol in PROTOCOLS.items():
        if value.dialect and value.dialect.name == protocol.dialect:
            streamed = (_STREAMED_TYPES[name] in label(leaf) and _STREAMS.search(outer) for leaf, outer in leaves)
            value.protocol = name if any(streamed) else None
    return value


def _is_foreign(leaf: Value) -> bool:
    package, dot, _ = leaf.qualified.partition(".") if isinstance(leaf, Object) and not leaf.dialect else ("", "", "")
    return bool(dot) and package.removesuffix("_extensions") not in sys.stdlib_module_names


def take_dialect(value: Object, types: list[Value], site: Site) -> None:
    sdk_types = [leaf for leaf in types if isinstance(leaf, Object) and leaf.dialect]
    is_mixed = any(isinstance(leaf, Object) and not leaf.dialect and "Usage" in leaf.name for leaf in types)
    if len({leaf.dialect for leaf in sdk_types}) == 1 and not value.dialect and not is_mixed:
        value.dialect, value.evidence = sdk_types[0].dialect, site
        value.is_usage = any("Usage" in leaf.name for leaf in sdk_types)


def holds_no_dict(annotation: cst.CSTNode) -> bool:
    if isinstance(annotation, cst.Subscript) and getattr(annotation.value, "value", "") in changing.WRAPPING_TYPES:
        return all(map(holds_no_dict, annotation.slice))
    if isinstance(annotation, cst.Name):
        return annotation.value in changing.KEYLESS_TYPES
    return not isinstance(annotation, cst.SimpleString) and all(map(holds_no_dict, annotation.children))


def _leaves(m: Machine, node: cst.BaseExpression, container: str) -> Iterator[tuple[Value, str]]:
    """Each type that an annotation names, with the innermost container around it."""
    if isinstance(node, cst.BinaryOperation):
        yield from _leaves(m, node.left, container)
        yield from _leaves(m, node.right, container)
    elif isinstance(node, cst.Subscript):
        outer = node.value.attr.value if isinstance(node.value, cst.Attribute) else getattr(node.value, "value", "")
        inner = [element.slice.value for element in node.slice if isinstance(element.slice, cst.Index)]
        if outer in ("Literal", "Callable", "type", "Type"):
            return
        for argument in inner[:1] if outer == "Annotated" else inner:
            yield from _leaves(m, argument, container if outer in _TRANSPARENT else f"{container}{outer}")
    elif isinstance(node, cst.SimpleString):
        try:
            quoted = parse_expression(node.raw_value.strip())
        except Exception:  # A quoted annotation can be any text.
            return
        yield from _leaves(m, quoted, container)
    elif isinstance(node, cst.Name) and node.value == "Self" and m.frame.piece.owner:
        yield Class(m.frame.piece.owner), container
    elif isinstance(node, cst.Name) and node.value != "None":
        yield m.force(lookup(m, node.value)), container
    elif isinstance(node, cst.Attribute):
        yield m.force(m.eval(node)), container
