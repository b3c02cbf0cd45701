"""Chooses, from text alone, the definitions that the evaluator starts from."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lint_usage.providers.triggers import Topic
from lint_usage.source.file import Unreadable
from lint_usage.source.outline import Piece
from lint_usage.source.project import Project
from lint_usage.source.scent import Found
from lint_usage.source.screen import Screen

_BOUND_NAME = re.compile(r"\s*(\w+)\s*(?::[^=\n]+)?\+?=(?!=)")
_CONSTANT = re.compile(r"\s*_*[A-Z][A-Z0-9_]*\b\s*[:=]")
_IMPORT = re.compile(r"\s*(?:from|import)\s(?:[^(\n]*\([^)]*\))?.*(?:\n\s*(?:#.*)?)*\Z")
_SUMS_COUNTS = re.compile(r"(?i)(?:tok|usage|cost|pric|total|\bin|out)[\w\"'\])]* ?[-+*/]=? ?[\w(\[.\"']*(?:tok|usage|out|rate|pric|\d)")
_MAX_CALLERS = 8


class Roots:
    def __init__(self, screen: Screen, shortcuts: bool = True) -> None:
        self.screen, self.project = screen, screen.project
        self._shortcuts, self._scent = shortcuts, screen.scent
        #: When only some files are to be reported, the pieces that can lead to a finding in them.
        self._focus: set[tuple[str, int]] | None = None
        self._callers: dict[Piece, list[Piece]] = {}

    def is_triggered(self, path: str) -> bool:
        try:
            return bool(self.screen.hits(path)) or not self._shortcuts
        except Unreadable as error:
            self.project.give_up(path, error)
            return False

    def seeds(self, path: str) -> list[Piece]:
        """The pieces of a file that hold a trigger word."""
        outline = self.project.outline(path) if self.is_triggered(path) else None
        if not outline:
            return []
        pieces = self.screen.triggered(outline) if self._shortcuts else outline.leaves()
        wanted = (p for p in pieces if (self._focus is None or p.key in self._focus) and not _IMPORT.match(p.text))
        return list(dict.fromkeys(map(_as_root, filter(self._is_promising, wanted))))

    def _is_promising(self, piece: Piece) -> bool:
        """A piece that only has a prompt or tools in it is of interest if something that changes may get there."""
        if not self._shortcuts or self.screen.topics(piece) & ~(Topic.PROMPTS | Topic.TOOLS):
            return True
        hits = [(at, topic) for at, topic in self.screen.hits(piece.file.path) if piece.start <= at < piece.end]
        scent = self._scent.at(piece, (at for at, topic in hits if topic is Topic.PROMPTS))
        if scent is Found.CHANGE or (scent is Found.PARAMETER and self.suppliers(piece)):
            return True
        return self._scent.at(piece, (at for at, topic in hits if topic is Topic.TOOLS), depth=1) is Found.CHANGE

    def callers(self, piece: Piece, about_counts: bool = False) -> list[Piece]:
        if piece not in self._callers:
            self._callers[piece] = users_of(self.project, piece)
        users = [user for user in self._callers[piece] if not about_counts or computes_with(user, piece.name)]
        return list(dict.fromkeys(map(_as_root, users[:_MAX_CALLERS])))

    def suppliers(self, piece: Piece, parameter: str = "") -> list[Piece]:
        """The callers that may pass a changing value for a parameter."""
        name = used_name(piece)
        return [caller for caller in self.callers(piece) if self._scent.in_calls(caller, name, parameter)]

    def focus(self, seeds: Iterable[Piece]) -> list[str]:
        """From now on start only from these pieces. Return their files."""
        self._focus = {piece.key for piece in seeds}
        return sorted({path for path, _ in self._focus})









def used_name(piece: Piece) -> str:
    """The name by which other code refers to a piece, or "" if there is none."""
    if piece.kind == "statement":
        bound = _BOUND_NAME.match(piece.text)
        is_field = piece.owner is not None and not _CONSTANT.match(piece.text)
        return bound[1] if bound and not is_field else ""
    is_constructor = piece.name in ("__init__", "__post_init__", "__call__")
    return piece.owner.name if piece.owner and is_constructor else piece.name


def users_of(project: Project, piece: Piece) -> list[Piece]:
    return project.users(piece, name) if (name := used_name(piece)) else []


def computes_with(user: Piece, name: str) -> bool:
    """Whether a caller does sums on counts, or keeps a function's result from one turn of a loop to the next."""
    kept = re.search(rf"(?:\+=|self\.\w+ =|usage\w* =) (?:await )?[\w.]*{name}\(", user.text)
    return bool((kept and "for " in user.text[: kept.start()]) or user.search(_SUMS_COUNTS))


def _as_root(piece: Piece) -> Piece:
    """The statements of a script are run together, so the first stands for them all."""
    if piece.kind == "def" or piece.owner or _CONSTANT.match(piece.text):
        return piece
    statements = (other for other in piece.outline.pieces if other.kind == "statement")
    return next(
        (other for other in statements if not _CONSTANT.match(other.text) and not _IMPORT.match(other.text)), piece
    )
