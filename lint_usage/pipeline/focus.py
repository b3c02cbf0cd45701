"""When only some files are to be reported, finds the seeds elsewhere that can lead to a finding through them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from lint_usage.pipeline.roots import Roots, computes_with, used_name, users_of
from lint_usage.providers.triggers import Topic
from lint_usage.source.outline import Piece

_CALLED = re.compile(r"\b(\w+)\(")
_HELPS_COUNT = re.compile(r"(?i)(?:tok|cost|pric|rate|usd).{0,120}[-+*/]|[-+*/].{0,120}(?:tok|cost|pric|rate|usd)")
_BUILDS_TEXT = re.compile(r"return [^\n]*(?:\bf[\"']|\.format\(|\.join\(|\.render\()")
_STORES_ON_SELF = re.compile(r"self\.\w+(?: \+?= |\.(?:append|extend)\()")
_REACH = 4
_MAX_USERS = 16


def seeds_near(roots: Roots, paths: Iterable[str]) -> Iterator[Piece]:
    screen = roots.screen
    for path in paths:
        outline = roots.project.outline(path) if roots.may_matter(path) else None
        for piece in outline.leaves() if outline else ():
            yield from filter(screen.topics, (piece, *_for_counts(roots, piece), *_for_changes(roots, piece)))


def _for_counts(roots: Roots, piece: Piece) -> Iterator[Piece]:
    """What hands counts or blocks to a piece, and what hands counts back to it."""
    topics = roots.screen.topics(piece)
    does_sums = piece.kind == "def" and piece.search(_HELPS_COUNT)
    if does_sums or topics & (Topic.COUNTS | Topic.MARKERS):
        users = users_of(roots.project, piece)[:_MAX_USERS]
        if does_sums and not topics:
            users += (above for user in users[:4] for above in users_of(roots.project, user)[:_MAX_USERS])
        if does_sums and piece.owner:
            users += users_of(roots.project, piece.owner)[:_MAX_USERS] + piece.owner.members
        wanted = Topic.COUNTS if Topic.MARKERS not in topics else Topic.COUNTS | Topic.REQUESTS
        yield from (user for user in users if roots.screen.topics(user) & wanted)
    if piece.kind != "class" and (computes_with(piece, r"\w") or Topic.COUNTS in topics):
        for callee in _callees(roots, piece):
            if callee.kind == "class" and Topic.COUNTS in topics and "_tokens" in callee.text:
                users = users_of(roots.project, callee)
                yield from (u for u in users if len(users) <= _MAX_USERS and computes_with(u, r"\w"))
            elif Topic.COUNTS in roots.screen.topics(callee):
                yield callee


def _for_changes(roots: Roots, piece: Piece) -> Iterator[Piece]:
    """The prompts that a changing value may reach from a piece: up through its callers, then down into a callee."""
    scent, level = roots.screen.scent, [piece]
    if not scent.gives_change(piece) and piece.search(_BUILDS_TEXT) and "prompt" in piece.qualified_name.lower() + piece.file.path:
        yield from users_of(roots.project, piece)[:_MAX_USERS]
    for _ in range(_REACH):
        yield from (callee for one in level if not roots.screen.topics(one) for callee in _supplied(roots, one, 2))
        giving = (one for one in level if scent.gives_change(one) and not roots.screen.topics(one) & Topic.REQUESTS)
        level = list(dict.fromkeys(user for one in giving for user in _readers(roots, one)))[:_MAX_USERS]
        yield from level


def _readers(roots: Roots, piece: Piece) -> list[Piece]:
    """What a method stores on its object is read by the other methods of its class."""
    topics = roots.screen.topics
    stores = piece.owner and _STORES_ON_SELF.search(piece.text)
    siblings = list(filter(topics, piece.owner.members)) if piece.owner and stores else []
    users = [] if piece.name.endswith("init__") else users_of(roots.project, piece)
    return sorted([*siblings, *users], key=lambda user: not topics(user))


def _supplied(roots: Roots, piece: Piece, depth: int) -> Iterator[Piece]:
    if depth == 2 and not roots.screen.scent.anywhere_in(piece):
        return
    for callee in _callees(roots, piece):
        if depth < 2 or roots.screen.scent.in_calls(piece, used_name(callee), "", 0):
            yield from callee.members or (callee,)
            if depth > 1 and callee.kind == "def" and not roots.screen.topics(callee):
                yield from _supplied(roots, callee, depth - 1)


def _callees(roots: Roots, piece: Piece) -> Iterator[Piece]:
    """The definitions, in its own file and in imported files with a trigger word, that a piece may call."""
    names, path = set(_CALLED.findall(piece.text)), piece.file.path
    for target in (path, *roots.project.imported_files(path)):
        if (target == path or roots.is_triggered(target) or b"_tokens" in roots.project.data(target)) and (
            outline := roots.project.outline(target)
        ):
            for top in outline.definitions.values():
                yield from (one for one in (top, *top.definitions.values()) if one.name in names and one is not piece)
