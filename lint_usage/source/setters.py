"""Finds, without parsing, the functions that give a module-level name its value, as at start-up."""

from lint_usage.patterns import lazy_pattern
from lint_usage.providers.changing import LISTING_CALLS, LISTING_METHODS
from lint_usage.source.bindings import bindings_of
from lint_usage.source.outline import Outline, Piece, remembered
from lint_usage.source.searching import Search

_GLOBAL = Search("global ", r"(\w+(?:, *\w+)*)")
_EMPTY = lazy_pattern(r"(\w+)(?::[^=\n]+)? = (?:\[\]|\{\})")
_LISTS = lazy_pattern(rf"(?:{'|'.join(sorted(LISTING_CALLS | LISTING_METHODS))})\(")
_MAX_SETTERS = 3


def setters(outline: Outline, name: str) -> list[Piece]:
    """Those that rebind it, and those that fill it from a directory. What others add to it is stored data."""
    found = _rebinding(outline).get(name, [])
    if name in _left_empty(outline):
        found = found + [piece for piece in _listing(outline) if name not in bindings_of(piece).locals]
    return [piece for piece in dict.fromkeys(found) if name in bindings_of(piece).stores][:_MAX_SETTERS]


@remembered
def _rebinding(outline: Outline) -> dict[str, list[Piece]]:
    index: dict[str, list[Piece]] = {}
    for declared in _GLOBAL.matches(outline.file.searchable):
        if (piece := outline.leaf_at(declared.start())) and piece.kind == "def" and not piece.owner:
            for name in declared[1].decode().split(","):
                index.setdefault(name.strip(), []).append(piece)
    return index


@remembered
def _left_empty(outline: Outline) -> set[str]:
    return {empty[1] for piece in outline.statements if (empty := _EMPTY.match(outline.text, piece.start))}


@remembered
def _listing(outline: Outline) -> list[Piece]:
    return [piece for piece in outline.definitions.values() if piece.kind == "def" and _LISTS.search(piece.text)]
