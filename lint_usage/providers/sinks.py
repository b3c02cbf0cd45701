"""Places that expect a count of a certain kind, and the words that show what a number is for."""

import re

from lint_usage.patterns import lazy_pattern

#: OpenTelemetry's metric, and the attribute that says whether a measurement is of the input.
TOKEN_HISTOGRAM = "gen_ai.client.token.usage"
TOKEN_TYPE_KEYS = ("token.type", "TOKEN_TYPE")
#: Keys whose value must hold the whole prompt, whatever object they are on, with who says so.
INCLUSIVE_KEYS = {
    "prompt_tokens": "OpenAI's format",
    "promptTokens": "OpenAI's format",
    "prompt_token_count": "Gemini's format",
    "gen_ai.usage.input_tokens": "OpenTelemetry",
    TOKEN_HISTOGRAM: "OpenTelemetry",
    "gen_ai.usage.prompt_tokens": "OpenTelemetry",
    "GEN_AI_USAGE_INPUT_TOKENS": "OpenTelemetry",
    "GEN_AI_USAGE_PROMPT_TOKENS": "OpenTelemetry",
    "LLM_USAGE_PROMPT_TOKENS": "OpenTelemetry",
    "llm.token_count.prompt": "OpenInference",
    "LLM_TOKEN_COUNT_PROMPT": "OpenInference",
}
#: Types whose `input_tokens` must hold the whole prompt.
INCLUSIVE_TYPES = {
    "UsageMetadata": "LangChain",
    "RequestUsage": "pydantic-ai",
    "RunUsage": "pydantic-ai",
    "ResponseUsage": "the Responses API",
    "ResponseAPIUsage": "the Responses API",
    "agents.Usage": "the OpenAI Agents SDK",
    "agents.usage.Usage": "the OpenAI Agents SDK",
}
#: The folders of the libraries that define them.
TYPE_OWNERS = lazy_pattern(r"[/\\](?:langchain_core|pydantic_ai|openai|litellm)[/\\]")
#: Beside one of these, or in a dict stored under one, `input_tokens` must hold the whole prompt.
INCLUSIVE_NEIGHBOURS = {
    "input_tokens_details": "the Responses API",
    "input_token_details": "LangChain",
    "usage_metadata": "LangChain",
}

#: In these, the input count and the cache counts must not overlap.
EXCLUSIVE_TYPES = lazy_pattern(r"anthropic|claude|bedrock|converse|^(Beta)?MessageDeltaUsage$", re.IGNORECASE)
EXCLUSIVE_MESSAGE_TYPES = frozenset({"message", "message_delta", "message_start"})
EXCLUSIVE_KEYWORDS = {"usage_details": "Langfuse"}
#: Gemini's format, in which the output count and the thinking must not overlap.
VISIBLE_OUTPUT_KEYS = frozenset({"candidates_token_count", "candidatesTokenCount"})
EXCLUSIVE_INPUT_KEYS = frozenset({"input_tokens", "inputTokens", "input"})

CONTEXT_WINDOW = lazy_pattern(
    r"context_?(window|limit|length|size|threshold)|max_?(context|input)|window_?(size|tokens)"
    r"|compact\w*(threshold|trigger)",
    re.I,
)
#: Above this many tokens of the whole prompt, cached or not, a request is long or dearer.
LONG_CONTEXT = 200_000
#: The name of a sum that leaves out the cache on purpose.
WITHOUT_CACHE = lazy_pattern(r"uncached|(non?|without|excl\w*?|ex)_?cache|fresh", re.I)
WHAT_IF = lazy_pattern(r"baseline|saving|saved|would|hypothetical|full_?(price|cost)", re.I)
MONEY = lazy_pattern(
    r"cost|pric|usd|dollar|(?<![a-z])(cents?|eur|rates?|fees?)(?![a-z])|spen[dt]_|bill|tariff|charge", re.I
)
RATE_LIMITER = lazy_pattern(r"rate_?limit|throttl|bucket|limiter|(?<![a-z])i?tpm(?![a-z])", re.I)
#: Log levels that describe what went wrong, and keep no accounts.
DIAGNOSTICS = ("debug", "warning", "warn", "error", "exception")
LOGGING = frozenset({"print", "pprint", "echo", "info", "log", *DIAGNOSTICS})
#: Modules whose functions only show what they are given.
SCREENS = ("streamlit", "streamlit.sidebar", "IPython.display")
#: Where a Streamlit application keeps its totals.
SESSION_STATE = ("streamlit", "session_state")
#: The name of a function that records usage.
RECORDER = lazy_pattern(
    r"(record|track|log|note|report|emit|save|send|store|collect|capture|write|add|update)\w*usage", re.I
)
#: A term of a cost that is charged in some other unit, or is what was spent before, and so is not for the cache.
OTHER_CHARGE = lazy_pattern(
    r"(?!.*(?:cach|token)).*?(?:(?<![a-z])secs?\b|seconds|minutes|duration|search|images|characters"
    r"|spen[dt]|total|prev|so_far|running|accum|cumul|daily|monthly|today)",
    re.I | re.S,
)
