"""The words without which a definition cannot start a finding, derived from the tables.

Each trigger is a needle, which a plain search finds quickly, and a pattern that must match around it.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from lint_usage.patterns import lazy_pattern
from lint_usage.providers import apis, caching, changing, sinks
from lint_usage.providers.dialects import ROLES, Role


class Topic:
    """Bits of a plain number, since an `enum.Flag` takes a microsecond for each operation."""

    COUNTS, REQUESTS, MARKERS, PROMPTS, TOOLS = 1, 2, 4, 8, 16
    #: A piece with one of these is evaluated, whether or not anything that changes is near.
    SURE = COUNTS | REQUESTS | MARKERS


class Trigger(NamedTuple):
    """`before` and `after` are patterns for what stands around the needle."""

    topic: int
    needle: str
    before: str = ""
    after: str = ""


_QUOTE = "[\"']"
_ASSIGNED = r"\w*\s*(?::[^=\n]+)?\+?=(?!=)"
#: With blanks around the `=`, only what follows tells a keyword from an assignment.
_KEYWORD = r"(?:=| +=(?=.*(?:,\n|\n\s*\))|[^\n(\[]*[,)]|.*\):\s))(?! *(?:=|None\b|\[\]))"
#: As a keyword, or a key that is given a value.
_GIVEN = rf"(?:{_KEYWORD}|{_QUOTE}(?: ?: *[^\s#]|\] *\+?=(?!=)))"
#: A key that is given a value is not read, unless a table maps it to another name for a count.
_NOT_WRITTEN = rf"\b(?!{_QUOTE}: (?![\w.(]*[A-Z]_TOKEN)|{_QUOTE}?\]? = )"
_ROLE = rf"role{_QUOTE}?\s*(?::|=(?!=))\s*"


def around(needle: str, words: Iterable[str], before: str = "") -> str:
    """A pattern to follow a needle, so that one search finds all the words with it. `before` has a fixed width."""
    parts = sorted({word.rpartition(needle) for word in words if needle in word})
    spelled = "|".join(f"(?<={before}{re.escape(head + needle)}){re.escape(tail)}" for head, _, tail in parts)
    return f"(?:{spelled})"


def _words(topic: int, needle: str, words: Iterable[str], before: str = "", after: str = "") -> Trigger:
    return Trigger(topic, needle, after=f"{around(needle, words, before)}(?:{after})")


_FIELDS = [path.rpartition(".")[2] for path, role in ROLES.items() if role not in (Role.TOTAL, Role.OTHER)]
_CALLS = [call for api in apis.APIS for call in api.calls]
_MARKERS = [*caching.MARKER_KEYS, *caching.MARKER_TYPES]
_SWITCHES = [*caching.SWITCHES, *caching.TOOL_SWITCHES]
_EVENT = r"(?:(?:chunk|event|part)\w*|\be(?:v|vt)?)"
_FURTHER_ON = r"(?:(?!\bdef )[\s\S]){0,3000}?"
_CALLED_BEFORE_RAISE = rf"\w*\({_FURTHER_ON}\braise\b"
_SET_OR_FILLED = rf"(?:{_ASSIGNED}|\w*\.(?:format|render)\()"
_SYSTEM = r"(?:_(?:prompt|message|instruction)|Prompt|Instruction)"

TRIGGERS = (
    # A field that is read, or named by a string. A keyword or a local is reached from where its value is read.
    _words(Topic.COUNTS, "oken", _FIELDS, before="[.\"']", after=_NOT_WRITTEN),
    Trigger(Topic.COUNTS, "case {", after=r".{0,200}oken\w*.: "),
    _words(Topic.COUNTS, "eval_count", _FIELDS, before="[.\"']"),
    Trigger(Topic.COUNTS, "message_delta", before=rf"(?:[=(\[{{,]|case(?: \{{.type.:)?)\s*{_QUOTE}"),
    Trigger(Topic.COUNTS, "usage", after=rf"_metadata(?:\.|, {_QUOTE})total_tokens"),
    Trigger(Topic.COUNTS, ".type}", before=rf"getattr\(self, f{_QUOTE}\w+\{{{_EVENT}"),
    Trigger(Topic.COUNTS, "iter_lines(", after=f"{_FURTHER_ON}usage"),
    Trigger(Topic.COUNTS, "DeltaEvent", before="Message", after=r"\s*[),|]|\(\)|\(usage"),
    Trigger(Topic.COUNTS, "usage", before=rf"{_EVENT}(?:\.|(?:\[|\.get\(|, ?){_QUOTE})"),
    Trigger(Topic.COUNTS, "usage", sinks.RECORDER.pattern.removesuffix("usage"), _CALLED_BEFORE_RAISE),
    Trigger(Topic.REQUESTS, ".create", r"(?:essages|ompletions|esponses|_response|batches|super\(\))\s*", r"\b"),
    _words(Topic.REQUESTS, "s.stream", _CALLS, after=r"\("),
    _words(Topic.REQUESTS, "s.parse", _CALLS, after=r"\("),
    Trigger(Topic.REQUESTS, "s.compact", before="response"),
    Trigger(Topic.REQUESTS, ".tool_runner"),
    _words(Topic.REQUESTS, "converse", _CALLS, before=r"\.", after=r"\("),
    _words(Topic.REQUESTS, "invoke", _CALLS, before=r"\.", after=r"\("),
    Trigger(Topic.PROMPTS, "invoke", r"\.a?", r"\(\s*\{"),
    Trigger(Topic.PROMPTS, "format_messages(", r"\.a?", r"\s*\w+ *="),
    _words(Topic.REQUESTS, "generate_content", _CALLS, before=r"\.", after=r"\("),
    Trigger(Topic.REQUESTS, "completion(", before=r"(?:litellm\.|= *|await )a?"),
    _words(Topic.MARKERS, "ache", _MARKERS, after=rf"{_GIVEN}|\(| = "),
    *(_words(Topic.PROMPTS, needle, _SWITCHES, after=rf"{_GIVEN}|\(") for needle in ("ache", "aching")),
    Trigger(Topic.PROMPTS, "ystem", rf"(?:{_ROLE}|(?:(?<![\w\]])(?<!in )|\[\s*\w*Message)\(\s*){_QUOTE}s", _QUOTE),
    Trigger(Topic.PROMPTS, "ystem", r"[\"'(,\s]s", _GIVEN),
    Trigger(Topic.PROMPTS, "ystem", "S", r"(?:Message|Content|Prompt)\w*(?:\.\w+)?\("),
    Trigger(Topic.PROMPTS, "ystem", r"def \w*s", _SYSTEM),
    Trigger(Topic.PROMPTS, "ystem", r"(?:\.|\n)\w*s", _SYSTEM + _ASSIGNED),
    Trigger(Topic.PROMPTS, "ystem", r"\n(?:    |  |\t)s", rf"{_SYSTEM}{_ASSIGNED}[ (\n]*f{_QUOTE}"),
    Trigger(Topic.PROMPTS, "ystem", "s", rf"{_SYSTEM}\w*(?:{_GIVEN}|\s*\n\s*(?:async )?def )"),
    Trigger(Topic.PROMPTS, "SYSTEM", after=rf"(?:_(?:PROMPT|MESSAGE|INSTRUCTION|TE?MPL)|\b){_SET_OR_FILLED}"),
    Trigger(Topic.PROMPTS, "SYS_PROMPT", after=_SET_OR_FILLED),
    Trigger(Topic.PROMPTS, "SYSTEM", before=rf"(?i:{_ROLE})[\w.]+"),
    Trigger(Topic.PROMPTS, "ystem", rf"role\W+== {_QUOTE}s", rf"{_QUOTE}[\s\S]{{0,200}}?content\W{{0,3}}\+?=(?!=)"),
    Trigger(Topic.PROMPTS, "dynamic_prompt", "@"),
    Trigger(Topic.PROMPTS, "developer", _ROLE + _QUOTE),
    Trigger(Topic.PROMPTS, "sys_prompt", after=r"\w*(?:\(| *=)"),
    Trigger(Topic.PROMPTS, "instruction", r"[(,\s]|@\w+\.", rf"s?(?:{_KEYWORD}|\s*\n\s*(?:async )?def )"),
    Trigger(Topic.PROMPTS, ".partial(", r"\)|prompt|template"),
    Trigger(Topic.PROMPTS, "create_", after=r"(?:react_agent|supervisor)\("),
    Trigger(Topic.PROMPTS, "add_datetime_to_", after=r"\w+ *= *True"),
    Trigger(Topic.TOOLS, "tools", r"[(,\s\"']", _GIVEN),
    *(_words(Topic.TOOLS, needle, caching.TOOL_BINDERS, after=r"\(") for needle in ("bind_", "create_")),
    Trigger(Topic.TOOLS, "description", after=rf"{_ASSIGNED}[ (\n]*(?:f{_QUOTE}|.{{0,200}}\.(?:join|format)\()"),
    Trigger(Topic.TOOLS, "@", after=r"[\w.]*tool\w*\s*[(\n]"),
    _words(Topic.TOOLS, "chema", caching.SCHEMA_KEYS, after=_GIVEN),
    Trigger(Topic.TOOLS, "parameters", r"[(,\s\"']", rf"(?!=\[){_GIVEN}"),
)  # fmt: skip

#: Code with no trigger may still help to build a prompt or to count, if it has one of these words.
TOPIC_WORDS = tuple(b"oken OKEN usage cost price rompt ROMPT emplate nthropic TOOL tool_".split())
#: Or it may make a changing value, if it has one of these.
SOURCE_WORDS = tuple(
    b"""now( today( time.time strftime ctime( monotonic( perf_counter( uuid random secrets getpid hash( dumps(
    set( (set) set[ Set[ listdir scandir walk( glob( iterdir as_completed request_id trace_id""".split()
)
#: The start of a set display, or a set comprehension.
SET_DISPLAY = lazy_pattern(rb"\{(?:\s*[\"'][^\"'\n]*[\"']\s*,|[^\n:{}]{1,80} for )")

_CHANGING_CALLS = (
    *changing.CLOCKS,
    *changing.RANDOM_CALLS,
    *changing.PER_PROCESS_CALLS,
    *changing.LISTING_CALLS,
    *changing.COMPLETION_ORDER_CALLS,
    *changing.JSON_ENCODERS,
    "time.strftime",
)
#: These are also common names for methods that do something else.
_AMBIGUOUS = frozenset({"id", "hash", "walk"})
_LAST_NAMES = {call.rpartition(".")[2] for call in _CHANGING_CALLS}
_SET_TYPES = r"(?:frozenset|set|(?:Frozen|Abstract)?Set)"

#: Matched against one name, with the name before it and the bracket after it.
CHANGING_CALL = lazy_pattern(
    rf"""\b(?:{"|".join(sorted({*_LAST_NAMES - _AMBIGUOUS, *changing.LISTING_METHODS}))})\(
    | ^(?:os\.)?(?:{"|".join(sorted(_AMBIGUOUS))})\(
    | \.(?:utc)?now$ | ^time\.time$
    | ^{_SET_TYPES}[(\[](?<!frozenset\((?=\)))""",
    re.VERBOSE,
)
CHANGING_NAME = lazy_pattern(rf"{changing.REQUEST_VALUE.pattern}|^(?:random|secrets)$", re.IGNORECASE)
SET_TYPE = lazy_pattern(rf"(?:\w+\.|Optional\[)*{_SET_TYPES}\b")
CLOCK_SWITCH = lazy_pattern(rf"(?:{'|'.join(caching.CLOCK_SWITCHES)}) *= *True")
CLOCK_DEFAULT = lazy_pattern(rf"= ?(?:\w+\.)?(?:{'|'.join(map(re.escape, changing.CLOCKS))})\b")
#: These make a set without naming one.
IMPLIED_SET = lazy_pattern(r"\.keys\(\) *[-&|^]|[-&|^] *[\w.]+\.keys\(\)|defaultdict\(set\)")
#: A user's value in a field of a template, and as a member anywhere.
USER_FIELD = lazy_pattern(
    r"""\s*[\w.]*(?:user|customer|member|session|conversation|thread)[\w.\["']*(?:id|name|email)"""
)
USER_MEMBER = lazy_pattern(r"""user(?:\.|\[["'])(?:id|\w*name|email|permissions|roles?)\b""")


def names_changing_call(dotted: str) -> bool:
    return dotted in _CHANGING_CALLS or dotted.rpartition(".")[0] in changing.RANDOM_MODULES
