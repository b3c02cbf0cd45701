"""Names what the split of the logged tokens shows."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from lint_usage.audit.pricing import Cost
from lint_usage.audit.traffic import Batch, Traffic, Volume, grouped
from lint_usage.audit.wording import percent
from lint_usage.report.text import counted


class Kind(Enum):
    WRITES_WITHOUT_READS = "writes-without-reads"
    READS_FELL_TO_ZERO = "reads-fell-to-zero"
    NO_CACHING = "no-caching"
    OUTPUT_COSTS_MOST = "output-costs-most"


class Symptom(NamedTuple):
    kind: Kind
    #: "" if it is about all the traffic, or about requests whose model is not logged.
    model: str
    message: str

    @property
    def is_lost_cache(self) -> bool:
        return self.kind in (Kind.WRITES_WITHOUT_READS, Kind.READS_FELL_TO_ZERO)


def symptoms(traffic: Traffic, cost: Cost | None) -> Iterator[Symptom]:
    requests, tokens = traffic.volume
    if tokens.prompt and tokens.prompt == tokens.uncached:
        message = f"No caching at all: no cache write and no cache read in {counted(requests, 'request')}."
        yield Symptom(Kind.NO_CACHING, "", message)
    # A cache belongs to one model, so another model's reads must not hide its loss.
    for model, batches in sorted(grouped(traffic.batches, lambda batch: batch.model).items()):
        yield from _lost_cache(model, batches)
    output = cost and cost.lines["output"].dollars
    if cost and cost.total and output and output > cost.total / 2:
        message = (
            f"Output is the larger cost: {cost.written(output)} of {cost.written(cost.total)} "
            f"({percent(output, cost.total)}). Caching cannot lower that part."
        )
        yield Symptom(Kind.OUTPUT_COSTS_MOST, "", message)


def _lost_cache(model: str, batches: list[Batch]) -> Iterator[Symptom]:
    on_model = f" on {model}" if model else ""
    requests, tokens = Volume.of(batches)
    if tokens.write and not tokens.read:
        message = (
            f"Writes with no reads{on_model}: {counted(requests, 'request')} wrote {counted(tokens.write, 'token')} "
            "to the cache and read none back, which costs more than not caching."
        )
        yield Symptom(Kind.WRITES_WITHOUT_READS, model, message)
    last_read = max((batch.period for batch in batches if batch.tokens.read), default="")
    if last_read:
        before = Volume.of([batch for batch in batches if "" < batch.period <= last_read]).tokens
        later = [batch for batch in batches if batch.period > last_read]
        requests, tokens = Volume.of(later)
        # One cold request is ordinary, and so is a run of misses where hits were always rare.
        if requests > 1 and tokens.prompt and requests * before.read >= before.prompt / 2:
            writes = f", and wrote {counted(tokens.write, 'token')}" if tokens.write else ""
            message = (
                f"Reads fell to zero{on_model} from {later[0].period}: the cache had served "
                f"{percent(before.read, before.prompt)} of the input. "
                f"The {requests:,} requests since read nothing{writes}."
            )
            yield Symptom(Kind.READS_FELL_TO_ZERO, model, message)
