"""Adds up the logged calls by dialect, model and period, counting each message once."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from lint_usage.audit import logs
from lint_usage.audit.counts import Tokens, vendor_of
from lint_usage.providers.dialects import DIALECTS, Dialect

_HOUR, _DAY = 3600, 86_400
#: The unit for logs that span up to so many seconds, and how its periods are written.
_PERIODS = (
    (_HOUR, "minute", "%Y-%m-%d %H:%M"),
    (_DAY - 1, "hour", "%Y-%m-%d %H:00"),
    (62 * _DAY, "day", "%Y-%m-%d"),
    (float("inf"), "month", "%Y-%m"),
)

# A message's lines each give the counts so far, and a late one may lack the prompt. So of the prompt and of the
# output, the fullest account is kept.
_NO_LESS_PROMPT = "excluded.uncached + excluded.read + excluded.write >= uncached + read + write"
_NO_LESS_OUTPUT = "excluded.visible + excluded.thinking >= visible + thinking"
_KEEP_FULLEST = ", ".join(
    f"{column} = CASE WHEN {_NO_LESS_OUTPUT if column in ('visible', 'thinking') else _NO_LESS_PROMPT} "
    f"THEN excluded.{column} ELSE {column} END"
    for column in Tokens._fields
)
_CREATE = f"CREATE TABLE calls (id BLOB UNIQUE, dialect, model, time, {', '.join(Tokens._fields)})"
_INSERT = f"""
    INSERT INTO calls VALUES (?, ?, ?, ?{", ?" * len(Tokens._fields)})
    ON CONFLICT (id) DO UPDATE SET {_KEEP_FULLEST},
        model = coalesce(nullif(model, ''), excluded.model), time = coalesce(time, excluded.time)
"""
_SUM = f"""
    SELECT dialect, model, coalesce(strftime(?, time, 'unixepoch'), '') AS period, count(*),
        {", ".join(f"sum({column})" for column in Tokens._fields)}
    FROM calls GROUP BY period, model, dialect ORDER BY period, model, dialect
"""


class Batch(NamedTuple):
    """The requests to one model in one period. Either is "" where the log does not say."""

    dialect: Dialect
    model: str
    period: str
    requests: int
    tokens: Tokens

    @property
    def vendor(self) -> str:
        return vendor_of(self.dialect, self.model)


class Volume(NamedTuple):
    requests: int
    tokens: Tokens

    @classmethod
    def of(cls, batches: Sequence[Batch]) -> Volume:
        return cls(sum(batch.requests for batch in batches), Tokens.sum(batch.tokens for batch in batches))


@dataclass(frozen=True)
class Traffic:
    paths: Sequence[str]
    lines: logs.Lines
    batches: list[Batch]
    #: What one period is: "minute", "hour", "day" or "month".
    unit: str

    @property
    def volume(self) -> Volume:
        return Volume.of(self.batches)

    @property
    def repeats(self) -> int:
        return self.lines.with_usage - self.volume.requests

    @property
    def by_model(self) -> dict[str, Volume]:
        volumes = volumes_by(self.batches, lambda batch: batch.model)
        return dict(sorted(volumes.items(), key=lambda item: -item[1].tokens.total))

    @property
    def by_period(self) -> dict[str, Volume]:
        return volumes_by(self.batches, lambda batch: batch.period)

    def of_vendor(self, vendor: str) -> Volume:
        """The traffic that code for this vendor sees. Code on a framework ("any") may see all of it."""
        return Volume.of([batch for batch in self.batches if vendor in ("any", batch.vendor)])


def grouped(batches: Iterable[Batch], key: Callable[[Batch], str]) -> dict[str, list[Batch]]:
    groups: dict[str, list[Batch]] = {}
    for batch in batches:
        groups.setdefault(key(batch), []).append(batch)
    return groups


def volumes_by(batches: Iterable[Batch], key: Callable[[Batch], str]) -> dict[str, Volume]:
    return {name: Volume.of(group) for name, group in grouped(batches, key).items()}


def load(paths: Sequence[str]) -> Traffic:
    lines = logs.Lines()
    rows = (
        (call.id and call.id.encode(errors="surrogatepass"), call.dialect.name, call.model, call.time, *call.tokens)
        for path in paths
        for call in logs.calls(path, lines)
    )
    # Any line may repeat any earlier id. A nameless database spills to a temporary file, so memory stays flat.
    with closing(sqlite3.connect("")) as database:
        database.execute(_CREATE)
        database.executemany(_INSERT, rows)
        (seconds,) = database.execute("SELECT coalesce(max(time) - min(time), 0) FROM calls").fetchone()
        unit, pattern = next((unit, pattern) for longest, unit, pattern in _PERIODS if seconds <= longest)
        batches = [
            Batch(DIALECTS[dialect], model, period, requests, Tokens(*tokens))
            for dialect, model, period, requests, *tokens in database.execute(_SUM, [pattern])
        ]
    return Traffic(paths, lines, batches, unit)
