"""What the streaming rules share."""

import os

from lint_usage.analysis.counts import Stream
from lint_usage.finding import Confidence
from lint_usage.providers.dialects import DIALECTS, Role
from lint_usage.providers.streams import UNASKED_USAGE_HOSTS
from lint_usage.source.parsing import Site

#: The counts that a later event may lack.
OPTIONAL = (Role.INPUT, Role.READ, Role.WRITE)
#: The one merge that is right on every back end.
RIGHT_MERGE = (
    "begin with the first event's counts, overwrite each one that a later event gives as not None, and never add"
)


def stream_trace(stream: Stream) -> tuple[tuple[Site, str], ...]:
    site = stream.origin.site if stream.origin and stream.origin.site else stream.site
    return ((site, f"events from {DIALECTS[stream.protocol.dialect].label}"),)


def sends_usage_unasked(site: Site) -> bool:
    """Whether the code here may be talking to a host that does not stream usage the way OpenAI does."""
    file = site.piece.file
    text = f"{os.path.basename(file.path)} {file.text}".lower()
    return any(host in text for host in UNASKED_USAGE_HOSTS)


def stream_confidence(stream: Stream) -> Confidence:
    """Anthropic's event types are its own. The other shapes are shared by servers that stream in other ways."""
    return Confidence.HIGH if stream.certain or stream.tests else Confidence.MEDIUM
