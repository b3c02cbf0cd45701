"""What each provider's usage fields hold.

Token kinds: U uncached input, R cache read, W cache write, O visible output, T thinking.
"""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import Any, NamedTuple

from lint_usage.patterns import lazy_pattern

KIND_NAMES = {"U": "uncached input", "R": "cache reads", "W": "cache writes", "O": "output", "T": "thinking"}


class Role(Enum):
    """What a field is for, whichever dialect it is in."""

    INPUT = "input"
    OUTPUT = "output"
    READ = "cache read"
    WRITE = "cache write"
    THINKING = "thinking"
    TOTAL = "total"
    UNCACHED = "uncached"
    OTHER = "other"

    # An enum's own hash is worked out in Python.
    __hash__ = object.__hash__


class Field(NamedTuple):
    role: Role
    kinds: str
    #: The SDK's type allows None.
    optional: bool
    #: None is ordinary, so that arithmetic needs a guard.
    often_none: bool


class Dialect:
    """One way of spelling usage.

    Each role lists its field paths, the main one first. A path ends in `?` if it can be None, and in `??` if it often
    is. `=KINDS` overrides what the role normally holds.
    """

    def __init__(
        self,
        name: str,
        label: str,
        *,
        vendor: str,
        input_holds: str,
        output_holds: str = "OT",
        modules: tuple[str, ...] = (),
        types: tuple[str, ...] = (),
        found_at: tuple[str, ...] = ("usage",),
        words: tuple[str, ...] = (),
        by_names: bool = True,
        is_dict: bool = False,
        is_text: bool = False,
        variant_of: str | None = None,
        **paths: str,
    ) -> None:
        self.name, self.label, self.vendor = name, label, vendor
        self.input_holds, self.output_holds = input_holds, output_holds
        #: Importing one of these points to this dialect, and `types` narrows that to names that start so.
        self.modules, self.types = modules, types
        #: The attribute or key under which a reply holds its usage.
        self.found_at = found_at
        #: Words in a name that point to this dialect.
        self.words = words
        #: False where projects use the same field names in their own senses.
        self.by_names = by_names
        #: Its SDK gives a plain dict, whose fields are no attributes.
        self.is_dict = is_dict
        #: Its counts come as strings.
        self.is_text = is_text
        #: A reply from that dialect's SDK may turn out to be in this one.
        self.variant_of = variant_of
        self.fields = dict(self._parse(paths))
        self.exclusive = input_holds == "U"
        self.kinds = "".join(kind for kind in "URWOT" if any(kind in field.kinds for field in self.fields.values()))

    def _parse(self, paths: dict[str, str]) -> Iterator[tuple[str, Field]]:
        holds = {"input": self.input_holds, "output": self.output_holds, "read": "R", "write": "W", "thinking": "T"}
        holds |= {"total": "URWOT" if "write" in paths else "UROT", "uncached": "U", "other": ""}
        for role, entries in paths.items():
            for entry in entries.split():
                path, override, kinds = entry.partition("=")
                kinds = kinds if override else holds[role]
                yield path.rstrip("?"), Field(Role[role.upper()], kinds, path.endswith("?"), path.endswith("??"))

    def path(self, role: Role) -> str | None:
        """The main field for a role."""
        return next((path for path, field in self.fields.items() if field.role is role), None)

    def __repr__(self) -> str:
        return f"Dialect({self.name})"


_CHAT: dict[str, Any] = {
    "input": "prompt_tokens",
    "output": "completion_tokens",
    "total": "total_tokens",
    "read": "prompt_tokens_details.cached_tokens??",
    "write": "prompt_tokens_details.cache_write_tokens??",
    "thinking": "completion_tokens_details.reasoning_tokens??",
    "other": """prompt_tokens_details.audio_tokens?? completion_tokens_details.audio_tokens??
        completion_tokens_details.accepted_prediction_tokens??
        completion_tokens_details.rejected_prediction_tokens??""",
}
_LITELLM: dict[str, Any] = _CHAT | {
    "read": _CHAT["read"] + " cache_read_input_tokens prompt_cache_hit_tokens",
    "write": _CHAT["write"] + " prompt_tokens_details.cache_creation_tokens?? cache_creation_input_tokens",
    "uncached": "prompt_tokens_details.text_tokens?? prompt_cache_miss_tokens",
}
_RESPONSES: dict[str, Any] = {
    "input": "input_tokens",
    "output": "output_tokens",
    "total": "total_tokens",
    "read": "input_tokens_details.cached_tokens",
    "write": "input_tokens_details.cache_write_tokens",
    "thinking": "output_tokens_details.reasoning_tokens",
}
_CONVERSE: dict[str, Any] = {
    "input": "inputTokens",
    "output": "outputTokens",
    "total": "totalTokens",
    "read": "cacheReadInputTokens? cacheReadInputTokenCount?",
    "write": "cacheWriteInputTokens? cacheWriteInputTokenCount?",
}
_OWN_NAMES: dict[str, Any] = {"input": "input_tokens", "output": "output_tokens", "total": "total_tokens"}

# Where several dialects fit the names that are read, the earlier one is meant.
_TABLE = (
    Dialect(
        "anthropic", "Anthropic", vendor="anthropic", input_holds="U",
        modules=("anthropic",), words=("anthropic", "claude"),
        input="input_tokens", output="output_tokens", read="cache_read_input_tokens?",
        # The pair can stand in for the flat count, so one of them is credited with all of it.
        write="""cache_creation_input_tokens? cache_creation.ephemeral_5m_input_tokens
            cache_creation.ephemeral_1h_input_tokens=""",
        thinking="output_tokens_details.thinking_tokens",
    ),
    Dialect(
        "bedrock", "Bedrock", vendor="bedrock", input_holds="U",
        modules=("mypy_boto3_bedrock_runtime", "types_boto3_bedrock_runtime", "types_aiobotocore_bedrock_runtime"),
        words=("bedrock", "converse"), is_dict=True, **_CONVERSE,
    ),
    Dialect(
        "claude-agent-sdk", "the Claude Agent SDK", vendor="anthropic", input_holds="U",
        found_at=("model_usage", "modelUsage"), variant_of="anthropic",
        input="inputTokens", output="outputTokens", read="cacheReadInputTokens", write="cacheCreationInputTokens",
    ),
    Dialect(
        "bedrock-metrics", "Bedrock", vendor="bedrock", input_holds="U",
        found_at=("amazon-bedrock-invocationMetrics",),
        input="inputTokenCount", output="outputTokenCount",
        read="cacheReadInputTokenCount?", write="cacheWriteInputTokenCount?",
    ),
    Dialect(
        "bedrock-headers", "Bedrock", vendor="bedrock", input_holds="U", found_at=("HTTPHeaders",), is_text=True,
        input="x-amzn-bedrock-input-token-count", output="x-amzn-bedrock-output-token-count",
        read="x-amzn-bedrock-cache-read-input-token-count?", write="x-amzn-bedrock-cache-write-input-token-count?",
    ),
    Dialect(
        "openai-chat", "OpenAI Chat Completions", vendor="openai", input_holds="URW",
        modules=("openai", "openrouter"), types=("Chat", "Completion", "ParsedChat", "openai.Run"),
        words=("openai", "gpt", "openrouter", "azure"), **_CHAT,
    ),
    Dialect(
        "litellm", "LiteLLM", vendor="openai", input_holds="URW",
        modules=("litellm",), words=("litellm",), variant_of="openai-chat",
        types=("Model", "Usage", "CustomStream", "Router", "completion", "acompletion", "batch_comp", "stream_chunk"),
        **_LITELLM,
    ),
    Dialect(
        "deepseek", "DeepSeek", vendor="openai", input_holds="UR", words=("deepseek",), variant_of="openai-chat",
        input="prompt_tokens", output="completion_tokens", total="total_tokens",
        read="prompt_cache_hit_tokens prompt_tokens_details.cached_tokens??", uncached="prompt_cache_miss_tokens",
        thinking="completion_tokens_details.reasoning_tokens??",
    ),
    Dialect(
        "xai", "xAI", vendor="other", input_holds="URW", output_holds="O", words=("xai", "grok"),
        by_names=False, **_CHAT,
    ),
    Dialect(
        "openai-responses", "OpenAI Responses", vendor="openai", input_holds="URW",
        modules=("openai", "agents"),
        types=("Response", "ParsedResponse", "Compacted", "agents.Usage", "agents.Run", "agents.Model", "agents.Gen"),
        words=("openai", "gpt", "responses", "codex", "azure"), **_RESPONSES,
    ),
    Dialect(
        "openai-realtime", "OpenAI Realtime", vendor="openai", input_holds="UR",
        modules=("openai",), types=("Realtime",), words=("realtime",),
        input="input_tokens?", output="output_tokens?", total="total_tokens?",
        read="input_token_details.cached_tokens?",
    ),
    Dialect(
        "gemini", "Gemini", vendor="google", input_holds="UR", output_holds="O",
        modules=("google.genai", "google.generativeai", "vertexai"), found_at=("usage_metadata",),
        words=("gemini", "google", "genai"),
        input="prompt_token_count??", output="candidates_token_count?? response_token_count??",
        read="cached_content_token_count??", thinking="thoughts_token_count??", total="total_token_count??",
        other="tool_use_prompt_token_count??",
    ),
    Dialect(
        "gemini-rest", "Gemini", vendor="google", input_holds="UR", output_holds="O",
        found_at=("usageMetadata",), words=("gemini", "google"), variant_of="gemini",
        input="promptTokenCount?", output="candidatesTokenCount? responseTokenCount?",
        read="cachedContentTokenCount?", thinking="thoughtsTokenCount?", total="totalTokenCount?",
        other="toolUsePromptTokenCount?",
    ),
    Dialect(
        "langchain", "LangChain", vendor="any", input_holds="URW",
        modules=(
            "langchain", "langchain_core", "langchain_anthropic", "langchain_openai", "langchain_aws", "langgraph",
        ),
        found_at=("usage_metadata",), words=("langchain",), is_dict=True, **_OWN_NAMES,
        read="input_token_details.cache_read",
        write="""input_token_details.cache_creation input_token_details.ephemeral_5m_input_tokens=
            input_token_details.ephemeral_1h_input_tokens=""",
        thinking="output_token_details.reasoning",
    ),
    Dialect(
        "langchain-bedrock", "LangChain's ChatBedrock", vendor="bedrock", input_holds="U",
        input="prompt_tokens", output="completion_tokens", total="total_tokens",
        read="cache_read_input_tokens", write="cache_write_input_tokens",
    ),
    Dialect(
        "pydantic-ai", "pydantic-ai", vendor="any", input_holds="URW", modules=("pydantic_ai",), by_names=False,
        input="input_tokens request_tokens", output="output_tokens response_tokens", total="total_tokens",
        read="cache_read_tokens", write="cache_write_tokens", thinking="output_reasoning_tokens",
    ),
    Dialect(
        "ollama", "Ollama", vendor="ollama", input_holds="U", modules=("ollama",), words=("ollama",),
        input="prompt_eval_count??", output="eval_count??",
    ),
    Dialect(
        "whole-prompt", "this provider", vendor="other", input_holds="UR", by_names=False,
        modules=("cohere", "xai_sdk", "mistralai", "dashscope"),
        words=("cohere", "xai", "grok", "ollama", "mistral", "groq", "dashscope", "qwen"), **_OWN_NAMES,
    ),
)  # fmt: skip

DIALECTS = {dialect.name: dialect for dialect in _TABLE}

#: Frameworks whose input count is exclusive for some models and inclusive for others, so that nothing can be said.
MODEL_DEPENDENT_MODULES = ("strands", "agno")
MODEL_DEPENDENT_PLACES = ("accumulated_usage", "metrics", "session_metrics")

#: Under these LangChain keeps what the provider sent, in the provider's dialect.
RAW_PLACES = frozenset({"generation_info", "llm_output", "response_metadata", "additional_kwargs"})
#: The models on Bedrock that have no prompt cache.
UNCACHED_ON_BEDROCK = lazy_pattern(r"titan|(?<!o)llama(?!_?index)|mistral|cohere|ai21|jamba|gpt_?oss", re.IGNORECASE)
#: In the trace of a Bedrock agent, the key above a usage that has no cache counts.
AGENT_TRACE_KEY = "modelInvocationOutput"

#: The Claude Agent SDK's last message, which holds Anthropic's usage as a plain dict.
AGENT_RESULT = "ResultMessage"

#: Google's first SDK, whose usage has no `thoughts_token_count`, and its successor.
SDK_WITHOUT_THINKING = "google.generativeai"
SDK_WITH_THINKING = "google.genai"

#: A library's name that projects often give to a module of their own.
COMMON_MODULE_NAMES = ("agents",)
#: Code that talks to Bedrock has one of these words somewhere.
BEDROCK_WORDS = ("edrock", "EDROCK", "boto", "onverse", "strands", "laude_agent", "laude_code")

ROLES = {path: field.role for dialect in _TABLE for path, field in dialect.fields.items()}
DETAILS_OBJECTS = frozenset(path.partition(".")[0] for path in ROLES if "." in path)
USAGE_PLACES = frozenset(place for dialect in _TABLE for place in dialect.found_at)

_GUESSES = (
    (Role.WRITE, lazy_pattern(r"cache.*(write|creat)|(write|creat).*cache")),
    (Role.UNCACHED, lazy_pattern(r"uncached|non_?cached|cache_?miss")),
    (Role.READ, lazy_pattern(r"cache")),
    (Role.THINKING, lazy_pattern(r"think|thought|reasoning")),
    (Role.TOTAL, lazy_pattern(r"^_?total(_?tokens?(_?count)?)?$")),
    (Role.INPUT, lazy_pattern(r"input|prompt|^(tok(ens?)?_)?in(_tok\w*)?$")),
    (Role.OUTPUT, lazy_pattern(r"output|completion|^(tok(ens?)?_)?out(_tok\w*)?$")),
)


@cache
def guess_role(name: str) -> Role | None:
    """The role that a name suggests, whether or not it is in a dialect."""
    lowered = name.lower()
    return ROLES.get(name) or next((role for role, pattern in _GUESSES if pattern.search(lowered)), None)


@cache
def dialect_of_type(qualified: str) -> Dialect | None:
    """The dialect of the usage in, or under, an SDK's class."""
    package, name = qualified.partition(".")[0], qualified.rpartition(".")[2]
    if package == "openai" and ".realtime." in qualified:
        return DIALECTS["openai-realtime"]  # Its events share their names with those of the Responses API.
    if package == "google" and "interactions" in qualified:
        return None  # That API has names such as `total_input_tokens`, which many projects use in their own senses.
    for dialect in _TABLE:
        is_named = not dialect.types or name.startswith(dialect.types) or f"{package}.{name}".startswith(dialect.types)
        if is_named and is_within(qualified, dialect.modules):
            return dialect
    return DIALECTS["anthropic"] if is_within(qualified, ("claude_agent_sdk", "claude_code_sdk")) else None


def is_within(qualified: str, modules: tuple[str, ...]) -> bool:
    return qualified.startswith(modules) and any(f"{qualified}.".startswith(f"{module}.") for module in modules)
