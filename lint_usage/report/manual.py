"""The rules' pages, for `lint-usage rule`, SARIF help and `docs/rules.md`."""

import re

from lint_usage.rules import RULES, Rule

_PREFACE = """\
# Rules

<!-- Generated from the rules' docstrings by `lint-usage rule --all > docs/rules.md`. -->

`lint-usage rule CODE` prints one of these pages. Each finding has a confidence: `check` shows high and medium ones,
and `--min-confidence low` adds the rest. A finding is low when the provider cannot be told, or the harm is small or
only possible. An input count is *inclusive* if it holds the cached tokens, and *exclusive* if not: see
[what each provider's counts hold](providers.md). A *breakpoint* is a `cache_control` or `cachePoint` marker.

| Code | Name | Finds |
|---|---|---|
"""


def _summary(rule: Rule) -> str:
    return rule.summary + ("" if rule.on_by_default else " Off by default.")


def listing() -> str:
    width = max(len(rule.name) for rule in RULES.values())
    return "".join(f"{rule.code}  {rule.name:<{width}}  {_summary(rule)}\n" for rule in RULES.values())


def page(rule: Rule) -> str:
    return f"# {rule.code} {rule.name}\n\n{_summary(rule)}{rule.page.removeprefix(rule.summary)}\n"


def section(rule: Rule, heading: str) -> str:
    return rule.page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0].strip()


def reference() -> str:
    rows = (
        f"| [{rule.code}](#{rule.code.lower()}-{rule.name}) | {rule.name} | {_summary(rule)} |\n"
        for rule in RULES.values()
    )
    pages = ("\n#" + re.sub(r"(?m)^## ", "### ", page(rule)) for rule in RULES.values())
    return "".join((_PREFACE, *rows, *pages))
