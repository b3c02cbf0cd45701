"""Tells from text alone whether anything that changes could reach a statement.

Most definitions with a system prompt or tools in them only pass steady values along. Following names backwards through
the text is many times cheaper than parsing. It leans towards "yes"; `--no-shortcuts` shows what it would lose.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from lint_usage.patterns import lazy_pattern
from lint_usage.providers import triggers
from lint_usage.providers.changing import TIME_NAME
from lint_usage.source.bindings import Extent, extent_at
from lint_usage.source.ingredients import Name
from lint_usage.source.leads import (
    Leads,
    argument_in,
    call_at,
    leads_from,
    parameters_of,
    results_of,
    shows_turn,
    stores_to,
)
from lint_usage.source.meanings import Meanings, members_of
from lint_usage.source.outline import Piece, remembered, word_offsets
from lint_usage.source.project import Project

_WHOLE_REQUEST = lazy_pattern(r"messages$|history|kwargs|params$|request$|^self$")
_PLAIN_TYPE = lazy_pattern(
    r"(?i)[\"']?(?:\w+\.)?(?:(?:optional|union|list|sequence|iterable|tuple)\[)*(?:str|any|dict|mapping|set|list|datetime|float|uuid)\b"
)
_SHOWN_MEMBER = lazy_pattern(r"\{(\w+)\.(\w+)")
_MAX_DEPTH = 4
_MAX_USERS = 6
_SHORT = 1500


@remembered
def _holders_of_times(piece: Piece) -> set[str]:
    """The names whose time is put into a string, as in `{scene.now:%H}`."""
    return {holder for holder, name in _SHOWN_MEMBER.findall(piece.text) if TIME_NAME.fullmatch(name)}


def _find_stored_leads(function: Piece, name: str) -> Leads:
    return leads_from(function, list(stores_to(function, f"self.{name}" if function.owner else name)))


class Scent:
    def __init__(self, project: Project) -> None:
        self._project, self._meanings = project, Meanings(project)
        self._result_leads = cache(self._find_result_leads)
        self._stored_leads = cache(_find_stored_leads)
        self._gives_change = cache(lambda piece, depth: self._follow(piece, self._result_leads(piece), depth).change)
        self._stores_change = cache(self._find_stored_change)
        self.in_calls = cache(self._in_calls)

    def at(self, piece: Piece, offsets: Iterable[int], depth: int = _MAX_DEPTH) -> Leads:
        """What may reach the statements at these offsets. In a function's name or decorator, that is its result."""
        extents = []
        for offset in offsets:
            if piece.kind == "def" and offset < piece.header_end:
                extents += self._in_header(piece, offset)
            else:
                extents += [extent_at(piece, offset), *self._siblings(piece, offset)]
        return self._follow(piece, leads_from(piece, extents), depth) if extents else Leads(False)

    @staticmethod
    def takes_text(piece: Piece, parameter: str) -> bool:
        """Whoever builds a whole message or request has a trigger word, and so is a seed already."""
        annotation = parameters_of(piece).get(parameter)
        is_plain = not annotation or _PLAIN_TYPE.match(annotation)
        return not _WHOLE_REQUEST.search(parameter) and bool(is_plain or parameter in _holders_of_times(piece))

    def anywhere_in(self, piece: Piece) -> bool:
        return self._follow(piece, leads_from(piece, [(piece.head, piece.end)]), 2).change

    def gives_change(self, piece: Piece) -> bool:
        """Whether what a function returns may change, whatever it is given."""
        return self._gives_change(piece, _MAX_DEPTH - 1)

    def stores_change(self, function: Piece, name: str) -> bool:
        """Whether a function may give a module-level name a changing value."""
        return self._stores_change(function, name, _MAX_DEPTH - 1)

    def _in_calls(self, caller: Piece, name: str, parameter: str, height: int = 1, depth: int = _MAX_DEPTH) -> bool:
        """Whether a caller may pass a changing value to a function, its own or one that it is given.

        `parameter` is the argument that matters, or "" if any may.
        """
        text = caller.outline.text
        calls = [call_at(caller, at + len(name)) for at in word_offsets(text, name, caller.start, caller.end)]
        given = [part for call in calls for part in argument_in(caller, call, parameter)]
        leads = leads_from(caller, given)
        if parameter and shows_turn(caller, calls, given):
            return True
        arguments = tuple(one for one in leads.elsewhere if one.name != name)
        found = self._follow(caller, leads._replace(elsewhere=arguments), depth)
        if height and any(self.takes_text(caller, one) for one in found.parameters):
            own = caller.owner.name if caller.owner and caller.name == "__init__" else caller.name
            users = self._project.users.first(caller, own)[:_MAX_USERS]
            return any(self.in_calls(user, own, "", height - 1, depth - 1) for user in users)
        return found.change

    def _in_header(self, piece: Piece, offset: int) -> list[Extent]:
        text = piece.outline.text
        if "tool" in text[piece.start : piece.head]:
            return [(piece.start, piece.header_end)]
        line = text[text.rfind("\n", 0, offset) + 1 : offset]
        return [extent_at(piece, offset)] if "(" in line or not ("def " in line or "@" in line) else results_of(piece)

    def _siblings(self, piece: Piece, offset: int) -> Iterator[Extent]:
        """With `role` on one line, the content is on one of the lines around it."""
        text = piece.outline.text
        start, end = extent_at(piece, offset)
        if "role" in text[start:offset] and "content" not in text[start:end]:
            around = (text.find("content", end, piece.end), text.rfind("content", max(piece.start, start - 200), start))
            yield from (extent_at(piece, at) for at in around if at >= 0)

    def _find_result_leads(self, piece: Piece) -> Leads:
        if piece.kind == "def" and piece.outline.text.endswith("-> bool:", 0, piece.header_end):
            return Leads(False)
        return leads_from(piece, results_of(piece) or [(piece.header_end, piece.end)] * (len(piece.text) < _SHORT))

    def _follow(self, piece: Piece, leads: Leads, depth: int) -> Leads:
        if leads.change or (depth and any(self._comes_through(piece, one, depth - 1) for one in leads.elsewhere)):
            return Leads(True)
        return leads

    def _comes_through(self, piece: Piece, used: Name, depth: int) -> bool:
        name = used.name
        if used.is_called and triggers.names_changing_call(self._project.imports.origin(piece.file.path, name)):
            return True
        for other in self._meanings.of(piece, name, used.is_member):
            if other.kind == "class":
                members = members_of(other, used.attribute)
                if any(self._holds_change(member, used.attribute, depth) for member in members):
                    return True
            elif other is not piece and (other.name != name or _is_value(piece, used, other)):
                if self._holds_change(other, name, depth):
                    return True
        return False

    def _holds_change(self, meant: Piece, name: str, depth: int) -> bool:
        is_store = meant.kind == "def" and meant.name != name
        return self._stores_change(meant, name, depth) if is_store else self._gives_change(meant, depth)

    def _find_stored_change(self, method: Piece, name: str, depth: int) -> bool:
        """Whether a method may store a changing value to `self.name`, or a function to a module-level name."""
        found = self._follow(method, self._stored_leads(method, name), depth)
        if found.parameters and method.owner and method.name == "__init__" and depth == _MAX_DEPTH - 1:
            users = self._project.users.first(method, method.owner.name)[:_MAX_USERS]
            return any(self.in_calls(user, method.owner.name, name.lstrip("_"), 0, depth - 1) for user in users)
        return found.change


def _is_value(piece: Piece, used: Name, meant: Piece) -> bool:
    """A function that is only named, as in a list of tools, does not put its result there."""
    if used.is_called or "property" in meant.text[: meant.head - meant.start]:
        return True
    return piece.kind == "statement" and "tool" not in piece.text.lower()
