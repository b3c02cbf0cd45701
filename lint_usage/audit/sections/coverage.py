"""What was looked at, and what could not be."""

from collections import Counter
from collections.abc import Iterator

from lint_usage.audit.document import Block, Bullets, Heading, Paragraph, Table
from lint_usage.audit.inventory import CACHING, Inventory
from lint_usage.audit.wording import first_few, place
from lint_usage.finding import Span
from lint_usage.report.text import counted

_PLACES_SHOWN = 10


def section(seen: Inventory) -> Iterator[Block]:
    yield Heading("What was looked at")
    yield Paragraph(f"{counted(seen.files, 'file')}, of which {len(seen.skipped):,} could not be read.")
    if seen.skipped:
        yield Bullets([[f"`{place(finding.span)}` {finding.message}"] for finding in seen.skipped])
    yield from _requests(seen)
    yield from _reads(seen)


def _requests(seen: Inventory) -> Iterator[Block]:
    if not seen.requests:
        yield Paragraph("No request to a model was recognised.")
        return
    requests = Counter((one.provider, one.caching) for one in seen.requests)
    rows = [
        (provider, *(f"{requests[provider, caching]:,}" for caching in CACHING))
        for provider in sorted({one.provider for one in seen.requests})
    ]
    yield Table(("Requests to", "Breakpoint", "Automatic caching", "No breakpoint", "Cannot tell"), rows)


def _reads(seen: Inventory) -> Iterator[Block]:
    streams, reads = (Counter(one.provider for one in group) for group in (seen.streams, seen.understood))
    if rows := [(name, f"{streams[name]:,}", f"{reads[name]:,}") for name in sorted(streams | reads)]:
        yield Table(("Usage from", "Stream handlers", "Reads understood"), rows)
    else:
        yield Paragraph("No stream handler or read of a provider's usage was recognised.")
    if seen.not_understood:
        by_file: dict[str, list[Span]] = {}
        for one in seen.not_understood:
            by_file.setdefault(one.span.path, []).append(one.span)
        places = [
            f"`{place(spans[0])}`" + (f" ({len(spans):,} in this file)" if len(spans) > 1 else "")
            for spans in sorted(by_file.values(), key=len, reverse=True)
        ]
        yield Paragraph(
            f"Not understood: {counted(len(seen.not_understood), 'usage read')}, where the provider cannot be told. "
            "A fault there would be missed, or have low confidence. The JSON report lists them all."
        )
        yield Bullets([[line] for line in first_few(places, _PLACES_SHOWN)])
