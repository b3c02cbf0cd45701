"""Facts about a whole project, found by searching its text, and only when a verdict depends on one."""

from __future__ import annotations

import os
import re
from functools import cached_property

from lint_usage.providers import caching
from lint_usage.providers.dialects import DIALECTS
from lint_usage.source.project import Project


def _imports_any(modules: set[str]) -> re.Pattern[bytes]:
    names = "|".join(re.escape(module) for module in sorted(modules)).replace(
        r"google\.genai", r"google(?:\.| import )genai"
    )
    return re.compile(rf"\n[ \t]*(?:from|import) (?:{names})\b".encode())


_INCLUSIVE = [dialect for dialect in DIALECTS.values() if not dialect.exclusive]
_INCLUSIVE_INPUT_TOKENS = _imports_any({m for d in _INCLUSIVE if "input_tokens" in d.fields for m in d.modules})
_OTHER_PROVIDERS = _imports_any({m for d in _INCLUSIVE if d.vendor != "any" for m in d.modules} | {"langchain_openai"})
_TEST_PATH = re.compile(r"(?:^|/)(?:(?:\w+_)?tests?/|test_[^/]*$|\w+_test\.py$|conftest\.py$)")
_WIDENED_INPUT = re.compile(rb"""["']input_tokens["']\]?\s*[:=][^\n,]*input_tokens[^\n]* \+ [^\n]*cach""")
_CALLS_CLAUDE = re.compile(rb"Anthropic\w*\(|ChatBedrock|api\.anthropic\.com|bedrock-runtime")
_BREAKPOINT = re.compile(
    "|".join(
        (
            r"cache_control[\"']?\]?\s*[:=]\s*[^\s\"'f]",
            "cachePoint",
            "[cC]laude_?[aA]gent",
            *sorted(caching.SWITCHES - {"Caching", "cache_config"}),
        )
    ).encode()
)


class Traits:
    def __init__(self, project: Project) -> None:
        self._project = project

    def _any(self, pattern: re.Pattern[bytes], *needles: bytes) -> bool:
        files = map(self._project.data, self._project.paths)
        return any(any(needle in data for needle in needles) and pattern.search(b"\n" + data) for data in files)

    def is_test(self, path: str) -> bool:
        return bool(_TEST_PATH.search(os.path.relpath(path, self._project.root).replace(os.sep, "/")))

    @cached_property
    def sets_breakpoint(self) -> bool:
        return self._any(_BREAKPOINT, b"ach", b"laude")

    @cached_property
    def removes_breakpoint(self) -> bool:
        return self._any(re.compile(rb"(?:pop\(|del [^\n]*|!= |not in [({]?)[\"']cache(?:_control|Point)"), b"cache")

    @cached_property
    def uses_inclusive_library(self) -> bool:
        """It imports a library whose `input_tokens` holds the whole prompt."""
        return self._any(_INCLUSIVE_INPUT_TOKENS, b"import")

    @cached_property
    def fills_input_tokens(self) -> bool:
        """It fills a key of that name itself, from something other than another `input_tokens`."""
        return self._any(
            re.compile(rb"input_tokens[\"']?\]?\s*[:=](?![=\s]*(?:int\b|0\b|None|[^\n]*input_tokens))"), b"input_tokens"
        )

    @cached_property
    def widens_input_tokens(self) -> bool:
        """It adds the cache counts into a key of that name, so its own records may well be inclusive."""
        return self._any(_WIDENED_INPUT, b"input_tokens")

    @cached_property
    def calls_claude(self) -> bool:
        return self._any(_CALLS_CLAUDE, b"nthropic", b"edrock")

    @cached_property
    def uses_only_marked_caching(self) -> bool:
        """It calls Anthropic or Bedrock, and no provider that caches on its own."""
        return self.calls_claude and not self._any(_OTHER_PROVIDERS, b"import")

    @cached_property
    def uses_litellm(self) -> bool:
        return self._any(re.compile(b"litellm"), b"litellm")

    @cached_property
    def uses_protobuf_gemini(self) -> bool:
        """Google's older SDKs give 0, not None, for a count that is not set."""
        return self._any(_imports_any({"google.generativeai", "vertexai"}), b"generativeai", b"vertexai")

    @cached_property
    def accumulates_usage(self) -> bool:
        return self._any(
            re.compile(rb"_tokens[\"']?\]?\s*\+=|\+= [\w.]*usage\b|usage\.add\(|usage\s*\+="), b"_tokens", b"usage"
        )
