"""Just enough of Python's lexical rules to find where a string or a logical line ends, in any version's syntax."""

import re
from collections.abc import Iterator

from lint_usage.patterns import lazy_pattern
from lint_usage.source.searching import find

#: A quote that is never closed matches alone, so that the caller can ask `token_end` about it.
STRING_OR_COMMENT = "|".join(
    (
        r"#.*",
        r'"""[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"""',
        r"'''[^'\\]*(?:(?:\\[\s\S]|'(?!''))[^'\\]*)*'''",
        r'"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"?',
        r"'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'?",
    )
)
_STRING_OR_COMMENT = lazy_pattern(STRING_OR_COMMENT)
_LINE_TOKEN = lazy_pattern(rf"{STRING_OR_COMMENT}|\(|\[|\{{|\)|\]|\}}|\\\n|\n|:=?")
NEVER_IN_BRACKETS = lazy_pattern(r"[ \t]*+(?:def|async def|class|import) ")
_FORMAT_PREFIX = lazy_pattern(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_FORMAT_TOKEN = lazy_pattern(r"""\\[^{}]|[(\[{)\]}:#'"\n]""")
_FORMAT_SPEC = ":"
#: Stopping here keeps a file full of unclosed f-strings linear.
_DEEPEST_FORMAT = 24

#: Its text, its start and its end.
Token = tuple[str, int, int]


def is_format_string(text: str, quote: int) -> bool:
    return _FORMAT_PREFIX.search(text, max(quote - 2, 0), quote) is not None


def token_end(token: re.Match[str]) -> int:
    """Where a string or comment really ends: since Python 3.12 an f-string may hold its own quotes."""
    text, (start, end) = token.string, token.span()
    if text[start - 1] not in "fFrRtT" or text.count("{", start, end) == text.count("}", start, end):
        return end
    if text[start] == "#" or not is_format_string(text, start):
        return end
    return _format_string_end(text, start, token.endpos, []) or end


def tokens(pattern: re.Pattern[str], text: str, start: int = 0, end: int | None = None) -> Iterator[Token]:
    """The matches of a pattern that includes `STRING_OR_COMMENT`, each with where it really ends."""
    while token := pattern.search(text, start, len(text) if end is None else end):
        mark = token[0]
        start = token_end(token) if mark[0] in "'\"" else token.end()
        yield mark, token.start(), start


def field_lengths(text: str, start: int, end: int) -> list[int]:
    """How long each `{field}` of an f-string is."""
    edges: list[int] = []
    _format_string_end(text, start, end, edges)
    return [closing - opening for opening, closing in zip(edges[::2], [*edges[1::2], end], strict=False)]


def _format_string_end(text: str, position: int, end: int, field_edges: list[int]) -> int | None:
    """None if it is never closed."""
    # The open quotes and brackets, each with whether it is an f-string or one of its fields.
    stack: list[tuple[str, bool]] = []
    while len(stack) < _DEEPEST_FORMAT and (token := _FORMAT_TOKEN.search(text, position, end)):
        mark, start, position = token[0], *token.span()
        inside, formats = stack[-1] if stack else ("(", False)
        if inside[0] in "'\"":
            if text.startswith(inside, start):
                stack.pop()
                position = start + len(inside)
            elif mark == "\n" and len(inside) == 1:
                return None
            elif formats and text.startswith("{{", start):
                position += 1
            elif formats and mark == "{":
                stack.append(("{", True))
        elif mark == "\n" and NEVER_IN_BRACKETS.match(text, position):
            return None
        elif mark == "{":
            stack.append(("{", inside == _FORMAT_SPEC))
        elif inside == _FORMAT_SPEC and mark != "}":
            continue
        elif mark in "'\"":
            quote = mark * 3 if text.startswith(mark * 3, start) else mark
            stack.append((quote, is_format_string(text, start)))
            position = start + len(quote)
        elif mark in "([":
            stack.append((mark, False))
        elif mark in ")]}":
            stack.pop()
        elif mark == ":" and formats:
            stack[-1] = (_FORMAT_SPEC, True)
        elif mark == "#":
            position = max(position, text.find("\n", position, end))
        if not stack:
            return position
        if (len(stack) > 1) != len(field_edges) % 2:
            field_edges.append(position)
    return None


def after(stop: str, text: str, start: int, end: int) -> int:
    """The offset after the next `stop` outside brackets, strings and comments, or else after the logical line."""
    depth = 0
    for mark, _, position in tokens(_LINE_TOKEN, text, start, end):
        if mark in "([{":
            depth += 1
        elif mark in ")]}":
            depth -= 1
        elif depth <= 0 and mark in (stop, "\n"):
            return position
        elif mark == "\n" and NEVER_IN_BRACKETS.match(text, position):
            return position  # A bracket that is never closed must not swallow the rest of the file.
    return end


def is_plainly_complete(code: str) -> bool:
    """A quick test that some lines end a statement. If it fails, only `after` can tell."""
    if code.endswith("\\\n"):
        return False
    if "(" not in code and "[" not in code and "{" not in code:
        return True
    bare = _STRING_OR_COMMENT.sub("", code)
    # An f-string that goes on below hides its open brace from the pattern.
    return _is_balanced(bare) and (len(bare) == len(code) or code.count("{") == code.count("}"))


def _is_balanced(code: str) -> bool:
    count = code.count
    return count("(") == count(")") and count("[") == count("]") and count("{") == count("}")


def long_strings(text: str, searchable: bytes, position: int, end: int) -> list[int]:
    """The start and the end of each triple-quoted string, found without lexing the lines that have none."""
    edges: list[int] = []
    double = single = -1
    while True:
        if double < position:
            double = _find(searchable, b'"""', position, end)
        if single < position:
            single = _find(searchable, b"'''", position, end)
        if (quote := min(double, single)) == end:
            return edges
        # Lex from the start of the line, since the quotes may stand in a comment or a short string.
        line = text.rfind("\n", position, quote)
        while line > position and text[line - 1] == "\\":
            line = text.rfind("\n", position, line)
        position = max(position, line)
        if text[position:quote].isspace() and (closed := _docstring_end(searchable, quote, end)):
            edges += quote, (position := closed)
        while position <= quote and (token := _STRING_OR_COMMENT.search(text, position, end)):
            position = token_end(token)
            if text.startswith(('"""', "'''"), token.start()):
                if position - token.start() == len('""'):
                    return []  # One is never closed, so those before it may have hidden code and shown prose.
                edges += token.start(), position


def _docstring_end(data: bytes, quote: int, end: int) -> int | None:
    """The end of a triple-quoted string with no prefix, unless its closing quotes may be escaped."""
    closing = find(data, data[quote : quote + 3], quote + 3, end)
    return closing + 3 if closing >= 0 and data[closing - 1 : closing] != b"\\" else None


def _find(data: bytes, quotes: bytes, start: int, end: int) -> int:
    found = find(data, quotes, start, end)
    return found if found >= 0 else end
