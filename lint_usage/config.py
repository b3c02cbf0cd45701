"""Finds and reads `lint-usage.toml` or `[tool.lint-usage]`, and lays the command line over it."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from lint_usage import selection
from lint_usage.finding import Confidence
from lint_usage.globs import Globs
from lint_usage.providers.wrappers import Wrappers
from lint_usage.settings import Settings, UsageError

FILE_NAMES = (".lint-usage.toml", "lint-usage.toml", "pyproject.toml")
CONFIDENCES = {str(level): level for level in Confidence}
RATE_KINDS = ("input", "output", "cache-read", "cache-write", "cache-write-1h")

Table = Mapping[str, Any]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value != ""


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_argument(value: Any) -> bool:
    return value.isidentifier() if isinstance(value, str) else type(value) is int and value >= 0


def _is_rate(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < float("inf")


def _table_of(is_entry: Callable[[Any], bool]) -> Callable[[object], bool]:
    return lambda value: isinstance(value, dict) and all(map(is_entry, value.values()))


_QUOTED = "a table with quoted keys, like "
#: Each key, with a test of its value and what the test wants.
_KEYS: dict[str, tuple[Callable[[object], bool], str]] = {
    "select": (_is_texts, 'a list like ["LU1", "LU301"]'),
    "extend-select": (_is_texts, 'a list like ["LU307"]'),
    "ignore": (_is_texts, 'a list like ["LU105"]'),
    "per-file-ignores": (_table_of(_is_texts), _QUOTED + '{ "tests/*" = ["LU3"] }'),
    "exclude": (_is_texts, 'a list like ["generated"]'),
    "extend-exclude": (_is_texts, 'a list like ["generated"]'),
    "force-exclude": (lambda value: isinstance(value, bool), "true or false"),
    "min-confidence": (_is_text, '"low", "medium" or "high"'),
    "usage-sources": (_table_of(_is_text), _QUOTED + '{ "gateway.complete" = "anthropic" }'),
    "cached-prompts": (_table_of(_is_argument), _QUOTED + '{ "gateway.ask" = "system", "gateway.chat" = 0 }'),
    "inclusive-sinks": (_is_texts, 'a list like ["context_tokens"]'),
    "rates": (_table_of(_table_of(_is_rate)), _QUOTED + '{ "claude-opus-5" = { input = 5, output = 25 } }'),
}


@dataclass(frozen=True)
class Config:
    """Called with a folder, gives the settings from the nearest configuration file at or above it."""

    #: Keys as in a file. They beat those of any file, and their patterns start at the working directory.
    overrides: Table = field(default_factory=dict)
    #: Use this file everywhere.
    path: str | None = None
    #: Read no file.
    isolated: bool = False
    #: What holds where neither a file nor the overrides say otherwise.
    defaults: Settings = field(default_factory=Settings)
    _known: dict[str, Settings] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __call__(self, folder: str) -> Settings:
        folder = "" if self.path or self.isolated else folder
        if folder not in self._known:
            self._known[folder] = self._find(folder)
        return self._known[folder]

    def _find(self, folder: str) -> Settings:
        if self.path:
            if (table := _read(self.path)) is None:
                raise UsageError(f"{self.path} has no [tool.lint-usage] table")
            return self._settings(table, self.path, os.getcwd())
        for name in FILE_NAMES if folder else ():
            path = os.path.join(folder, name)
            if os.path.isfile(path) and (table := _read(path)) is not None:
                return self._settings(table, path, folder)
        parent = os.path.dirname(folder)
        return self(parent) if parent != folder else _apply(self.defaults, self.overrides, os.getcwd())

    def _settings(self, table: Table, path: str, folder: str) -> Settings:
        try:
            settings = _apply(self.defaults, table, folder)
        except UsageError as error:
            raise UsageError(f"{os.path.relpath(path)}: {error}") from None
        return _apply(settings, self.overrides, os.getcwd())


def _read(path: str) -> Table | None:
    """None for a `pyproject.toml` that does not configure us."""
    is_shared = os.path.basename(path) == "pyproject.toml"
    try:
        with open(path, "rb") as stream:
            data = stream.read()
        if is_shared and b"lint-usage" not in data and b"tool.lint_usage" not in data:
            return None
        import tomllib

        document = tomllib.loads(data.decode("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {os.path.relpath(path)}: {error}") from None
    tools = document.get("tool")
    if not isinstance(tools, dict):
        return None if is_shared else document
    if "lint_usage" in tools or not isinstance(tools.get("lint-usage", {}), dict):
        raise UsageError(f"{os.path.relpath(path)}: the table must be written [tool.lint-usage]")
    table: Table | None = tools.get("lint-usage")
    return table


def _apply(settings: Settings, table: Table, folder: str) -> Settings:
    _validate(table)
    select, extend = table.get("select"), table.get("extend-select", ())
    codes = selection.choose(settings.codes, select, extend, table.get("ignore", ()))
    ignores = (
        (_globs([pattern], folder), frozenset().union(*map(selection.expand, selectors)))
        for pattern, selectors in table.get("per-file-ignores", {}).items()
    )
    exclude, *extensions = settings.exclude or (Globs(),)
    if "exclude" in table:
        exclude = _globs(table["exclude"], folder)
    if "extend-exclude" in table:
        extensions.append(_globs(table["extend-exclude"], folder))
    wrappers = settings.wrappers
    prompts = {name: str(argument) for name, argument in table.get("cached-prompts", {}).items()}
    return replace(
        settings,
        codes=codes,
        ignored=selection.choose(settings.codes | settings.ignored, select, extend, ()) - codes,
        min_confidence=CONFIDENCES.get(table.get("min-confidence", ""), settings.min_confidence),
        per_file_ignores=(*settings.per_file_ignores, *ignores),
        exclude=(exclude, *extensions),
        force_exclude=table.get("force-exclude", settings.force_exclude),
        wrappers=Wrappers(
            {**wrappers.usage_sources, **table.get("usage-sources", {})},
            {**wrappers.cached_prompts, **prompts},
            wrappers.inclusive_sinks.union(table.get("inclusive-sinks", ())),
        ),
        rates={**settings.rates, **table.get("rates", {})},
    )


def _validate(table: Table) -> None:
    for key, value in table.items():
        if key not in _KEYS:
            raise selection.unknown("key", key, _KEYS)
        is_valid, wanted = _KEYS[key]
        if not is_valid(value):
            raise UsageError(f"`{key}` must be {wanted}")
    if table.get("min-confidence", "low") not in CONFIDENCES:
        raise selection.unknown("confidence", table["min-confidence"], CONFIDENCES)
    for kind in (kind for rates in table.get("rates", {}).values() for kind in rates):
        if kind not in RATE_KINDS:
            raise selection.unknown("rate", kind, RATE_KINDS)
    for dialect in table.get("usage-sources", {}).values():
        from lint_usage.providers.dialects import DIALECTS

        if dialect not in DIALECTS:
            raise selection.unknown("dialect", dialect, DIALECTS)


def _globs(patterns: list[str], folder: str) -> Globs:
    globs = Globs(tuple(patterns), folder)
    if any(pattern.startswith("!") for pattern in patterns):
        raise UsageError(f"a pattern cannot be negated with `!`: {', '.join(patterns)}")
    try:
        _ = globs.regex
    except re.error as error:
        raise UsageError(f"bad pattern in {', '.join(patterns)}: {error.msg}") from None
    return globs
