"""When only some files are to be reported, finds the seeds elsewhere that can lead to a finding through them."""

import os
import re
from collections.abc import Iterable, Iterator

from lint_usage.patterns import lazy_pattern
from lint_usage.pipeline.roots import Roots, computes_with, first_users_of, users_of
from lint_usage.providers.caching import PROMPT_PART
from lint_usage.providers.triggers import Topic
from lint_usage.source.outline import Piece
from lint_usage.source.searching import holds

_CALLED = lazy_pattern(r"\b(\w+)\(")
_HELPS_COUNT = lazy_pattern(r"(?i)(?:tok|cost|pric|rate|usd).{0,120}[-+*/]|[-+*/].{0,120}(?:tok|cost|pric|rate|usd)")
_BUILDS_TEXT = lazy_pattern(r"return [^\n]*(?:\bf[\"']|\.format\(|\.join\(|\.render\()|\+= *[\w\"']")
_STORES_ON_SELF = lazy_pattern(r"(self\.\w+)(?:(?:\[[^\]]*\])? *\+?=(?!=)|\.(?:append|extend|update)\()")
_KEEPS_USAGE = lazy_pattern(r"self\.\w+ *\+?= *[\w.]+\.usage")
_GIVES = lazy_pattern(r"\b(?:return|yield) ")
_PROMPT_TYPE = lazy_pattern(
    r"""^\s*(?:None\s*:|["']?(?:optional\[)?(?:str|list|sequence|iterable|set|frozenset|dict|tuple|any|float|path)\b)
    | date | uuid | prompt | message\b""",
    re.IGNORECASE | re.VERBOSE,
)
_LONG = 3000
_REACH = 4
_MAX_USERS = 16


def seeds_near(roots: Roots, paths: Iterable[str]) -> Iterator[Piece]:
    for path in paths:
        outline = roots.project.outline(path) if roots.may_matter(path) else None
        pieces = [piece for piece in outline.leaves() if not piece.is_import] if outline else []
        for_counts = (seed for piece in pieces for seed in _for_counts(roots, piece))
        for_prompts = (seed for seed in _for_changes(roots, path, pieces) if roots.screen.topics(seed) & ~Topic.COUNTS)
        yield from filter(roots.screen.topics, (*pieces, *for_counts, *for_prompts, *_for_markers(roots, pieces)))


def _for_markers(roots: Roots, pieces: list[Piece]) -> Iterator[Piece]:
    """The requests that the breakpoints which some pieces set may be sent in."""
    level = [piece for piece in pieces if roots.screen.topics(piece) & Topic.MARKERS]
    for _ in range(_REACH):
        users = dict.fromkeys(user for piece in level[:_MAX_USERS] for user in first_users_of(roots.project, piece))
        yield from (user for user in users if roots.screen.topics(user) & Topic.REQUESTS)
        level = [user for user in users if not roots.screen.topics(user) & Topic.REQUESTS]


def _for_counts(roots: Roots, piece: Piece) -> Iterator[Piece]:
    """What hands counts to a piece, and what hands counts back to it."""
    topics = roots.screen.topics(piece)
    does_sums = piece.kind == "def" and piece.search(_HELPS_COUNT)
    if does_sums or topics & Topic.COUNTS:
        users = list(first_users_of(roots.project, piece))
        if does_sums and not topics:
            users += (above for user in users[:4] for above in first_users_of(roots.project, user))
        if does_sums and piece.owner:
            users += first_users_of(roots.project, piece.owner) + piece.owner.members
        yield from (user for user in users if roots.screen.topics(user) & Topic.COUNTS)
    if piece.kind == "def" and not topics and piece.search(_KEEPS_USAGE):
        yield from (user for user in first_users_of(roots.project, piece) if roots.screen.topics(user) & Topic.SURE)
    if piece.kind != "class" and (computes_with(piece, "") or topics & Topic.COUNTS):
        for callee in _callees(roots, piece):
            if callee.kind == "class" and topics & Topic.COUNTS and "_tokens" in callee.text:
                users = first_users_of(roots.project, callee)
                yield from (u for u in users if len(users) < _MAX_USERS and computes_with(u, ""))
            elif roots.screen.topics(callee) & Topic.COUNTS:
                yield callee


def _for_changes(roots: Roots, path: str, pieces: list[Piece]) -> Iterator[Piece]:
    """The prompts that a changing value may reach from some pieces: up through callers, then down into a callee."""
    screen = roots.screen
    place = os.path.relpath(path, roots.project.root)
    for piece in pieces:
        named = f"{piece.qualified_name} {place}".lower()
        if ("prompt" in named or "template" in named) and piece.search(_BUILDS_TEXT):
            yield from _callers(roots, piece)
    level, seen = pieces, set(pieces)
    for _ in range(_REACH):
        passing = [one for one in level if not screen.topics(one) & Topic.REQUESTS and len(one.text) < _LONG]
        yield from (callee for one in passing if not screen.topics(one) for callee in _supplied(roots, one, 2))
        giving = (one for one in level if _may_give_text(one) and screen.scent.gives_change(one))
        readers = [user for one in giving if not screen.topics(one) & Topic.REQUESTS for user in _readers(roots, one)]
        # What a caller keeps on its object goes on through those of its methods that build a prompt.
        builders = [one for user in readers for one in _siblings(roots, user) if PROMPT_PART.search(one.name)]
        readers += (*builders, *(user for one in builders for user in _callers(roots, one)))
        level = [user for user in dict.fromkeys(readers) if user not in seen]
        seen.update(level)
        yield from level
        level = level[:_MAX_USERS]


def _callers(roots: Roots, piece: Piece) -> list[Piece]:
    """A method that is named for a part of a prompt may be called on an object that was made elsewhere."""
    is_distinct = piece.owner and piece.kind == "def" and PROMPT_PART.search(piece.name)
    far = roots.project.users.anywhere(piece) if is_distinct else []
    return list(dict.fromkeys(users_of(roots.project, piece) + far))


def _may_give_text(piece: Piece) -> bool:
    """False if its annotation says that it returns an object which is no part of a prompt."""
    returns = piece.outline.text[piece.head : piece.header_end].partition("->")[2] if piece.kind == "def" else ""
    return not returns or bool(_PROMPT_TYPE.search(returns))


def _siblings(roots: Roots, method: Piece) -> list[Piece]:
    """The methods with a trigger word that read what one stores on its object."""
    stored = set(_STORES_ON_SELF.findall(method.text)) if method.owner else ()
    members = method.owner.members if method.owner and stored else ()
    return [one for one in members if roots.screen.topics(one) and any(name in one.text for name in stored)]


def _readers(roots: Roots, piece: Piece) -> list[Piece]:
    users = _callers(roots, piece) if piece.kind == "statement" or _GIVES.search(piece.text) else []
    return [*_siblings(roots, piece), *sorted(users, key=lambda user: not roots.screen.topics(user))[:_MAX_USERS]]


def _supplied(roots: Roots, piece: Piece, depth: int) -> Iterator[Piece]:
    """The callees, with a prompt in them or in their own callees, that a piece may hand a changing value to."""
    if depth == 2 and not roots.screen.scent.anywhere_in(piece):
        return
    for callee in _callees(roots, piece):
        if len(callee.members) <= _MAX_USERS and (depth < 2 or roots.screen.scent.in_calls(piece, callee.name, "", 0)):
            yield from callee.members or (callee,)
            if depth > 1 and callee.kind == "def" and not roots.screen.topics(callee) and len(callee.text) < _LONG:
                yield from _supplied(roots, callee, depth - 1)


def _callees(roots: Roots, piece: Piece) -> Iterator[Piece]:
    """The definitions, in its own file and in imported files with a trigger word, that a piece may call."""
    names, path = set(_CALLED.findall(piece.text)), piece.file.path
    for target in (path, *roots.project.imports.files(path)):
        if (target == path or _may_lead_on(roots, target, names)) and (outline := roots.project.outline(target)):
            for top in outline.definitions.values():
                yield from (one for one in (top, *top.definitions.values()) if one.name in names and one is not piece)


def _may_lead_on(roots: Roots, path: str, names: set[str]) -> bool:
    project = roots.project
    return project.defines_any(path, names) and (holds(project.data(path), b"_tokens") or roots.is_triggered(path))
