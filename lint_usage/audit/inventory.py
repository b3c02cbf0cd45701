"""What the analysis looked at, so that "nothing found" can be told from "nothing understood"."""

from dataclasses import dataclass

from lint_usage.check import Report
from lint_usage.finding import Finding, Span
from lint_usage.pipeline.results import Sighting

#: What can be known about a request's caching, from the most telling to the least.
CACHING = ("breakpoint", "automatic", "no breakpoint", "unknown")


@dataclass(frozen=True)
class Inventory:
    files: int
    requests: list[Sighting]
    streams: list[Sighting]
    understood: list[Sighting]
    not_understood: list[Sighting]
    skipped: list[Finding]

    @classmethod
    def of(cls, report: Report) -> Inventory:
        # A place is sighted once for each caller that reaches it, and some callers know more than others.
        best: dict[tuple[Span, str], Sighting] = {}
        for sighting in sorted(report.sightings, key=_vagueness):
            best.setdefault((sighting.span, sighting.kind), sighting)
        seen = [best[key] for key in sorted(best)]
        return cls(
            len(report.files),
            [one for one in seen if one.kind == "request"],
            [one for one in seen if one.kind == "stream"],
            [one for one in seen if one.kind == "read" and one.provider],
            [one for one in seen if one.kind == "read" and not one.provider],
            [finding for finding in report.findings if finding.code == "LU001"],
        )


def _vagueness(sighting: Sighting) -> tuple[bool, int, str]:
    return not sighting.provider, (*CACHING, "").index(sighting.caching), sighting.provider
