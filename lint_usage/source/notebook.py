"""Reads a Jupyter notebook's code cells as Python, line for line."""

import json
import re
from typing import Any, NamedTuple

from lint_usage.source import lexing

_PYTHON_CELL_MAGICS = {"capture", "debug", "ipytest", "prun", "pypy", "python", "python3", "time", "timeit"}
_BARE_MAGIC = re.compile(
    r"\s*(?:alias|autoreload|cat|cd|conda|cp|env|history|load|load_ext|ls|mamba|matplotlib|mkdir|mv|pip|pip3|pwd"
    r"|reload_ext|reset|rm|run|set_env|store|time|timeit|uv|who|whos)"
    r"[ \t]+(?!(?:and|if|in|is|not|or)\b|[-/]+[= ])(?:[\w/~$\"'-]|\.[./\s]|\.$)"
)
_MAYBE_MAGIC = re.compile(r"[%!?]")
_MAGIC = re.compile(
    r"""(?P<indent>[ \t]*)
    (?: (?P<timed>%time[ \t]+)(?=\w)
      | (?: %%(?P<cell>\w+) | [%!?] | [\w.*\[\]]+\?\??[ \t]*$ | (?P<target>[\w.,()\[\] \t]+=[ \t]*)[%!] )
        (?:.*\\\n)*.*\n
    )""",
    re.VERBOSE | re.MULTILINE,
)
_FIRST_INDENT = re.compile(r"(?:[ \t]*(?:#.*)?\n)*([ \t]*)")


class Cell(NamedTuple):
    #: Counts from 1, Markdown cells included.
    number: int
    #: As the user sees them.
    lines: list[str]
    #: Plain Python with as many lines. Each either ends as the user's line does, or stands in for a magic.
    code: str


def code_cells(data: bytes) -> list[Cell]:
    """Raises `ValueError` for anything that is not a notebook."""
    try:
        notebook = json.loads(data)
        about = notebook.get("metadata") or {}
        language = (about.get("language_info") or {}).get("name") or (about.get("kernelspec") or {}).get("language")
        if "python" not in (language or "python").lower():
            return []
        cells = (_read(number, cell) for number, cell in enumerate(notebook["cells"], 1) if _is_python(cell))
        return [cell for cell in cells if cell.code]
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError("it is not in notebook format 4") from error


def _is_python(cell: dict[str, Any]) -> bool:
    editor = (cell.get("metadata") or {}).get("vscode") or {}
    return bool(cell["cell_type"] == "code" and editor.get("languageId", "python") == "python")


def _read(number: int, cell: dict[str, Any]) -> Cell:
    # JSON can hold half a surrogate pair, which no parser takes.
    source = "".join(cell["source"]).encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
    lines = source.split("\n")
    # IPython takes the first line's indent off every line.
    indent = first[1] if (first := _FIRST_INDENT.match(source)) else ""
    code = "".join(f"{line.removeprefix(indent)}\n" for line in lines)
    return Cell(number, lines, "" if _BARE_MAGIC.match(code) else _without_magics(code))


def _without_magics(code: str) -> str:
    """Empty for a cell in another language. Only a logical line can be a magic: a continuation may start with `%`."""
    if not _MAYBE_MAGIC.search(code):
        return code
    parts, position = [], 0
    while position < len(code):
        magic = _MAGIC.match(code, position)
        end = lexing.after("\n", code, position, len(code)) if not magic or magic["timed"] else magic.end()
        if not magic:
            parts.append(code[position:end])
        elif magic["timed"]:
            parts.append(magic["indent"] + code[magic.end() : end])
        elif magic["cell"] and magic["cell"] not in _PYTHON_CELL_MAGICS:
            return ""
        else:
            stand_in = f"{magic['target']}get_ipython()" if magic["target"] else "pass"
            parts.append(magic["indent"] + stand_in + "\n" * magic[0].count("\n"))
        position = end
    return "".join(parts)
