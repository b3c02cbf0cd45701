"""How a request is marked for caching, and how a system prompt or tool shows when the request is out of sight."""

import re

from lint_usage.patterns import lazy_pattern

MARKER_KEYS = frozenset({"cache_control", "cachePoint"})
#: The keys under which a request may have a marker, at some depth.
MARKER_HOLDERS = frozenset({"system", "messages", "content", "tools", "toolConfig", "extra_body"})
#: Constructors of a list element that marks all that comes before it.
MARKER_TYPES = frozenset({"CachePoint", "create_cache_point"})
#: OpenAI accepts any number of these, with lifetimes in any order.
OPENAI_MARKER = "prompt_cache_breakpoint"
#: A content block, a message or a tool has one of these.
BLOCK_KEYS = frozenset({"type", "text", "content", "name", "cachePoint"})
MAX_BREAKPOINTS = 4
TTLS = ("5m", "1h")
#: No model caches a shorter prefix.
MIN_PREFIX_TOKENS = 512
#: Providers that cache on their own start here.
MIN_AUTOMATIC_TOKENS = 1024

#: Keywords, settings and classes with which a framework marks the tools and the system prompt.
SWITCHES = frozenset(
    [
        "cache_control_injection_points",
        "enable_prompt_caching",
        "AnthropicPromptCachingMiddleware",
        "BedrockPromptCachingMiddleware",
        "anthropic_cache",
        "anthropic_cache_instructions",
        "anthropic_cache_messages",
        "bedrock_cache_instructions",
        "bedrock_cache_messages",
        "openrouter_cache_instructions",
        "openrouter_cache_messages",
        "openai_cache_instructions",
        "Caching",
        "cache_config",
        "cache_prompt",
        "cache_system_prompt",
    ]
)
#: pydantic-ai's switches that end so put the breakpoint ahead of the instructions which are functions.
STATIC_SWITCH = "_cache_instructions"
#: Switches that mark the tools alone.
TOOL_SWITCHES = frozenset(
    [
        "cache_tools",
        "anthropic_cache_tool_definitions",
        "bedrock_cache_tool_definitions",
        "openrouter_cache_tool_definitions",
    ]
)
#: Blocks that are marked unless they say `cache=False`.
MARKED_BLOCK_TYPES = frozenset({"SystemPromptBlock"})
#: A keyword that writes the time into the system prompt, and the one that sets its format.
CLOCK_SWITCHES = {"add_datetime_to_context": "datetime_format", "add_datetime_to_instructions": "datetime_format"}

#: The modules of frameworks for models that cache only at breakpoints, and for those that cache on their own.
MARKED_MODEL_MODULES = frozenset({"agno.models.anthropic", "agno.models.aws"})
AUTOMATIC_MODEL_MODULES = frozenset(
    {
        *(f"langchain_{name}" for name in ("openai", "google_genai", "google_vertexai", "deepseek", "groq")),
        *(f"agno.models.{name}" for name in ("openai", "azure", "google", "deepseek", "groq", "openrouter", "litellm")),
    }
)

SYSTEM_ROLES = frozenset({"system", "developer"})
MESSAGE_ROLES = SYSTEM_ROLES | {"user", "assistant"}
MESSAGE_TYPES = {
    "system": lazy_pattern(r"^(ChatCompletion)?(System|Developer)(Message|Content|Prompt)\w*$"),
    "user": lazy_pattern(r"^(Human|User)(Message|Content|Prompt)\w*$"),
    "assistant": lazy_pattern(r"^(AI|Assistant|Tool)(Message|Content)\w*$"),
}
SYSTEM_TEMPLATE = "SystemMessagePromptTemplate.from_template"
#: A keyword, attribute, constant or function with such a name holds a system prompt. `systemMessage` is not one:
#: under that key a Claude Code hook speaks to the user.
SYSTEM_NAME = lazy_pattern(
    r"(?:^|_)(?:system_(?:prompt|message|instruction)s?|sys_prompt|(?-i:system(?:Prompt|Instruction)))(?:$|_)",
    re.IGNORECASE,
)
#: A constant with such a name is a system prompt if it is prose of some length, which `FILE_SYSTEM` is not.
BRIEF_SYSTEM_NAME = lazy_pattern(r"(?:[A-Z0-9_]*_)?SYSTEM(?:_TEMPLATE|_TMPL)?")
PROSE_WORDS = 15
#: Such a name is about a system prompt, but does not hold its text.
NOT_PROMPT_TEXT = lazy_pattern(
    r"_(id|path|file|hash|key|role|name|at|time|version|tokens|len|length)s?$|^_*(is|has|supports?|preserves?|skip)_",
    re.IGNORECASE,
)
#: A value with such a name, or none at all, may be long enough to be worth caching.
LONG_TEXT = lazy_pattern(
    r"prompt|system|instr|descr|persona|context|rule|polic|manual|doc|templ|text|content|know|memor|skill|guide"
    r"|example|schema|tool|\[",
    re.IGNORECASE,
)
#: A method with such a name gives a part of a prompt.
PROMPT_PART = lazy_pattern(r"prompt|instruction|snippet|context|tools")
#: A list of a conversation's turns, or of the parts of one.
HISTORY = lazy_pattern(r"(?:messages|turns|history|contents?|parts)$")
#: A message with the system role and less text than this is a notice in a chat, unless it is seen to open a request.
NOTICE_CHARACTERS = 100
#: Constructors of agents, and their keywords that make up the system prompt.
AGENT_TYPES = lazy_pattern(r"(Agent|Team|create_(react_|deep_)?agent|create_supervisor)$")
AGENT_KEYWORDS = ("instructions", "instruction", "additional_context", "system_prompt_blocks")
#: LangGraph's, whose agents are made by a function.
AGENT_FUNCTION_KEYWORDS = ("prompt", "state_modifier")
#: Part of the system prompt only in the frameworks that have a cache switch. Elsewhere it is for other agents to read.
SWITCHED_AGENT_KEYWORDS = ("description", "expected_output")
SYSTEM_DECORATORS = frozenset({"system_prompt", "instructions", "dynamic_prompt"})
TOOL_DECORATORS = frozenset({"tool", "tool_plain", "function_tool", "beta_tool", "beta_async_tool"})
#: Calls that take the tools by position, with that position.
TOOL_BINDERS = {
    **dict.fromkeys(("bind_tools", "bind_functions"), 0),
    **dict.fromkeys(("create_agent", "create_react_agent", "create_tool_calling_agent"), 1),
}
#: A class with such a name, or derived from one, sends its `description` to the model.
TOOL_TYPE = lazy_pattern(r"Tool$")
#: Calls that describe a tool's parameter.
FIELD_TYPES = frozenset({"Field", "Query", "Depends"})
SCHEMA_KEYS = frozenset({"parameters", "input_schema", "inputSchema", "parameters_json_schema", "params_json_schema"})
TOOL_KEYS = SCHEMA_KEYS | {"description"}
SCHEMA_PARTS = TOOL_KEYS | {"required", "enum", "properties"}
