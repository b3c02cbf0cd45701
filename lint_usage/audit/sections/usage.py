"""The logged traffic: its split, its cost, and what became of each line."""

from collections.abc import Iterator, Mapping

from lint_usage.audit.assessment import Audit
from lint_usage.audit.document import Block, Bullets, Chart, Heading, Paragraph, Table
from lint_usage.audit.pricing import RATE_NAMES, Cost
from lint_usage.audit.traffic import Traffic, Volume
from lint_usage.audit.wording import first_few, percent
from lint_usage.report.text import counted

_SERIES = ("Uncached", "Cache write", "Cache read", "Output")
_NOT_LOGGED = "not logged"
_LINES_SHOWN = 50
_BARS_SHOWN = 16


def chart(audit: Audit) -> Iterator[Block]:
    if not audit.traffic or not audit.traffic.volume.tokens.total:
        return
    periods = audit.traffic.by_period
    if len(periods) > 1:
        recent = f", the last {_BARS_SHOWN}" if len(periods) > _BARS_SHOWN else ""
        title, volumes = f"Tokens by {audit.traffic.unit} (UTC){recent}", list(periods.items())[-_BARS_SHOWN:]
    else:
        title, volumes = "Tokens by model", list(audit.traffic.by_model.items())[:_BARS_SHOWN]
    yield Chart(title, _SERIES, [(name or _NOT_LOGGED, list(one.tokens.split.values())) for name, one in volumes])


def section(audit: Audit) -> Iterator[Block]:
    if not (traffic := audit.traffic):
        return
    yield Heading("Logged traffic")
    yield from _lines(traffic)
    if tokens := traffic.volume.tokens.total:
        split = zip(_SERIES, traffic.volume.tokens.split.values(), strict=True)
        rows = [(name, f"{number:,}", percent(number, tokens)) for name, number in split]
        yield Table(("Kind", "Tokens", "Share"), [*rows, ("Total", f"{tokens:,}", "100%")])
    if audit.symptoms:
        yield Bullets([[symptom.message] for symptom in audit.symptoms])
    if audit.cost:
        yield from _cost(audit.cost)
    yield from _breakdown("model", traffic.by_model)
    yield from _breakdown(f"{traffic.unit} (UTC)", traffic.by_period)


def _lines(traffic: Traffic) -> Iterator[Block]:
    lines = traffic.lines
    yield Paragraph(
        f"{counted(traffic.volume.requests, 'request')} from {', '.join(f'`{path}`' for path in traffic.paths)}. "
        f"Lines passed over: {traffic.repeats:,} repeating a message id, {lines.without_usage:,} without usage, "
        f"{lines.blank:,} blank, {lines.unusable:,} broken or ambiguous."
    )
    if lines.named:
        named = [f"`{line.path}:{line.row}` {line.cause}" for line in lines.named]
        yield Bullets([[line] for line in first_few(named, _LINES_SHOWN, lines.unusable)])


def _cost(cost: Cost) -> Iterator[Block]:
    def amount(number: float | None, otherwise: str = "unknown") -> str:
        return otherwise if number is None else cost.written(number)

    rows = [
        (RATE_NAMES[name].capitalize(), f"{line.tokens:,}", amount(line.dollars, "no rate"))
        for name, line in cost.lines.items()
        if line.tokens
    ]
    rows.append(("Total", f"{sum(line.tokens for line in cost.lines.values()):,}", amount(cost.total)))
    rows.append(("A dashboard of input and output only", "", amount(cost.dashboard)))
    yield Heading("Cost at your rates", 3)
    yield Table(("Kind", "Tokens", "Cost"), rows)
    for name, models in cost.missing.items():
        named = ", ".join(first_few([model or "requests with no model" for model in models], 5))
        yield Paragraph(
            f"No `{name}` rate was given for {named}. "
            "Add it to `--rates`, or to the model's `rates` entry if it has one."
        )


def _breakdown(by: str, volumes: Mapping[str, Volume]) -> Iterator[Block]:
    if any(volumes):
        rows = [
            (name or _NOT_LOGGED, *(f"{number:,}" for number in (requests, *tokens.split.values())))
            for name, (requests, tokens) in volumes.items()
        ]
        yield Heading(f"By {by}", 3)
        yield Table((by.split()[0].capitalize(), "Requests", *_SERIES), rows)
