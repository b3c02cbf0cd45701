"""Facts about a whole project, found by searching its text, and only when a verdict depends on one."""

import os
import re
from collections.abc import Set
from functools import cache, cached_property

from lint_usage.providers import caching
from lint_usage.providers.dialects import BEDROCK_WORDS, DIALECTS
from lint_usage.providers.triggers import around
from lint_usage.source.programs import program_of
from lint_usage.source.project import Project
from lint_usage.source.searching import Search

_INCLUSIVE = [dialect for dialect in DIALECTS.values() if not dialect.exclusive]
_INCLUSIVE_INPUT_TOKENS = {module for one in _INCLUSIVE if "input_tokens" in one.fields for module in one.modules}
_OTHER_PROVIDERS = {module for one in _INCLUSIVE if one.vendor != "any" for module in one.modules}
_TEST_PATH = re.compile(r"(?:^|/)(?:(?:\w+_)?tests?/|test_[^/]*$|\w+_test\.py$|conftest\.py$)")
_MARKING = around("ach", {"cachePoint", *caching.SWITCHES} - {"Caching", "cache_config"})
_BREAKPOINTS = (
    Search("ach", rf"""(?<=cach)e_control["']?\]?\s*[:=]\s*[^\s"'f]|(?<=default\(.cach)e_control|{_MARKING}"""),
    Search("laude", r"_(?:agent|code)_sdk|AgentOptions"),
)
_REMOVALS = [
    Search(word, rf"""{between}["']cache(?:_control|Point)""")
    for word, between in (("pop(", ""), ("del ", r"[^\n]*"), ("!= ", ""), ("not in ", "[({]?"))
]
_CLAUDE_CLIENTS = Search("Anthropic", r"\w*\("), *map(Search, ("api.anthropic.com", "ChatBedrock", "bedrock-runtime"))

_Searches = tuple[Search, ...]


def _importing(modules: Set[str]) -> _Searches:
    names = "|".join(map(re.escape, sorted(modules)))
    taken = "|".join(re.escape(module).replace(r"\.", " import ") for module in sorted(modules) if "." in module)
    return (
        Search("from ", rf"(?<!# from )(?:(?:{names})(?:\.[\w.]+)? import|{taken or '(?!)'})\b"),
        Search("import ", rf"(?:(?<![\w#] import )|(?<=\blazy import ))(?:[\w.]+, ?)*(?:{names})\b"),
    )


@cache
def _multiplied(name: str) -> Search:
    return Search(name, r"[\"'\])]*(?: or 0\))?(?: [-/] [\w.()]+)? \* ")


_STRANDS = _importing({"strands"})


class Traits:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._in_file = cache(lambda path, searches: any(one.is_in(project.data(path)) for one in searches))
        self._in_project = cache(lambda searches: self._any(*searches))
        self._in_program = cache(self._search_program)

    def _any(self, *searches: Search) -> bool:
        return any(one.is_in(data) for data in map(self._project.data, self._project.paths) for one in searches)

    def _imports_any(self, modules: Set[str]) -> bool:
        project, searches = self._project, _importing(modules)
        likely = (path for path in project.paths if any(one.is_in(project.data(path)) for one in searches))
        return any(not modules.isdisjoint(project.imports.modules(path)) for path in likely)

    def is_test(self, path: str) -> bool:
        return bool(_TEST_PATH.search(os.path.relpath(path, self._project.root).replace(os.sep, "/")))

    def sets_breakpoint(self, path: str) -> bool:
        return self._in_program(path, _BREAKPOINTS)

    def sets_breakpoint_near(self, path: str) -> bool:
        """In a file, in one that imports it, or in what those import: where the parts of its requests are built."""
        project = self._project
        users = (path, *project.importers(path))
        return any(self._in_file(one, _BREAKPOINTS) for user in users for one in (user, *project.imports.files(user)))

    def uses_strands(self, path: str) -> bool:
        return "strands" in os.path.relpath(path, self._project.root) or self._in_program(path, _STRANDS)

    def _search_program(self, path: str, searches: _Searches) -> bool:
        """Whether the program that a file is part of matches anywhere."""
        if self._in_file(path, searches):
            return True
        if not self._in_project(searches):
            return False
        program = program_of(self._project, path)
        return program is self._project.paths or any(self._in_file(one, searches) for one in program)

    @cached_property
    def removes_breakpoint(self) -> bool:
        return self._any(*_REMOVALS)

    @cached_property
    def uses_inclusive_library(self) -> bool:
        """It imports a library whose `input_tokens` holds the whole prompt."""
        return self._imports_any(_INCLUSIVE_INPUT_TOKENS)

    @cached_property
    def fills_input_tokens(self) -> bool:
        """It fills a key of that name itself, from something other than another `input_tokens`."""
        return self._any(Search("input_tokens", r"[\"']?\]?\s*[:=](?![=\s]*(?:int\b|0\b|None|[^\n]*input_tokens))"))

    @cached_property
    def widens_input_tokens(self) -> bool:
        """It adds the cache counts into a key of that name, so its own records may well be inclusive."""
        return self._any(Search("input_tokens", r"[\"']\]?\s*[:=][^\n,]*input_tokens[^\n]*\+[^\n]*cach"))

    @cached_property
    def narrows_usage(self) -> bool:
        """It copies an SDK's usage into a dict of its own, and names the cache counts nowhere."""
        is_copied = self._any(Search("input_tokens", r"[\"']\]? ?[:=] [\w.]*usage\.input_tokens"))
        return is_copied and not self._any(Search("cache_", "read|creation"))

    @cached_property
    def fills_candidates(self) -> bool:
        """It puts other providers' output, which holds the thinking, into Gemini's format."""
        return self._any(Search("candidates_token_count", r"[\"']?\s*[:=][^\n]*completion_tokens"))

    def multiplies(self, name: str) -> bool:
        return self._in_project((_multiplied(name),))

    @cached_property
    def calls_claude(self) -> bool:
        return self._any(*_CLAUDE_CLIENTS) or self._imports_any(caching.MARKED_MODEL_MODULES)

    @cached_property
    def mentions_bedrock(self) -> bool:
        return self._any(*map(Search, BEDROCK_WORDS))

    @cached_property
    def uses_only_marked_caching(self) -> bool:
        """It calls Anthropic or Bedrock, and no provider that caches on its own."""
        return self.calls_claude and not self._imports_any(_OTHER_PROVIDERS | caching.AUTOMATIC_MODEL_MODULES)

    @cached_property
    def uses_litellm(self) -> bool:
        return self._any(Search("litellm"))

    @cached_property
    def uses_protobuf_gemini(self) -> bool:
        """Google's older SDKs give 0, not None, for a count that is not set."""
        return self._imports_any({"google.generativeai", "vertexai"})

    @cached_property
    def accumulates_usage(self) -> bool:
        return self._any(
            Search("_tokens", r"[\"']?\]?\s*\+="), Search("+= ", r"[\w.]*usage\b"), Search("usage", r"\.add\(|\s*\+=")
        )
