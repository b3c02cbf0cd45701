"""Puts the findings beside the logged traffic: what each one does, whether it does so today, and by how much."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from lint_usage.audit import pricing
from lint_usage.audit.inventory import Inventory
from lint_usage.audit.symptoms import Symptom, symptoms
from lint_usage.audit.traffic import Traffic
from lint_usage.check import Report
from lint_usage.finding import Confidence, Finding
from lint_usage.source.file import SourceFile


class Consequence(Enum):
    UNDERCOUNT = "undercount"
    DOUBLE_COUNT = "double-count"
    LOST_CACHE = "lost-cache"
    CRASH = "crash"


class Impact(NamedTuple):
    """A finding's own formula over the logged traffic of its provider."""

    reported: int
    actual: int


class Assessed(NamedTuple):
    finding: Finding
    consequence: Consequence
    #: Right today, and wrong from the day that caching is turned on.
    latent: bool
    impact: Impact | None

    @property
    def is_confident(self) -> bool:
        return self.finding.confidence > Confidence.LOW

    @property
    def gap(self) -> int:
        return abs(self.impact.actual - self.impact.reported) if self.impact else 0


@dataclass(frozen=True)
class Audit:
    #: Those that are wrong today first, then by consequence, confidence and size.
    findings: list[Assessed]
    #: How many more `--min-confidence` hides.
    hidden: int
    inventory: Inventory
    traffic: Traffic | None
    cost: pricing.Cost | None
    symptoms: list[Symptom]
    sources: Mapping[str, SourceFile]

    @property
    def prefix_findings(self) -> list[Finding]:
        """The possible causes of a cache that is written and not read."""
        return [one.finding for one in self.findings if one.consequence is Consequence.LOST_CACHE]


def assess(report: Report, traffic: Traffic | None, rates: pricing.Rates) -> Audit:
    findings = [_assessed(finding, traffic) for finding in report.findings if not finding.code.startswith("LU0")]
    order = list(Consequence)
    findings.sort(key=lambda one: (one.latent, order.index(one.consequence), -one.finding.confidence, -one.gap))
    cost = pricing.cost(traffic.batches, rates) if traffic and traffic.batches and rates else None
    shown = list(symptoms(traffic, cost)) if traffic else []
    return Audit(findings, report.hidden, Inventory.of(report), traffic, cost, shown, report.sources)


def _assessed(finding: Finding, traffic: Traffic | None) -> Assessed:
    impact = None
    if finding.miscount and traffic:
        requests, tokens = traffic.of_vendor(finding.miscount.vendor)
        impact = Impact(*finding.miscount.over(tokens.kinds)) if requests else None
    # The code may show no breakpoint, yet the log that something sets one.
    is_disproved = impact is not None and impact.reported != impact.actual
    return Assessed(finding, _consequence(finding), finding.latent and not is_disproved, impact)


def _consequence(finding: Finding) -> Consequence:
    if finding.code in ("LU107", "LU110", "LU306") or (finding.code == "LU106" and finding.message.endswith("raises")):
        return Consequence.CRASH
    if finding.code.startswith("LU3"):
        return Consequence.LOST_CACHE
    # A cost with no formula is one that charges cache reads in full.
    is_overpriced = finding.code == "LU104" and (not finding.miscount or max(finding.miscount.reported.values()) > 1)
    return Consequence.DOUBLE_COUNT if is_overpriced or finding.code in ("LU103", "LU202") else Consequence.UNDERCOUNT
