"""How large and how deeply nested code may be.

libcst's parser recurses natively and aborts the process when it runs out of stack or memory, so the text is measured
before the parser sees it.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from lint_usage.source import lexing

MEGABYTE = 1_000_000
#: A larger file is not even searched. Most of a large notebook is its outputs.
MAX_FILE_BYTES = 200 * MEGABYTE
MAX_CODE_LENGTH = 10 * MEGABYTE
#: In one parse. The tree takes about 1 KB for each.
MAX_TOKENS = 2_000_000
#: Each bracket, `elif`, and link in a chain of operators, calls or strings is a level. It takes up to 8 KB of stack.
MAX_DEPTH = 10_000

_NESTING_WORDS = ("and", "async", "await", "for", "if", "lambda", "not", "or", "yield")
_NESTING_MARKS = "-+*/%@&|^~:=<>([{.'\""
_TOKEN = rf"{lexing.STRING_OR_COMMENT}|\w+|\\\n|\*\*|//|[<>=!]+|[^ \t\f]"
_CLOSERS = {"(": ")", "[": "]", "{": "}", "lambda": ":", "for": "in"}


class Excess(NamedTuple):
    offset: int
    cause: str


@dataclass(slots=True)
class _Group:
    """The element that is being read between two brackets, or on one logical line."""

    closer: str
    operators: int = 0
    #: The calls, attributes, subscripts or adjacent strings in the current operand.
    links: int = 0
    deepest_operand: int = 0
    deepest_inner: int = 0
    deepest_element: int = 0

    @property
    def depth(self) -> int:
        return self.operators + max(self.links, self.deepest_operand) + self.deepest_inner

    def next_operand(self) -> None:
        self.operators, self.deepest_operand, self.links = self.operators + 1, max(self.links, self.deepest_operand), 0

    def next_element(self) -> None:
        self.deepest_element = max(self.deepest_element, self.depth)
        self.operators = self.links = self.deepest_operand = self.deepest_inner = 0


def excess(code: str) -> Excess | None:
    """Where and why some code is too much to parse at once."""
    if len(code) <= MAX_DEPTH or (len(code) <= MAX_TOKENS and _possible_levels(code) <= MAX_DEPTH):
        return None
    pattern = re.compile(_TOKEN)
    too_many = Excess(0, f"the code has more than {MAX_TOKENS:,} tokens to parse at once")
    count = pattern.subn("", code, count=MAX_TOKENS + 1)[1]
    if count > MAX_TOKENS:
        return too_many
    groups = [_Group("")]
    #: The length of each open chain of `elif`s, by its column.
    elifs: dict[int, int] = {}
    above = line_start = 0
    for mark, start, end in lexing.tokens(pattern, code):
        if mark == "\n":
            line_start = end
        if mark == "elif" or (mark == "if" and len(groups) == 1):
            column = start - line_start
            if mark == "elif" or not code[max(line_start, start - 1000) : start].strip():
                elifs[column] = elifs.get(column, 0) + 1 if mark == "elif" else 0
                above = sum(length for at, length in elifs.items() if at <= column)
        if mark[0] in "'\"" and lexing.is_format_string(code, start):
            # A field has no more tokens or levels than it has characters.
            fields = lexing.field_lengths(code, start, end)
            count += sum(fields)
            groups[-1].deepest_inner = max(groups[-1].deepest_inner, max(fields, default=0))
        if _advance(groups, mark) and above + len(groups) + groups[-1].depth > MAX_DEPTH:
            return Excess(start, f"the code is nested or chained more than {MAX_DEPTH:,} levels deep")
    return too_many if count > MAX_TOKENS else None


def _possible_levels(code: str) -> int:
    data = code.encode()
    return len(data) - len(data.translate(None, _NESTING_MARKS.encode())) + sum(map(code.count, _NESTING_WORDS))


def _advance(groups: list[_Group], mark: str) -> bool:
    """Take one token. Return whether the code may have got deeper."""
    group = groups[-1]
    if mark == group.closer or (mark in ")]}" and group.closer):
        groups.pop().next_element()
        groups[-1].deepest_inner = max(groups[-1].deepest_inner, group.deepest_element)
    elif mark in ",;" or (mark == "\n" and not group.closer):
        group.next_element()
        return False
    elif mark[0] in "([{.'\"":
        group.links += 1
    elif mark[0] in _NESTING_MARKS or mark in _NESTING_WORDS:
        group.next_operand()
    else:
        return False
    if mark in _CLOSERS:
        # The commas after `lambda` and `for` do not end the element, so these open a group too.
        groups.append(_Group(_CLOSERS[mark]))
    return True
