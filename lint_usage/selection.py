"""Which rules a list of codes, prefixes and names means."""

from collections.abc import Iterable, Sequence

from lint_usage.rules import RULES
from lint_usage.settings import UsageError

CODES_BY_NAME = {rule.name: code for code, rule in RULES.items()}


def nearest(word: str, known: Iterable[str]) -> str | None:
    from difflib import SequenceMatcher

    def likeness(other: str) -> tuple[float, int]:
        matcher = SequenceMatcher(None, word.lower(), other.lower())
        return matcher.ratio(), matcher.find_longest_match().size

    best = max(known, key=likeness)
    return best if likeness(best)[0] >= 0.5 else None


def unknown(kind: str, word: str, known: Iterable[str]) -> UsageError:
    choices = sorted(known)
    guess = nearest(word, choices)
    hint = f"did you mean `{guess}`?" if guess else f"choose from {', '.join(choices)}"
    return UsageError(f"unknown {kind} `{word}`; {hint}")


def matching(selector: str) -> frozenset[str]:
    """Empty if the selector is not known."""
    prefix = "LU" if selector == "ALL" else CODES_BY_NAME.get(selector, selector)
    return frozenset(code for code in RULES if code.startswith(prefix) and prefix.startswith("LU"))


def expand(selector: str) -> frozenset[str]:
    if codes := matching(selector):
        return codes
    raise unknown(
        "rule", selector, [*RULES, *CODES_BY_NAME] if "-" in selector or len(selector) > 7 else ["ALL", *RULES]
    )


def choose(
    codes: frozenset[str], select: Sequence[str] | None, extend: Sequence[str], ignore: Sequence[str]
) -> frozenset[str]:
    """Apply one source's choices to the codes chosen so far. The longer prefix wins, and `ignore` wins a tie."""
    # A narrow selection must not make a run that could not read a file look clean.
    chosen = codes if select is None else frozenset({"LU001"})
    steps = [*((one, False) for one in (*(select or ()), *extend)), *((one, True) for one in ignore)]
    for selector, is_ignored in sorted(steps, key=lambda step: (_length(step[0]), step[1])):
        chosen = chosen - expand(selector) if is_ignored else chosen | expand(selector)
    return chosen


def _length(selector: str) -> int:
    return 0 if selector == "ALL" else len(CODES_BY_NAME.get(selector, selector))
