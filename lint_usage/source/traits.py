"""Facts about a whole project, found by searching its text, and only when a verdict depends on one."""

from __future__ import annotations

import os
import re
from functools import cache, cached_property

from lint_usage.providers import caching
from lint_usage.providers.dialects import DIALECTS
from lint_usage.providers.triggers import around
from lint_usage.source.programs import program_of
from lint_usage.source.project import Project


def _imports_any(modules: set[str]) -> tuple[str, ...]:
    names = "|".join(map(re.escape, sorted(modules)))
    taken = "|".join(re.escape(module).replace(r"\.", " import ") for module in sorted(modules) if "." in module)
    return (
        rf"from (?<!# from )(?:(?:{names})(?:\.[\w.]+)? import|{taken or '(?!)'})\b",
        rf"import (?<![\w#] import )(?:[\w.]+, ?)*(?:{names})\b",
    )


_INCLUSIVE = [dialect for dialect in DIALECTS.values() if not dialect.exclusive]
_INCLUSIVE_INPUT_TOKENS = _imports_any({m for d in _INCLUSIVE if "input_tokens" in d.fields for m in d.modules})
_OTHER_PROVIDERS = _imports_any({m for d in _INCLUSIVE if d.vendor != "any" for m in d.modules} | {"langchain_openai"})
_TEST_PATH = re.compile(r"(?:^|/)(?:(?:\w+_)?tests?/|test_[^/]*$|\w+_test\.py$|conftest\.py$)")
_WIDENED_INPUT = r"""input_tokens["']\]?\s*[:=][^\n,]*input_tokens[^\n]* \+ [^\n]*cach"""
_MARKING = around("ach", {"cachePoint", *caching.SWITCHES} - {"Caching", "cache_config"})
_BREAKPOINTS = (
    re.compile(rf"""ach(?:(?<=cach)e_control["']?\]?\s*[:=]\s*[^\s"'f]|{_MARKING})""".encode()),
    re.compile(rb"laude_?[aA]gent"),
)
_STRANDS = (re.compile(rb"strands(?:(?<=import strands)|(?<=from strands))\b"),)

_Patterns = tuple[re.Pattern[bytes], ...]


class Traits:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._in_file = cache(lambda path, patterns: any(one.search(project.data(path)) for one in patterns))
        self._in_project = cache(lambda patterns: any(self._in_file(path, patterns) for path in project.paths))
        self._in_program = cache(self._search_program)

    def _any(self, needle: str, *patterns: str) -> bool:
        """Whether a file with the needle matches a pattern. Those that start with plain text are many times faster."""
        wanted, compiled = needle.encode(), [re.compile(pattern.encode()) for pattern in patterns]
        files = (data for data in map(self._project.data, self._project.paths) if wanted in data)
        return any(pattern.search(data) for data in files for pattern in compiled)

    def is_test(self, path: str) -> bool:
        return bool(_TEST_PATH.search(os.path.relpath(path, self._project.root).replace(os.sep, "/")))

    def sets_breakpoint(self, path: str) -> bool:
        return self._in_program(path, _BREAKPOINTS)

    def uses_strands(self, path: str) -> bool:
        return self._in_program(path, _STRANDS)

    def _search_program(self, path: str, patterns: _Patterns) -> bool:
        """Whether the program that a file is part of matches anywhere."""
        if self._in_file(path, patterns):
            return True
        if not self._in_project(patterns):
            return False
        program = program_of(self._project, path)
        return program is self._project.paths or any(self._in_file(one, patterns) for one in program)

    @cached_property
    def removes_breakpoint(self) -> bool:
        return self._any("cache", r"(?:pop\(|del [^\n]*|!= |not in [({]?)[\"']cache(?:_control|Point)")

    @cached_property
    def uses_inclusive_library(self) -> bool:
        """It imports a library whose `input_tokens` holds the whole prompt."""
        return self._any("", *_INCLUSIVE_INPUT_TOKENS)

    @cached_property
    def fills_input_tokens(self) -> bool:
        """It fills a key of that name itself, from something other than another `input_tokens`."""
        return self._any("", r"input_tokens[\"']?\]?\s*[:=](?![=\s]*(?:int\b|0\b|None|[^\n]*input_tokens))")

    @cached_property
    def widens_input_tokens(self) -> bool:
        """It adds the cache counts into a key of that name, so its own records may well be inclusive."""
        return self._any("input_tokens", _WIDENED_INPUT)

    @cached_property
    def calls_claude(self) -> bool:
        return self._any("nthropic", r"Anthropic\w*\(", r"api\.anthropic\.com") or self._any(
            "edrock", "ChatBedrock", "bedrock-runtime"
        )

    @cached_property
    def uses_only_marked_caching(self) -> bool:
        """It calls Anthropic or Bedrock, and no provider that caches on its own."""
        return self.calls_claude and not self._any("", *_OTHER_PROVIDERS)

    @cached_property
    def uses_litellm(self) -> bool:
        return self._any("litellm", "")

    @cached_property
    def uses_protobuf_gemini(self) -> bool:
        """Google's older SDKs give 0, not None, for a count that is not set."""
        return self._any("", *_imports_any({"google.generativeai", "vertexai"}))

    @cached_property
    def accumulates_usage(self) -> bool:
        return self._any("_tokens", r"_tokens[\"']?\]?\s*\+=") or self._any(
            "usage", r"\+= [\w.]*usage\b", r"usage(?:\.add\(|\s*\+=)"
        )
