"""Adds items to a call, dict or list, laid out like those that it has, and takes them out."""

from collections.abc import Sequence

import libcst as cst

from lint_usage.finding import Edit
from lint_usage.fixes.edits.code import Code, NoFix

Item = cst.Arg | cst.BaseElement | cst.BaseDictElement


def _start(code: Code, item: Item) -> int:
    if isinstance(item, cst.Element):
        return code.outer(item.value)[0]
    return code.outer(item.key)[0] if isinstance(item, cst.DictElement) else code.extent(item)[0]


def add_after(code: Code, item: Item, added: Sequence[str]) -> list[Edit]:
    start, end = _start(code, item), code.outer(item.value)[1]
    rest = code.line_after(end)
    has_comma = isinstance(item.comma, cst.Comma)
    ends_line = rest.strip().removeprefix(",").lstrip()[:1] in ("", "#") and has_comma == rest.lstrip().startswith(",")
    if code.line_before(start).strip():
        return [code.insert(end, "".join(f", {new}" for new in added))]
    new_line = f"\n{code.indent_at(start)}"
    if not ends_line:
        return [code.insert(end, "".join(f",{new_line}{new}" for new in added))]
    # After the end of the line, so that a comment there stays with its item.
    lines = code.insert(end + len(rest), ",".join(new_line + new for new in added) + "," * has_comma)
    if has_comma:
        return [lines]
    return [code.insert(end, ","), lines] if rest else [lines._replace(content=f",{lines.content}")]


def add_before(code: Code, item: Item, added: str) -> Edit:
    start = _start(code, item)
    return code.insert(start, f"{added}, " if code.line_before(start).strip() else f"{added},\n{code.indent_at(start)}")


def remove(code: Code, items: Sequence[Item], index: int) -> Edit:
    """Take out one of several items. A tuple that is left with one keeps its comma."""
    item, is_pair = items[index], len(items) == 2 and isinstance(items[0], cst.Element)
    if item is items[-1]:
        start, end = code.outer(items[index - 1].value)[1], code.outer(item.value)[1]
        content = "," * (is_pair and not isinstance(item.comma, cst.Comma))
    else:
        start, end, content = _start(code, item), _start(code, items[index + 1]), ""
        if is_pair and not isinstance(items[1].comma, cst.Comma):
            end, content = code.outer(items[1].value)[1], f"{code.text(items[1].value)},"
    if "#" in code.file.text[start:end]:
        raise NoFix
    return code.edit(start, end, content)


def add_keyword(code: Code, call: cst.Call, argument: str) -> list[Edit]:
    if not call.args:
        return [code.insert(code.extent(call)[1] - 1, argument)]
    last = call.args[-1]
    # `**options` may hold the same keyword, and a bare generator has to be the only argument.
    if any(arg.star == "**" for arg in call.args) or (isinstance(last.value, cst.GeneratorExp) and not last.value.lpar):
        raise NoFix
    return add_after(code, last, [argument])
