"""Chooses, from text alone, the definitions that the evaluator starts from."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from lint_usage.patterns import lazy_pattern
from lint_usage.providers.dialects import DIALECTS
from lint_usage.providers.triggers import Topic
from lint_usage.source.file import Unreadable
from lint_usage.source.outline import Outline, Piece, remembered
from lint_usage.source.project import Project
from lint_usage.source.screen import Screen

_BOUND_NAME = lazy_pattern(r"\s*(\w+)\s*(?::[^=\n]+)?\+?=(?!=)")
_SUMS_COUNTS = lazy_pattern(
    r"(?:tok|usage|cost|pric|total|\bin|out)[\w\"'\])]*(?:(?:, ?| or )0\))?"
    r" *[-+*/]=? *[\w(\[.\"']*(?:tok|usage|out|rate|pric|\d)"
    r"|(?:cost|price|bill|charge|tracker\.)\w*\(|(?:tok|cost)\w* *\+=|\* *[\w.\[\"']*(?:pric|rate|cost)|sum\([\w.]*tok"
)
_RESULT_STORED = lazy_pattern(r"= *(?:await )?(?:[\w.]*\.)?(?P<callee>\w+)\(")
_CLAUDE = lazy_pattern("|".join(DIALECTS["anthropic"].words), re.IGNORECASE)
_UNPACKED = lazy_pattern(r", *\w+\)? *\Z")
_KEPT = lazy_pattern(r"(?:\+|(?:self\.\w+|usage\w*) *)\Z")
#: With more trigger words than this in one piece, parsing it is cheaper than following each through the text.
_MAX_TRACED_HITS = 200
_MAX_FOCUSED_PIECES = 1_000
#: Characters of callers, at each level above one file, that are searched for changing arguments.
MAX_SUPPLIER_SIZE = 16_000
_MAX_CALLERS = 8
_MAX_TELLING_CALLERS = 3
_LONG = 4000


class Task(NamedTuple):
    """What one worker takes on at a time: a file, or only the piece in it with this `start`."""

    path: str
    start: int | None = None


class Roots:
    def __init__(self, screen: Screen, shortcuts: bool = True) -> None:
        self.screen, self.project = screen, screen.project
        self._shortcuts = shortcuts
        self._seeds: dict[tuple[Outline, int | None], list[Piece]] = {}

    def is_triggered(self, path: str) -> bool:
        try:
            return bool(self.screen.hits(path)) or not self._shortcuts
        except Unreadable as error:
            self.project.give_up(path, error)
            return False

    def is_on_topic(self, path: str) -> bool:
        return self.is_triggered(path) or self.screen.is_on_topic(path)

    def may_matter(self, path: str) -> bool:
        """Whether a finding could pass through a file. It may only hand on what it gets from an import."""
        return self.is_on_topic(path) or any(map(self.screen.may_change, (path, *self.project.imports.files(path))))

    def is_generated(self, path: str) -> bool:
        """Whether a file has so many pieces that to search around each costs more than to check the whole project."""
        outline = self.project.outline(path) if self.may_matter(path) else None
        return bool(outline and next(islice(outline.leaves(), _MAX_FOCUSED_PIECES, None), None))

    def seeds(self, task: Task) -> list[Piece]:
        """The pieces that hold a trigger word."""
        outline = self.project.outline(task.path) if self.is_triggered(task.path) else None
        if not outline:
            return []
        # An outline that was corrected has other pieces than the one that the task names.
        start = task.start if outline.statement_rows is None else None
        if (outline, start) not in self._seeds:
            pieces = self.screen.triggered(outline) if self._shortcuts else outline.leaves()
            wanted = (piece for piece in pieces if start in (None, piece.start) and not piece.is_import)
            self._seeds[outline, start] = list(dict.fromkeys(map(_as_root, filter(self._is_promising, wanted))))
        return self._seeds[outline, start]

    def _is_promising(self, piece: Piece) -> bool:
        """A piece that only has a prompt or tools in it is of interest if something that changes may get there."""
        if not self._shortcuts or self.screen.topics(piece) & Topic.SURE:
            return True
        hits = self.screen.hits_in(piece)
        if len(hits) > _MAX_TRACED_HITS:
            return True
        scent = self.screen.scent.at(piece, (at for at, topic in hits if topic == Topic.PROMPTS))
        if scent.change or any(self.suppliers(piece, name) for name in scent.parameters):
            return True
        # A long function that mentions tools is nearly always handing them on.
        depth = int(len(piece.text) < _LONG)
        return self.screen.scent.at(piece, (at for at, topic in hits if topic == Topic.TOOLS), depth).change

    def callers(self, piece: Piece, doing_sums: bool = False) -> list[Piece]:
        users: Iterable[Piece] = first_users_of(self.project, piece)
        if doing_sums:
            everyone = dict.fromkeys(users_of(self.project, piece) + self._through_interface(piece))
            users = (user for user in everyone if self._leads_to_sums(user, piece))
        return list(dict.fromkeys(map(_as_root, islice(users, _MAX_CALLERS))))

    def _through_interface(self, method: Piece) -> list[Piece]:
        """An adapter is mostly called by code that got it from a factory, and has never heard of its class."""
        if not method.owner or method.kind != "def" or method.name.startswith("_"):
            return []
        members = self.screen.triggered(method.outline).items()
        is_adapter = any(topics & Topic.REQUESTS and one.owner is method.owner for one, topics in members)
        return self.project.users.anywhere(method) if is_adapter else []

    def telling_callers(self, piece: Piece) -> list[Piece]:
        """Those that are named for Anthropic, or hand over a model's dump."""
        users = first_users_of(self.project, piece)
        named = (f"{os.path.relpath(user.file.path, self.project.root)} {user.qualified_name}" for user in users)
        telling = (
            user for user, name in zip(users, named, strict=True) if _CLAUDE.search(name) or "_dump(" in user.text
        )
        return list(dict.fromkeys(map(_as_root, islice(telling, _MAX_TELLING_CALLERS))))

    def _leads_to_sums(self, user: Piece, piece: Piece) -> bool:
        if computes_with(user, piece.name):
            return True
        above = users_of(self.project, user) if _hands_back(user, piece.name) else ()
        return any(map(_does_sums, above))

    def suppliers(self, piece: Piece, parameter: str) -> list[Piece]:
        """The callers that may pass a changing value for a parameter."""
        # A short function that sends a request may be handed its prompt in an object.
        is_sender = (
            self.screen.topics(piece) & Topic.REQUESTS and len(piece.text) < _LONG and "messages" not in parameter
        )
        if not is_sender and not self.screen.scent.takes_text(piece, parameter):
            return []
        name, users = used_name(piece), first_users_of(self.project, piece) + self._through_interface(piece)
        users = [user for user in users if user.code_size <= MAX_SUPPLIER_SIZE]
        return list(
            dict.fromkeys(_as_root(user) for user in users if self.screen.scent.in_calls(user, name, parameter))
        )


def used_name(piece: Piece) -> str:
    """The name by which other code refers to a piece, or "" if there is none."""
    if piece.kind == "statement":
        bound = _BOUND_NAME.match(piece.text)
        is_field = piece.owner is not None and not piece.is_constant
        return bound[1] if bound and not is_field else ""
    is_constructor = piece.name in ("__init__", "__post_init__", "__call__")
    return piece.owner.name if piece.owner and is_constructor else piece.name


def users_of(project: Project, piece: Piece) -> list[Piece]:
    return project.users.of(piece, name) if (name := used_name(piece)) else []


def first_users_of(project: Project, piece: Piece) -> list[Piece]:
    return project.users.first(piece, name) if (name := used_name(piece)) else []


def computes_with(user: Piece, name: str) -> bool:
    """Whether a caller does sums on counts, unpacks a function's result, or keeps it from one turn to the next."""
    for call in _RESULT_STORED.finditer(user.text):
        if not name or call["callee"] == name:
            target = user.text[max(0, call.start() - 80) : call.start()]
            if _UNPACKED.search(target) or (_KEPT.search(target) and "for " in user.text[: call.start()]):
                return True
    return _does_sums(user)


@remembered
def _does_sums(piece: Piece) -> bool:
    """A statement of a script goes on in the statements after it."""
    text = piece.outline.text[piece.start : piece.end + _LONG * piece.is_in_script].lower()
    return any(piece.outline.is_code(piece.start + match.start()) for match in _SUMS_COUNTS.finditer(text))


def _hands_back(user: Piece, name: str) -> bool:
    """Whether a short caller returns a function's result as it is, for its own callers to do sums on."""
    pattern = rf"return (?:await )?[\w.]*\b{name}\(|\b(\w+) *=[^\n]*\b{name}\([\s\S]*return \1\n"
    return len(user.text) < _LONG // 2 and re.search(pattern, user.text + "\n") is not None


def _as_root(piece: Piece) -> Piece:
    """The statements of a script are run together, so the first stands for them all."""
    return (_start_of_script(piece.outline) or piece) if piece.is_in_script else piece


@remembered
def _start_of_script(outline: Outline) -> Piece | None:
    return next((piece for piece in outline.statements if piece.is_in_script and not piece.is_import), None)
