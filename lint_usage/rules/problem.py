"""What a rule returns: a finding that still points into syntax trees."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from lint_usage.analysis.attribution import Attribution
from lint_usage.analysis.counts import Source
from lint_usage.finding import Confidence, Miscount
from lint_usage.source.parsing import Site

_LONGEST_QUOTE = 48


@dataclass(frozen=True)
class Problem:
    site: Site
    #: None if the value is harmless here, which overrules weaker evidence from elsewhere.
    confidence: Confidence | None
    message: str
    help: str
    related: tuple[tuple[Site, str], ...] = ()
    note: str = ""
    miscount: Miscount | None = None
    latent: bool = False
    #: Problems of one root with the same key are one fault, whichever rules they come from.
    fault: Hashable = None
    #: The usage that it is about. A caller that knows more about it has the last word.
    source: Source | None = None
    attribution: Attribution | None = None
    #: For a changing value, where it is made, and the strength of the evidence for where it lands.
    origin: Site | None = None
    evidence: int = 0
    #: The fact behind it, from which a fix is built.
    fact: object = None


def quote(site: Site) -> str:
    """The user's own code, on one line."""
    code = " ".join(site.code.split())
    return f"`{code}`" if len(code) <= _LONGEST_QUOTE else f"`{code[: _LONGEST_QUOTE - 3]}...`"


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last
