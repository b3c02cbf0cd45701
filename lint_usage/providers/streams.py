"""How each provider streams usage, as the events that a handler is run against."""

from typing import NamedTuple


class Event(NamedTuple):
    name: str
    #: Its `type` string, and the end of its class name. An event with neither stands for all the other types.
    type: str = ""
    class_suffix: str = ""
    #: Members that it certainly has, and certainly lacks.
    has: frozenset[str] = frozenset()
    lacks: frozenset[str] = frozenset()
    #: 1 for the event that first carries usage, 2 for one that carries it again.
    order: int = 0


class Protocol(NamedTuple):
    dialect: str
    events: tuple[Event, ...]
    #: The member of an event that leads to usage.
    carrier: tuple[str, ...]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


START = Event("start", "message_start", "MessageStartEvent", _names("message"), _names("usage delta"), order=1)
DELTA = Event("delta", "message_delta", "MessageDeltaEvent", _names("usage delta"), _names("message"), order=2)
OTHER = Event("other", lacks=_names("usage message"))
#: Another event, where it may come from the SDK's `stream()` helper, whose `message_stop` has the merged message.
OTHER_FROM_HELPER = OTHER._replace(lacks=_names("usage"))
_CONVERSE_KEYS = _names("messageStart contentBlockStart contentBlockDelta contentBlockStop messageStop metadata")

PROTOCOLS = {
    "anthropic": Protocol("anthropic", (START, DELTA, OTHER), ("usage", "message")),
    "chat": Protocol(
        "openai-chat",
        (
            Event("finish", has=_names("choices finish_reason"), lacks=_names("usage")),
            Event("usage", has=_names("usage"), lacks=_names("choices"), order=1),
        ),
        ("usage",),
    ),
    "converse": Protocol(
        "bedrock",
        (
            Event("stop", has=_names("messageStop"), lacks=_CONVERSE_KEYS - {"messageStop"}),
            Event("usage", has=_names("metadata"), lacks=_CONVERSE_KEYS - {"metadata"}, order=1),
        ),
        ("metadata",),
    ),
    "gemini": Protocol(
        "gemini",
        (Event("first", lacks=_names("finish_reason finishReason"), order=1), Event("later", order=2)),
        ("usage_metadata", "usageMetadata"),
    ),
}

#: Hosts of the chat protocol that send usage unasked, in a chunk that still has a choice.
UNASKED_USAGE_HOSTS = ("openrouter", "deepseek", "mistral", "groq", "cerebras", "perplexity", "moonshot", "zhipu")
#: The steps from a reply to its events, as in `reply["stream"]` and `raw.parse()`.
STREAM_MEMBERS = _names("stream parse iter_lines aiter_lines () __aiter__ __iter__ __enter__ __aenter__")

ANTHROPIC_EVENT_TYPES = _names(
    "message_start message_delta message_stop content_block_start content_block_delta content_block_stop"
)
ANTHROPIC_EVENT_SUFFIXES = ("StartEvent", "DeltaEvent", "StopEvent", "TextEvent", "InputJsonEvent")
