"""The calls that send a request, and where each takes its tools, system prompt and messages."""

from enum import Enum
from typing import NamedTuple

from lint_usage.patterns import lazy_pattern


class Caching(Enum):
    MARKED = "only at breakpoints"
    AUTOMATIC = "on its own"
    ALWAYS = "always"
    UNKNOWN = "depending on the model"


class Api(NamedTuple):
    label: str
    #: The ends of the dotted names that it is called by, in lower case.
    calls: tuple[str, ...]
    dialect: str | None
    caching: Caching
    system: tuple[str, ...] = ()
    messages: tuple[str, ...] = ("messages",)
    tools: tuple[str, ...] = ("tools",)
    #: How its replies stream: a key of `streams.PROTOCOLS`.
    protocol: str | None = None
    #: Parts of the URL, for a request sent by a plain HTTP client.
    urls: tuple[str, ...] = ()


ANTHROPIC = Api(
    "Anthropic",
    ("messages.create", "messages.stream", "messages.parse"),
    "anthropic", Caching.MARKED, system=("system",), protocol="anthropic", urls=("api.anthropic.com", "/v1/messages"),
)  # fmt: skip
CHAT = Api(
    "OpenAI Chat Completions", ("chat.completions.create", "chat.completions.parse"),
    "openai-chat", Caching.AUTOMATIC, tools=("tools", "functions"), protocol="chat", urls=("/chat/completions",),
)  # fmt: skip
#: Its events are not chunks, and it merges their usage itself.
CHAT_HELPER = CHAT._replace(calls=("chat.completions.stream",), protocol=None, urls=())
COMPACTION = Api("OpenAI compaction", ("responses.compact",), "openai-responses", Caching.AUTOMATIC, messages=())
INVOKE_MODEL = Api(
    "Bedrock InvokeModel", ("invoke_model", "invoke_model_with_response_stream"), None, Caching.MARKED, ("system",)
)
#: A request body that names no provider.
UNNAMED = Api("a model", (), None, Caching.UNKNOWN, system=("system",))

APIS = (
    ANTHROPIC,
    ANTHROPIC._replace(calls=("messages.tool_runner",), protocol=None, urls=()),
    Api("Anthropic batches", ("batches.results",), "anthropic", Caching.MARKED, messages=()),
    Api(
        "the Claude Agent SDK", ("claudeagentoptions", "claudecodeoptions"), None, Caching.ALWAYS,
        system=("system_prompt", "append_system_prompt"), messages=(), tools=(),
    ),
    Api(
        "Bedrock Converse", ("converse", "converse_stream"), "bedrock", Caching.MARKED,
        system=("system",), tools=("toolConfig",), protocol="converse",
    ),
    INVOKE_MODEL,
    CHAT,
    CHAT_HELPER,
    Api(
        "OpenAI Responses", ("responses.create", "responses.parse", "responses.stream", "responses.retrieve"),
        "openai-responses", Caching.AUTOMATIC, system=("instructions",), messages=("input",), urls=("/v1/responses",),
    ),
    COMPACTION,
    Api(
        "Gemini", ("generate_content", "generate_content_async"), "gemini", Caching.AUTOMATIC,
        system=("system_instruction", "systemInstruction"), messages=("contents",), protocol="gemini",
        urls=(":generateContent",),
    ),
    Api(
        "Gemini", ("generate_content_stream", "send_message_stream"), "gemini", Caching.AUTOMATIC,
        system=("system_instruction", "systemInstruction"), messages=("contents",), protocol="gemini",
        urls=(":streamGenerateContent",),
    ),
    Api("LiteLLM", ("litellm.completion", "litellm.acompletion"), "litellm", Caching.UNKNOWN, protocol="chat"),
    Api(
        "LiteLLM", ("litellm.responses", "litellm.aresponses"), "openai-responses", Caching.UNKNOWN,
        system=("instructions",), messages=("input",),
    ),
)  # fmt: skip

#: Steps in a dotted name that change how a reply is wrapped, but not what is asked.
WRAPPING_STEPS = frozenset({"with_raw_response", "with_streaming_response", "with_options", "beta", "aio", "()"})
#: `threads.messages.create` is OpenAI's Assistants API, and `count_tokens` gives the whole prompt.
NOT_REQUESTS = frozenset({"threads", "count_tokens"})
#: `agents.messages.create` speaks to a server of stateful agents, which answers in a format of its own.
_AGENT_SERVER = ("agents", "messages")
#: A request names one of these. `messages.create(body=..., to=...)` sends a text message.
REQUEST_KEYS = frozenset({"model", "modelId", "messages", "max_tokens", "contents", "input", "system_prompt", "config"})
#: Where a request to Gemini sets how much the model may think.
THINKING_BUDGETS = (
    ("config", "thinking_config", "thinking_budget"),
    ("generationConfig", "thinkingConfig", "thinkingBudget"),
)
#: Gemini began to think with 2.5, apart from an experiment that says so in its name.
MODEL_WITHOUT_THINKING = lazy_pattern(r"gemini-(?:1\.[05]|2\.0-flash)(?!.*thinking)")
#: What an object is called that sends requests for the rest of an application.
ADAPTER = lazy_pattern(r"(?i)provider|client|llm|model|backend|gateway|router|adapter|claude|(?:^|_)ai(?:$|_)")
BODY_KEYS = frozenset({"messages", "contents"})
HTTP_CALLS = frozenset({"post", "request", "stream", "Request", "build_request", "connect_sse", "aconnect_sse"})

_BY_CALL = {tuple(call.split(".")): api for api in APIS for call in api.calls}
LAST_STEPS = frozenset(steps[-1] for steps in _BY_CALL)


def api_called(steps: list[str]) -> Api | None:
    """The API that a dotted name such as `self.client.beta.messages.create` calls."""
    if not NOT_REQUESTS.isdisjoint(steps):
        return None
    plain = tuple(step.lower().removeprefix("async") for step in steps if step not in WRAPPING_STEPS)
    if plain[-3:-1] == _AGENT_SERVER:
        return None
    return next((_BY_CALL[plain[-length:]] for length in (3, 2, 1) if plain[-length:] in _BY_CALL), None)
