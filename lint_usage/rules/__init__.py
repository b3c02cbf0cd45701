"""The list of rules. A rule's module is imported only when it is run or explained, as it brings libcst with it."""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Rule(NamedTuple):
    code: str
    #: The module under `lint_usage.rules`. Its docstring is the rule's page, and its `check` function the rule.
    path: str
    on_by_default: bool = True

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2].replace("_", "-")

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__name__}.{self.path}")

    @property
    def page(self) -> str:
        """The manual page in Markdown. Its first line is a summary."""
        return (self.module.__doc__ or "").strip()

    @property
    def summary(self) -> str:
        return self.page.partition("\n")[0]


RULES = {
    rule.code: rule
    for rule in (
        Rule("LU001", "general.unreadable_file"),
        Rule("LU002", "general.bad_suppression"),
        Rule("LU101", "accounting.total_omits_cache"),
        Rule("LU102", "accounting.prompt_omits_cache"),
        Rule("LU103", "accounting.tokens_counted_twice"),
        Rule("LU104", "accounting.cost_misprices_cache"),
        Rule("LU105", "accounting.cache_fields_dropped"),
        Rule("LU106", "accounting.wrong_usage_field"),
        Rule("LU107", "accounting.nullable_usage_arithmetic"),
        Rule("LU108", "accounting.output_omits_thinking"),
        Rule("LU109", "accounting.billed_call_untracked"),
        Rule("LU110", "accounting.tracking_fails_call"),
        Rule("LU111", "accounting.cache_subtracted_twice"),
        Rule("LU201", "streaming.stream_usage_overwritten"),
        Rule("LU202", "streaming.cumulative_usage_summed"),
        Rule("LU203", "streaming.stream_start_ignored"),
        Rule("LU204", "streaming.stream_usage_not_requested"),
        Rule("LU205", "streaming.usage_chunk_skipped"),
        Rule("LU301", "prefix.clock_in_prefix"),
        Rule("LU302", "prefix.random_in_prefix"),
        Rule("LU303", "prefix.unsorted_json_in_prefix"),
        Rule("LU304", "prefix.unordered_in_prefix"),
        Rule("LU305", "prefix.request_value_in_prefix"),
        Rule("LU306", "prefix.invalid_breakpoints"),
        Rule("LU307", "prefix.prefix_too_short", on_by_default=False),
    )
}

DEFAULT_CODES = frozenset(code for code, rule in RULES.items() if rule.on_by_default)
#: Where several rules fit one fault, the first of these names it.
PRECEDENCE = (
    "LU106",
    "LU111",
    "LU103",
    "LU102",
    "LU108",
    "LU101",
    "LU104",
    "LU105",
    "LU202",
    "LU201",
    "LU203",
    "LU205",
)
