"""Moves the changing line of a system block into a new block after the breakpoint."""

import re
from collections.abc import Iterator, Sequence

import libcst as cst

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.finding import Edit, Fix
from lint_usage.fixes.edits import lists, strings, sums, variables
from lint_usage.fixes.edits.code import Code, NoFix, code_at, expect
from lint_usage.fixes.edits.shapes import is_sum, path_of, string_of, terms
from lint_usage.rules.prefix.landing import Landing
from lint_usage.rules.problem import Problem
from lint_usage.source.parsing import Site

#: The end of a line, written out or escaped, or of a sentence.
_BREAK = re.compile(r"(?:(?<!\\)\n|(?<!\\)\\n)+|(?<=[.!?]) +")
_LONGEST_LABEL = 40


def build(problem: Problem, ev: Evaluation) -> Fix:
    landing = problem.fact
    assert isinstance(landing, Landing)
    marks = [block.breakpoint for block in landing.layout if block.breakpoint]
    if landing.block.section not in ("system", "unknown") or not marks or marks[-1].implied:
        raise NoFix
    site = landing.change.path[-1]
    code = code_at(site)
    entry = expect(code.parent(site.node), cst.DictElement)
    block = expect(code.parent(entry), cst.Dict)
    blocks = expect(code.parent(code.parent(block)), cst.List)
    # Moving it gains nothing unless the request's last breakpoint is in this list.
    last = next((item for item in blocks.elements if code.holds(item, marks[-1].site.node)), None)
    if not last or string_of(entry.key) != "text":
        raise NoFix
    removal, moved = _cut(code, _text_of(code, entry.value), [landing.change.value.site, *landing.change.path[:-1]])
    kinds = (one for one in block.elements if isinstance(one, cst.DictElement) and string_of(one.key) == "type")
    entries = [*(f"{code.text(one.key)}: {code.text(one.value)}" for one in kinds), f"{code.text(entry.key)}: {moved}"]
    edits = (*removal, *lists.add_after(code, last, [f"{{{', '.join(entries)}}}"]))
    return Fix("move the changing text into a block after the breakpoint", edits, False)


def _text_of(code: Code, value: cst.BaseExpression) -> cst.BaseExpression:
    """The expression itself, or the first value of a local that is otherwise only added to."""
    uses = variables.uses(code, path_of(value), code.scope(value))
    others = [use for use in uses if use is not value and not _is_added_to(code, use)]
    is_traced = len(others) == 1 and variables.precedes(code, others[0], value)
    return (variables.assigned_value(code, others[0]) if is_traced else None) or value


def _is_added_to(code: Code, use: cst.CSTNode) -> bool:
    return isinstance(code.parent(use), cst.AugAssign) and variables.is_target(code, use)


def _changes(code: Code, node: cst.CSTNode, sources: list[Site]) -> bool:
    """Whether an expression holds one of the places that the changing value comes through, or names it."""
    for inner in code.walk(node):
        value = variables.definition(code, inner)
        named = (source.piece for source in sources if source.node not in code.order)
        binding = variables.only_binding(code, inner)
        is_source = sources[0].node in (inner, binding, binding and code.parent(binding))
        if is_source or (value and _changes(code, value, sources)):
            return True
        if isinstance(inner, cst.Name) and any(re.match(rf"{inner.value}\b", one.name or one.text) for one in named):
            return True
    return False


def _literals(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    while isinstance(node, cst.ConcatenatedString):
        yield node.left
        node = node.right
    yield node


def _cut(code: Code, text: cst.BaseExpression, sources: list[Site]) -> tuple[list[Edit], str]:
    """The edits that take the changing part out of a text, and that part as an expression."""
    parts = [node for node, _ in terms(text)]
    changing = [literal for part in parts for literal in _literals(part) if _changes(code, literal, sources)]
    if len(changing) != 1:
        raise NoFix
    part = changing[0]
    if isinstance(part, cst.FormattedString):
        start, end = _line_in(code, part, sources)
        first, last = code.extent(part)
        moved = f"{part.start}{code.file.text[start:end]}{part.end}"
        rest = code.file.text[first + len(part.start) : start] + code.file.text[end : last - len(part.end)]
        if rest.replace("\\n", "").strip():
            prefix = [] if re.search("[{}]", rest) else [code.edit(first, first + len(part.start), _plain(part.start))]
            return [*prefix, code.edit(start, end, "")], moved
        if part not in parts:
            return [_without_literal(code, part)], code.file.text[first:last]
    if cut := _cut_template(code, part, sources):
        return cut
    if not is_sum(text) or part not in parts:
        raise NoFix
    before = parts[parts.index(part) - 1] if parts.index(part) > 1 else None
    is_label = before and strings.is_string(before) and len(code.text(before)) <= _LONGEST_LABEL
    taken = [before, part] if before and is_label and not isinstance(part, cst.FormattedString) else [part]
    return sums.drop(code, text, taken), " + ".join(map(code.text, taken))


def _plain(opening: str) -> str:
    return re.sub("[fF]", "", opening)


def _line_in(code: Code, string: cst.FormattedString, sources: list[Site]) -> tuple[int, int]:
    """The stretch of the line or sentence that changes, as far as the fields on either side."""
    fields = [part for part in string.parts if isinstance(part, cst.FormattedStringExpression)]
    changing = [field for field in fields if _changes(code, field.expression, sources)]
    if len(changing) != 1:
        raise NoFix
    index = string.parts.index(changing[0])
    start, end = code.extent(changing[0])
    before = string.parts[index - 1] if index else None
    after = string.parts[index + 1] if index + 1 < len(string.parts) else None
    head, tail = (one.value if isinstance(one, cst.FormattedStringText) else "" for one in (before, after))
    return _to_breaks(start, end, head, tail)


def _to_breaks(start: int, end: int, head: str, tail: str) -> tuple[int, int]:
    """Widen a field's stretch into the literal text before and after it."""
    kept = max((found.end() for found in _BREAK.finditer(head)), default=0)
    return start - len(head) + kept, end + (found.end() if (found := _BREAK.search(tail)) else len(tail))


def _cut_template(code: Code, node: cst.CSTNode, sources: list[Site]) -> tuple[list[Edit], str] | None:
    """The same for `"...".format(a, b)` and `"..." % (a, b)`, with one plain field for each argument."""
    items: Sequence[lists.Item]
    match node:
        case cst.Call(cst.Attribute(cst.SimpleString() as template, cst.Name("format")), items):
            pattern, form = r"\{\w*\}", "{}.format({})"
        case cst.BinaryOperation(cst.SimpleString() as template, cst.Modulo(), cst.Tuple(items)):
            pattern, form = "%s", "{} % ({},)"
        case _:
            return None
    offset, opening = code.extent(template)[0], template.prefix + template.quote
    texts, fields = re.split(pattern, template.raw_value), list(re.finditer(pattern, template.raw_value))
    changing = [item for item in items if _changes(code, item.value, sources)]
    names = [item.keyword.value if isinstance(item, cst.Arg) and item.keyword else "" for item in items]
    wanted = [field[0].strip("{}") if field[0] != "%s" else "" for field in fields]
    if len(changing) != 1 or len(items) < 2 or sorted(names) != sorted(wanted) or len(set(map(bool, names))) > 1:
        raise NoFix
    position = items.index(changing[0])
    index = wanted.index(names[position]) if names[position] else position
    start, end = _to_breaks(*fields[index].span(), texts[index], texts[index + 1])
    argument = f"{names[position]}={code.text(changing[0].value)}".removeprefix("=")
    edit = code.edit(offset + len(opening) + start, offset + len(opening) + end, "")
    moved = form.format(opening + template.raw_value[start:end] + template.quote, argument)
    return [edit, lists.remove(code, items, position)], moved


def _without_literal(code: Code, literal: cst.CSTNode) -> Edit:
    """Take one of several adjacent literals out."""
    pair = expect(code.parent(literal), cst.ConcatenatedString)
    start, end = code.extent(literal)
    if pair.left is literal:
        end = code.extent(pair.right)[0]
    else:
        start = code.extent(pair.left)[1]
    if code.file.text.count("#", start, end) > code.text(literal).count("#"):
        raise NoFix
    return code.edit(start, end, "")
