"""The first screen: what is wrong, by how much, and where to start."""

from collections import Counter
from collections.abc import Iterator

from lint_usage.audit.assessment import Assessed, Audit, Consequence
from lint_usage.audit.document import Block, Bullets, Heading, Paragraph
from lint_usage.audit.inventory import Inventory
from lint_usage.audit.sections.findings import impact_text
from lint_usage.audit.traffic import Traffic
from lint_usage.audit.wording import first_few, place
from lint_usage.report.text import counted

_EFFECTS = {
    Consequence.UNDERCOUNT: ("undercount", "undercounts"),
    Consequence.DOUBLE_COUNT: ("double count", "double counts"),
    Consequence.LOST_CACHE: ("lost cache", "lost caches"),
    Consequence.CRASH: ("possible crash", "possible crashes"),
}
_FIRST_STEPS = 4
_SYMPTOMS_SHOWN = 3


def section(audit: Audit) -> Iterator[Block]:
    yield Paragraph(headline(audit), is_headline=True)
    yield Bullets([[sentence] for sentence in summary(audit)])
    # With few findings, the list below is itself the place to start.
    if len(audit.findings) > _FIRST_STEPS and (steps := _first_steps(audit.findings)):
        yield Heading("Start here")
        yield Bullets(
            [[f"`{place(one.finding.span)}` {one.finding.code} {one.finding.message}", f"Fix: {one.finding.help}"]
             for one in steps]
        )  # fmt: skip
        yield Paragraph(f"`lint-usage rule {steps[0].finding.code}` explains a rule, with an example of its fix.")


def headline(audit: Audit) -> str:
    confident = [one for one in audit.findings if one.is_confident]
    if today := Counter(one.consequence for one in confident if not one.latent):
        effects = ", ".join(counted(number, *_EFFECTS[kind]) for kind, number in today.items())
        return f"{counted(today.total(), 'problem')} today: {effects}."
    if confident:
        return f"Nothing found that is wrong today, but {counted(len(confident), 'problem')} once caching is turned on."
    if audit.findings:
        return f"Nothing certain, but {counted(len(audit.findings), 'low-confidence finding')} to look at."
    if audit.hidden:
        return f"Nothing at this confidence, but --min-confidence hides {counted(audit.hidden, 'finding')}."
    seen = audit.inventory
    if not (seen.requests or seen.streams or seen.understood):
        return "Nothing understood: no provider's request, stream or usage was recognised. This is not a clean result."
    if seen.skipped or seen.not_understood:
        return "Nothing found in the code that was understood, but that is not all of it."
    if not seen.understood:
        return "Nothing found, but no code that reads token counts was recognised."
    return "Nothing found in the code."


def summary(audit: Audit) -> Iterator[str]:
    if audit.traffic:
        yield from _traffic(audit, audit.traffic)
    confident = [one for one in audit.findings if one.is_confident]
    waiting = sum(one.latent for one in confident)
    if 0 < waiting < len(confident):
        yield f"{counted(waiting, 'more problem')} will show once caching is turned on."
    if 0 < len(confident) < len(audit.findings):
        yield f"Also listed: {counted(len(audit.findings) - len(confident), 'low-confidence finding')}."
    yield _coverage(audit.inventory)
    if not audit.traffic and any(one.finding.miscount for one in confident):
        yield "To measure the errors on your own traffic, add `--usage-log FILE`."


def _traffic(audit: Audit, traffic: Traffic) -> Iterator[str]:
    requests, tokens = traffic.volume
    if not requests:
        yield "The logs hold no usage that could be read, so nothing was measured."
    elif audit.cost and audit.cost.total is not None and audit.cost.dashboard is not None:
        yield (
            f"At your rates, the {counted(requests, 'logged request')} cost {audit.cost.written(audit.cost.total)}. "
            f"A dashboard that reads only input and output would show {audit.cost.written(audit.cost.dashboard)}."
        )
    else:
        advice = "Some rates are missing, so there is no total cost." if audit.cost else "Add `--rates` to price them."
        yield f"The logs hold {counted(tokens.total, 'token')} in {counted(requests, 'request')}. {advice}"
    worst = max((one for one in audit.findings if one.is_confident), key=lambda one: one.gap, default=None)
    if worst and worst.impact and worst.gap:
        yield f"`{place(worst.finding.span)}` {impact_text(worst.impact)}."
    yield from first_few([symptom.message for symptom in audit.symptoms], _SYMPTOMS_SHOWN)
    if any(symptom.is_lost_cache for symptom in audit.symptoms):
        yield _cause_of_lost_cache(audit)
    if traffic.lines.unusable:
        yield f"Left out of these figures: {counted(traffic.lines.unusable, 'broken or ambiguous log line')}."


def _cause_of_lost_cache(audit: Audit) -> str:
    if causes := [f"`{place(finding.span)}` ({finding.code} {finding.message})" for finding in audit.prefix_findings]:
        return f"For a likely cause of the lost reads, see {', '.join(first_few(causes, 3))}."
    return (
        "No finding explains the lost reads. The prefix may change outside this code, "
        "or requests may be further apart than the cache lasts."
    )


def _coverage(seen: Inventory) -> str:
    reads = len(seen.understood) + len(seen.not_understood)
    unknown = f" ({len(seen.not_understood):,} not understood)" if seen.not_understood else ""
    skipped = f" {counted(len(seen.skipped), 'file')} could not be read." if seen.skipped else ""
    return (
        f"Looked at {counted(seen.files, 'file')}: {counted(len(seen.requests), 'request')}, "
        f"{counted(len(seen.streams), 'stream handler')} and {counted(reads, 'usage read')}{unknown}.{skipped}"
    )


def _first_steps(findings: list[Assessed]) -> list[Assessed]:
    """The most pressing ones, and the first of each other consequence that the headline names."""
    confident = (one for one in findings if one.is_confident)
    ranked = sorted(confident, key=lambda one: (one.latent, -one.gap, -one.finding.confidence))
    steps = ranked[:_FIRST_STEPS]
    for one in ranked:
        if not one.latent and all(step.consequence is not one.consequence for step in steps):
            steps.append(one)
    return steps
