"""Just enough of Python's lexical rules to find where a string or a logical line ends, in any version's syntax."""

from __future__ import annotations

import re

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
_LINE_TOKEN = re.compile(rf"{STRING_OR_COMMENT}|\(|\[|\{{|\)|\]|\}}|\\\n|\n|:=?")
_NEVER_IN_BRACKETS = re.compile(r"[ \t]*(?:def|class|import) ")
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_FORMAT_TOKEN = re.compile(r"""\\[^{}]|[(\[{)\]}:#'"\n]""")
_FORMAT_SPEC = ":"


def is_format_string(text: str, quote: int) -> bool:
    return _FORMAT_PREFIX.search(text, max(quote - 2, 0), quote) is not None


def token_end(token: re.Match[str]) -> int:
    """Where a string or comment really ends: since Python 3.12 an f-string may hold its own quotes."""
    text, (start, end) = token.string, token.span()
    if text[start - 1] not in "fFrRtT" or text.count("{", start, end) == text.count("}", start, end):
        return end
    if text[start] == "#" or not is_format_string(text, start):
        return end
    return _format_string_end(text, start, token.endpos) or end


def _format_string_end(text: str, position: int, end: int) -> int | None:
    #: The open quotes and brackets. A quote comes with whether braces in it open a field.
    stack: list[tuple[str, bool]] = []
    while token := _FORMAT_TOKEN.search(text, position, end):
        mark, start, position = token[0], *token.span()
        inside, has_fields = stack[-1] if stack else ("(", False)
        if inside[0] in "'\"":
            if text.startswith(inside, start):
                stack.pop()
                position = start + len(inside)
            elif mark == "\n" and len(inside) == 1:
                return None
            elif has_fields and text.startswith("{{", start):
                position += 1
            elif has_fields and mark == "{":
                stack.append(("{", True))
        elif mark == "{" or mark == "}":
            stack.pop() if mark == "}" else stack.append(("{", inside == _FORMAT_SPEC))
        elif inside == _FORMAT_SPEC:
            if mark == "\n" and _NEVER_IN_BRACKETS.match(text, position):
                return None
        elif mark in "'\"":
            quote = mark * 3 if text.startswith(mark * 3, start) else mark
            stack.append((quote, is_format_string(text, start)))
            position = start + len(quote)
        elif mark in "([":
            stack.append((mark, False))
        elif mark in ")]":
            stack.pop()
        elif mark == ":" and has_fields:
            stack[-1] = (_FORMAT_SPEC, True)
        elif mark == "#":
            position = max(position, text.find("\n", position, end))
        elif mark == "\n" and _NEVER_IN_BRACKETS.match(text, position):
            return None
        if not stack:
            return position
    return None


def after(stop: str, text: str, position: int, end: int) -> int:
    """The offset after the next `stop`, a newline or a colon, that is outside brackets, strings and comments."""
    depth = 0
    while token := _LINE_TOKEN.search(text, position, end):
        mark, position = token[0], token.end()
        if mark in "([{":
            depth += 1
        elif mark in ")]}":
            depth -= 1
        elif mark[0] in "'\"":
            position = token_end(token)
        elif depth <= 0 and mark in (stop, "\n"):
            return position
        elif mark == "\n" and _NEVER_IN_BRACKETS.match(text, position):
            return position  # A bracket that is never closed must not swallow the rest of the file.
    return end
