"""Streams usage logs in JSON Lines, keeping only counts, model and time."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from lint_usage.audit import counts
from lint_usage.audit.counts import Tokens, Unusable
from lint_usage.providers.dialects import USAGE_PLACES, Dialect
from lint_usage.report.text import printable
from lint_usage.settings import UsageError

Record = dict[str, Any]

#: Where a line may hold the reply: transcripts, saved responses, batch results and Bedrock's stream.
_REPLY_AT = (("message",), ("response",), (), ("result", "message"), ("response", "body"), ("metadata",))
_USAGE_AT = ("usage", *sorted(USAGE_PLACES - {"usage"}))
_ID_AT = ("message_id", "id", "responseId", "response_id")
_MODEL_AT = ("model", "modelId", "model_id", "modelVersion", "model_version", "model_name")
_TIME_AT = ("timestamp", "created_at", "created", "createTime", "create_time", "time", "ts")

_YEAR_2000, _YEAR_2200 = 946_684_800, 7_258_118_400
_MAX_MODEL_NAME = 200
_MAX_NAMED_LINES = 1000


class Call(NamedTuple):
    """One line's account of a request."""

    id: str | None
    dialect: Dialect
    model: str
    #: Seconds since 1970.
    time: int | None
    tokens: Tokens


class BadLine(NamedTuple):
    path: str
    row: int
    cause: str


@dataclass
class Lines:
    """What became of the lines of all logs."""

    with_usage: int = 0
    without_usage: int = 0
    blank: int = 0
    unusable: int = 0
    #: The first of the unusable ones.
    named: list[BadLine] = field(default_factory=list)


def calls(path: str, lines: Lines) -> Iterator[Call]:
    reader = _Reader()
    for row, line in enumerate(_stream(path), 1):
        if line.isspace():
            lines.blank += 1
            continue
        try:
            call = reader.read(_parse(line))
        except Unusable as error:
            lines.unusable += 1
            if len(lines.named) < _MAX_NAMED_LINES:
                lines.named.append(BadLine(path, row, str(error)))
            continue
        if call:
            lines.with_usage += 1
            yield call
        else:
            lines.without_usage += 1


def _stream(path: str) -> Iterator[bytes]:
    try:
        with open(path, "rb") as stream:
            yield from stream
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def _parse(line: bytes) -> Record:
    try:
        record = json.loads(line)
    except ValueError, RecursionError:
        raise Unusable("not valid JSON") from None
    if not isinstance(record, dict):
        raise Unusable("not a JSON object")
    return record


class _Reader:
    """Reads the records of one file, some of which only make sense after an earlier one."""

    def __init__(self) -> None:
        self._open_stream: str | None = None
        self._open_session: str | None = None

    def read(self, record: Record) -> Call | None:
        reply, usage = _locate(record)
        model = printable((_text(_MODEL_AT, reply, record) or "")[:_MAX_MODEL_NAME])
        reading = counts.read(usage, model)
        if not reading:
            if usage is not record and any(usage.values()):
                raise Unusable("the usage is in no known dialect")
            return None
        identity, kind, session = _text(_ID_AT, reply), record.get("type"), _text(("session_id",), record)
        if kind == "message_start":
            self._open_stream = identity
        elif kind == "message_delta":
            identity = identity or self._open_stream
        elif kind == "assistant":
            self._open_session = session
        elif kind == "result" and session and session == self._open_session:
            raise Unusable("ambiguous: the total of an agent's run, whose messages are already counted")
        dialect, tokens = reading
        return Call(identity, dialect, model, _time(_first(_TIME_AT, record, reply)), tokens)


def _locate(record: Record) -> tuple[Record, Record]:
    """The reply and its usage. With no usage under a known key, the record may itself be one."""
    for keys in _REPLY_AT:
        reply: Any = record
        for key in keys:
            reply = reply.get(key) if isinstance(reply, dict) else None
        for place in _USAGE_AT if isinstance(reply, dict) else ():
            if isinstance(usage := reply.get(place), dict):
                return reply, usage
            if usage is not None and place == "usage":
                raise Unusable("the usage is not a JSON object")
    return record, record


def _first(keys: tuple[str, ...], *records: Record) -> object:
    for record in records:
        for key in keys:
            if value := record.get(key):
                return value
    return None


def _text(keys: tuple[str, ...], *records: Record) -> str | None:
    value = _first(keys, *records)
    return str(value) if isinstance(value, (str, int)) else None


def _time(value: object) -> int | None:
    """From ISO 8601 (UTC unless it says otherwise), or seconds or milliseconds since 1970."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        value = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if isinstance(value, (int, float)):
        for unit in (1, 1000):
            if _YEAR_2000 * unit <= value < _YEAR_2200 * unit:
                return int(value // unit)
    return None
