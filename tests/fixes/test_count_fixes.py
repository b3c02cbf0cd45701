"""Fixes to sums, judged by running the program before and after."""

import textwrap
from types import SimpleNamespace

import pytest
from openai.types import CompletionUsage
from openai.types.completion_usage import CompletionTokensDetails, PromptTokensDetails
from openai.types.responses import ResponseUsage

READS, WRITES = "cache_read_input_tokens", "cache_creation_input_tokens"


def function(body, signature="reply: Message", imports="from anthropic.types import Message, Usage"):
    return f"{imports}\n\ndef main({signature}):\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n"


TOTALS = {
    "attributes": "return reply.usage.input_tokens + reply.usage.output_tokens",
    "getattr": "u = reply.usage\nreturn getattr(u, 'input_tokens', 0) + getattr(u, 'output_tokens', 0)",
    "keys": 'u = reply.model_dump()["usage"]\nreturn u["input_tokens"] + u["output_tokens"]',
    "sparse keys": 'u = reply.model_dump(exclude_none=True)["usage"]\nreturn u["input_tokens"] + u["output_tokens"]',
    "get": 'u = reply.usage.model_dump()\nreturn u.get("input_tokens", 0) + u.get("output_tokens", 0)',
    "half corrected": f"u = reply.usage\nreturn u.input_tokens + (u.{READS} or 0) + u.output_tokens",
    "locals": "sent = reply.usage.input_tokens\nmade = reply.usage.output_tokens\nreturn sent + made",
    "unpacked": "u = reply.usage\nsent, made = u.input_tokens, u.output_tokens\nreturn sent + made",
    "augmented": "total = 0\ntotal += reply.usage.input_tokens + reply.usage.output_tokens\nreturn total",
    "in two steps": "n = 0\nn += reply.usage.input_tokens\nn += reply.usage.output_tokens\nreturn n",
    "sum of a list": "return sum([reply.usage.input_tokens, reply.usage.output_tokens])",
    "generator": "return sum(r.usage.input_tokens + r.usage.output_tokens for r in [reply])",
    "defaults": "u = reply.usage\nreturn (u.input_tokens or 0) + (u.output_tokens or 0)",
    "conditional": "u = reply.usage\nreturn u.input_tokens + u.output_tokens if u else 0",
    "walrus": "u = reply.usage\ntotal = (sent := u.input_tokens) + u.output_tokens\nassert sent == 25\nreturn total",
    "f-string": """u = reply.usage.model_dump()\nreturn int(f"{u['input_tokens'] + u['output_tokens']}")""",
    "backslash": "return reply.usage.input_tokens + \\\n    reply.usage.output_tokens",
}


@pytest.mark.parametrize("body", TOTALS.values(), ids=TOTALS)
def test_a_total_gains_the_cache(fix, samples, body):
    fixed = fix(function(body))
    assert (fixed.offers, fixed.left) == ([("LU101", "safe")], [])
    for tokens in samples:
        assert fixed.after(tokens.message) == tokens.total
        assert tokens.is_cached or fixed.before(tokens.message) == tokens.total


@pytest.mark.parametrize(
    "body",
    [
        "sent = usage.input_tokens if usage else 0\nmade = usage.output_tokens if usage else 0\nreturn sent + made",
        "a = b = 0\nif usage is not None:\n    a = usage.input_tokens\n    b = usage.output_tokens\nreturn a + b",
        "return (usage.input_tokens if usage else 0) + (usage.output_tokens if usage else 0)",
    ],
)
def test_usage_that_may_be_none_stays_guarded(fix, samples, body):
    fixed = fix(function(body, "usage: Usage | None"))
    assert fixed.offers == [("LU101", "safe")]
    assert [fixed.after(tokens.usage) for tokens in samples] == [tokens.total for tokens in samples]
    assert fixed.after(None) == 0


def test_bedrock_leaves_out_the_keys_that_are_not_set(fix):
    fixed = fix(function("usage = reply['usage']\nreturn usage['inputTokens'] + usage['outputTokens']", "reply", ""))
    plain = {"inputTokens": 25, "outputTokens": 40}
    assert "usage.get('cacheReadInputTokens')" in fixed.result
    assert fixed.after({"usage": plain}) == fixed.before({"usage": plain}) == 65
    assert fixed.after({"usage": plain | {"cacheReadInputTokens": 700, "cacheWriteInputTokens": 3000}}) == 3765


def test_counts_that_are_handed_in_are_used_by_name(fix, samples):
    helper = "\ndef total(sent, made, hits, fills):\n    return sent + made\n"
    fixed = fix(
        function(f"u = reply.usage\nreturn total(u.input_tokens, u.output_tokens, u.{READS}, u.{WRITES})") + helper
    )
    assert "sent + made + (hits or 0) + (fills or 0)" in fixed.result
    assert [fixed.after(tokens.message) for tokens in samples] == [tokens.total for tokens in samples]


def test_a_script_is_fixed_across_its_statements(fix):
    fixed = fix("""
        import anthropic
        reply = anthropic.Anthropic().messages.create(model="claude", max_tokens=1, messages=[])
        sent = reply.usage.input_tokens
        print(sent + reply.usage.output_tokens)
    """)
    assert fixed.offers == [("LU101", "safe")]
    assert f"output_tokens + (reply.usage.{READS} or 0) + (reply.usage.{WRITES} or 0))" in fixed.result


@pytest.mark.parametrize(
    "body",
    [
        'return {"prompt_tokens": u.input_tokens, "total_tokens": u.input_tokens + u.output_tokens}',
        'd = u.model_dump()\nn = {"prompt_tokens": d.pop("input_tokens")}\n'
        'return n | {"total_tokens": n["prompt_tokens"] + d["output_tokens"]}',
        'n = u.input_tokens\nreturn {"prompt_tokens": n if n > 0 else 0, "total_tokens": n + u.output_tokens}',
        'n = u.input_tokens\nreturn {"prompt_tokens": n, "total_tokens": n + u.output_tokens}',
        'd = {"prompt_tokens": u.input_tokens}\nd["total_tokens"] = d["prompt_tokens"] + u.output_tokens\nreturn d',
    ],
)
def test_two_fixes_on_one_flow_add_the_cache_once(fix, samples, body):
    fixed = fix(function(body, "u: Usage"))
    assert (fixed.offers, fixed.left) == ([("LU102", "safe")], [])
    for tokens in samples:
        assert fixed.after(tokens.usage) == {"prompt_tokens": tokens.prompt, "total_tokens": tokens.total}


@pytest.mark.parametrize(
    ("check", "right"),
    [
        ("u.input_tokens > context_window", lambda prompt: prompt > 100),
        ("context_window - u.input_tokens", lambda prompt: 100 - prompt),
        ("u.input_tokens / context_window", lambda prompt: prompt / 100),
    ],
)
def test_precedence_in_a_context_check(fix, samples, check, right):
    fixed = fix(function(f"return {check}", "u: Usage, context_window"), unsafe=True)
    assert [fixed.after(tokens.usage, 100) for tokens in samples] == [right(tokens.prompt) for tokens in samples]


def chat_usage(cached):
    details = {} if cached is None else {"prompt_tokens_details": PromptTokensDetails(cached_tokens=cached)}
    thinking = CompletionTokensDetails(reasoning_tokens=cached and 30)
    return CompletionUsage(
        prompt_tokens=800, completion_tokens=40, total_tokens=840, completion_tokens_details=thinking, **details
    )


@pytest.mark.parametrize(
    "body",
    [
        "return u.prompt_tokens + cached + u.completion_tokens",
        "return (u.prompt_tokens + cached) + u.completion_tokens",
        "return cached + u.prompt_tokens + u.completion_tokens",
        "total = u.prompt_tokens + u.completion_tokens\ntotal += cached\nreturn total",
        "total = u.prompt_tokens + u.completion_tokens\nif cached:\n    total += cached\nreturn total",
        "return u.prompt_tokens + u.completion_tokens + (u.completion_tokens_details.reasoning_tokens or 0)",
    ],
)
def test_a_term_that_is_counted_twice_is_dropped(fix, body):
    cached = "cached = (u.prompt_tokens_details.cached_tokens or 0) if u.prompt_tokens_details else 0\n"
    source = function(cached + body, "u: CompletionUsage", "from openai.types import CompletionUsage")
    fixed = fix(source, "--select", "LU103")
    assert (fixed.offers, fixed.left) == ([("LU103", "safe")], [])
    assert [fixed.before(chat_usage(cached)) == 840 for cached in (None, 0, 700)] == [True, True, False]
    assert [fixed.after(chat_usage(cached)) for cached in (None, 0, 700)] == [840] * 3


@pytest.mark.parametrize(
    "value",
    [
        f"u.input_tokens - (u.{READS} or 0)",
        f"max(u.input_tokens - (u.{READS} or 0) - (u.{WRITES} or 0), 0)",
        f"u.input_tokens - ((u.{READS} or 0) + (u.{WRITES} or 0))",
    ],
)
def test_a_second_subtraction_is_dropped(fix, samples, value):
    fixed = fix(function(f"return {value}", "u: Usage"))
    assert fixed.offers == [("LU111", "safe")]
    for tokens in samples:
        assert fixed.after(tokens.usage) == 25
        assert (fixed.before(tokens.usage) == 25) != tokens.is_cached


def test_a_dict_gains_the_cache_entries_only_when_asked(fix, samples):
    source = function('return {"input_tokens": u.input_tokens, "output_tokens": u.output_tokens}', "u: Usage")
    assert fix(source).result == source
    fixed = fix(source, unsafe=True)
    assert (fixed.offers, fixed.left) == ([("LU105", "unsafe")], [])
    for tokens in samples:
        assert fixed.after(tokens.usage) == fixed.before(tokens.usage) | {
            READS: tokens.read or 0,
            WRITES: tokens.write or 0,
        }


@pytest.mark.parametrize(
    "value",
    [
        'getattr(u, "cache_read_tokens", 0)',
        '1 * getattr(u, "cache_read_tokens", 0) + 0',
        'u.model_dump().get("cache_read_tokens", 0) or 0',
        'u.cache_read_tokens if hasattr(u, "cache_read_tokens") else 0',
    ],
)
def test_a_wrong_name_is_replaced_and_stays_proof_against_none(fix, samples, value):
    fixed = fix(function(f"return {value}", "u: Usage"))
    assert (fixed.offers, fixed.left) == ([("LU106", "safe")], [])
    for tokens in samples:
        assert (fixed.before(tokens.usage), fixed.after(tokens.usage)) == (0, tokens.read or 0)


def test_chat_names_on_a_responses_reply(fix):
    imports = "from openai.types.responses import ResponseUsage"
    fixed = fix(function("return u.prompt_tokens, u.completion_tokens", "u: ResponseUsage", imports))
    usage = ResponseUsage.model_construct(input_tokens=800, output_tokens=40, total_tokens=840)
    with pytest.raises(AttributeError):
        fixed.before(usage)
    assert fixed.after(usage) == (800, 40)


@pytest.mark.parametrize(
    "body",
    [
        f'return getattr(u, "{READS}", 0) + getattr(u, "{WRITES}", 0)',
        f'reads = getattr(u, "{READS}", 0)\nwrites = getattr(u, "{WRITES}", 0)\nreturn reads * 1 + writes',
        f'n = getattr(u, "{READS}", 0)\nn += getattr(u, "{WRITES}", 0)\nreturn n',
        f'd = u.model_dump()\nreturn sum([d.get("{READS}", 0), d.get("{WRITES}", 0)])',
        f'n = 0\nif hasattr(u, "{READS}"):\n    n += u.{READS}\nreturn n + (u.{WRITES} or 0)',
    ],
)
def test_a_false_guard_becomes_a_real_one(fix, samples, body):
    fixed = fix(function(body, "u: Usage"))
    assert (fixed.offers, fixed.left) == ([("LU107", "safe")], [])
    with pytest.raises(TypeError):
        fixed.before(samples[0].usage)
    assert [fixed.after(tokens.usage) for tokens in samples] == [tokens.prompt - 25 for tokens in samples]


def test_missing_details_are_an_unsafe_fix(fix):
    body = "return u.prompt_tokens - u.prompt_tokens_details.cached_tokens"
    fixed = fix(function(body, "u: CompletionUsage", "from openai.types import CompletionUsage"), unsafe=True)
    assert (fixed.offers, fixed.left) == ([("LU107", "unsafe")], [])
    assert [fixed.after(chat_usage(cached)) for cached in (None, 0, 700)] == [800, 800, 100]


def test_a_test_for_none_still_works_through_missing_details(fix):
    body = "return u.prompt_tokens_details.cached_tokens is None"
    fixed = fix(function(body, "u: CompletionUsage", "from openai.types import CompletionUsage"), unsafe=True)
    assert [fixed.after(chat_usage(cached)) for cached in (None, 0, 700)] == [True, False, False]


@pytest.mark.parametrize("thinking", [{}, {"thoughts_token_count": None}, {"thoughts_token_count": 60}])
def test_gemini_output_gains_the_thinking(fix, thinking):
    body = 'meta = reply.usage_metadata\nreturn {"output_tokens": meta.candidates_token_count}'
    fixed = fix(function(body, "reply", ""))
    reply = SimpleNamespace(usage_metadata=SimpleNamespace(candidates_token_count=40, **thinking))
    assert fixed.offers == [("LU108", "safe")]
    assert fixed.after(reply) == {"output_tokens": 40 + (thinking.get("thoughts_token_count") or 0)}


NOT_SAFE = {
    "rebound": "u = a.usage\nsent, made = u.input_tokens, u.output_tokens\nu = b.usage\nreturn sent + made",
    "deleted": "u = a.usage\nsent, made = u.input_tokens, u.output_tokens\ndel u\nreturn sent + made",
    "reply rebound": "sent, made = a.usage.input_tokens, a.usage.output_tokens\na = b\nreturn sent + made",
    "member rebound": "sent, made = a.usage.input_tokens, a.usage.output_tokens\na.usage = None\nreturn sent + made",
    "swapped by a call": "sent, made = a.usage.input_tokens, a.usage.output_tokens\nb.reset(a)\nreturn sent + made",
    "cleared": "u = a.usage.model_dump()\ni, o = u['input_tokens'], u['output_tokens']\nu.clear()\nreturn i + o",
    "from a call": "def take():\n    b()\n    return a.usage\nreturn take().input_tokens + take().output_tokens",
    "loop": "i = o = 0\nfor _ in b:\n    i += a.usage.input_tokens\n    o += a.usage.output_tokens\nreturn i + o",
    "read on one path": "i = o = 0\nif b:\n    u = a.usage\n    i, o = u.input_tokens, u.output_tokens\nreturn i + o",
    "running totals": "b.i += a.usage.input_tokens\nb.o += a.usage.output_tokens\nreturn b.i + b.o",
    "taken out": f"u = a.usage.model_dump()\nb(u.pop('{READS}'))\nreturn u['input_tokens'] + u['output_tokens']",
    "capped": "return min(a.usage.input_tokens, 100) + a.usage.output_tokens",
    "partial dump": "u = a.usage.model_dump(exclude=b)\nreturn u['input_tokens'] + u['output_tokens']",
    "priced": "total = a.usage.input_tokens + a.usage.output_tokens\nreturn total, total * b.factor",
    "priced as text": "total = a.usage.input_tokens + a.usage.output_tokens\nreturn Decimal(str(total)) * b.factor",
    "priced elsewhere": "total = a.usage.input_tokens + a.usage.output_tokens\nreturn b.cost_of(total)",
    "slot priced": 'd = {"prompt_tokens": a.usage.input_tokens}\nreturn d, d["prompt_tokens"] * b.factor',
    "slot completed": f'd = {{"prompt_tokens": a.usage.input_tokens}}\n'
    f'return d, d["prompt_tokens"] + (a.usage.{READS} or 0)',
    "echoed": 'return f"{a.usage.input_tokens + a.usage.output_tokens = }"',
    "part of the writes": "u = a.usage\n"
    "return u.input_tokens + u.output_tokens + u.cache_creation.ephemeral_1h_input_tokens",
    "hidden double count": 'return a.usage.input_tokens - getattr(a.usage, "cached_tokens", 0)',
    "exclusive for inclusive": 'return getattr(a.usage, "prompt_tokens", 0)',
    "divisor": f'return 100 / getattr(a.usage, "{READS}", 0) * 2 + 1 + getattr(b, "x")',
}


@pytest.mark.parametrize("body", NOT_SAFE.values(), ids=NOT_SAFE)
def test_a_trap_is_reported_and_left_alone(fix, body):
    fixed = fix(function(body, "a: Message, b"))
    assert fixed.offers
    assert fixed.result == fixed.source


def test_a_caller_that_prices_the_total_makes_the_fix_unsafe(fix):
    caller = "\ndef weigh(reply: Message, factor):\n    return main(reply) * factor\n"
    fixed = fix(function(TOTALS["attributes"]) + caller)
    assert fixed.offers == [("LU101", "unsafe")]


def test_an_attribute_that_another_module_prices_makes_the_fix_unsafe(fix, project):
    project.write("invoice.py", "from app import Meter\n\ndef due(meter: Meter):\n    return meter.used * 3e-6\n")
    fixed = fix("""
        from anthropic.types import Usage

        class Meter:
            def add(self, u: Usage):
                self.used += u.input_tokens + u.output_tokens
    """)
    assert fixed.result == fixed.source
    assert fixed.offers == [("LU101", "unsafe")]


def test_one_caller_that_adds_the_cache_makes_the_fix_unsafe(fix):
    callers = f"""
def short(reply: Message):
    return main(reply) > reply.usage.output_tokens + 1

def whole(reply: Message):
    return main(reply) + (reply.usage.{READS} or 0) + (reply.usage.{WRITES} or 0)
"""
    assert fix(function(TOTALS["attributes"]) + callers).offers == [("LU101", "unsafe")]


def test_a_helper_that_also_serves_openai_does_not_raise_there(fix, samples):
    caller = "\ndef claude(reply: Message):\n    return main(reply.usage) + 0\n"
    fixed = fix(function("return usage.input_tokens + usage.output_tokens", "usage") + caller, unsafe=True)
    assert fixed.after(ResponseUsage.model_construct(input_tokens=800, output_tokens=40)) == 840
    assert fixed.after(samples[-1].usage) == samples[-1].total


LAYOUTS = {
    "leading": (
        "return (\n    u.input_tokens  # sent\n    + u.output_tokens  # made\n)",
        "return (\n    u.input_tokens  # sent\n    + u.output_tokens  # made\n    + {r}\n    + {w}\n)",
    ),
    "trailing": (
        "return (u.input_tokens +\n        u.output_tokens)",
        "return (u.input_tokens +\n        u.output_tokens +\n        {r} +\n        {w})",
    ),
    "trailing with comments": (
        "return (\n    u.input_tokens +  # sent\n    u.output_tokens  # made\n)",
        "return (\n    u.input_tokens +  # sent\n    {r} +\n    {w} +\n    u.output_tokens  # made\n)",
    ),
    "tight": ("return u.input_tokens+u.output_tokens  # all", "return u.input_tokens+u.output_tokens+{r}+{w}  # all"),
    "count in scope": (
        f"hits = u.{READS} or 0\nreturn u.input_tokens + u.output_tokens, hits",
        f"hits = u.{READS} or 0\nreturn u.input_tokens + u.output_tokens + hits + {{w}}, hits",
    ),
    "dropped line": ("return (\n    u.input_tokens  # sent\n    - {r}\n)", "return (\n    u.input_tokens  # sent\n)"),
    "dropped with a comment": (
        "return (\n    u.input_tokens\n    - {r}  # hits\n)",
        "return (\n    u.input_tokens\n    # hits\n)",
    ),
    "entries": (
        "return {{\n    'in': u.input_tokens,\n    'out': u.output_tokens,  # made\n    'n': 1\n}}",
        "return {{\n    'in': u.input_tokens,\n    'out': u.output_tokens,  # made\n"
        f"    '{READS}': u.{READS} or 0,\n    '{WRITES}': u.{WRITES} or 0,\n    'n': 1\n}}}}",
    ),
}


@pytest.mark.parametrize("bodies", LAYOUTS.values(), ids=LAYOUTS)
def test_the_edit_follows_the_layout(fix, bodies):
    before, after = (function(b.format(r=f"(u.{READS} or 0)", w=f"(u.{WRITES} or 0)"), "u: Usage") for b in bodies)
    assert fix(before, unsafe=True).result == after


def test_counts_from_headers_are_strings(fix):
    read = 'headers["x-amzn-bedrock-input-token-count"]'
    fixed = fix(function(f'return {{"prompt_tokens": int({read})}}', "headers", ""), unsafe=True)
    headers = {"x-amzn-bedrock-input-token-count": "25", "x-amzn-bedrock-cache-read-input-token-count": "700"}
    assert fixed.after(headers) == {"prompt_tokens": 725}
    assert fix(function(f'return {{"prompt_tokens": {read}}}', "headers", "")).offers == [("LU102", None)]


DOUBTFUL = {
    "a total that is not mended with it": function(
        'sent = reply.usage.input_tokens\nreturn {"prompt_tokens": sent, "total_tokens": sent}'
    ),
    "a price with no cache count beside": function('return {"prompt_tokens": reply.usage.input_tokens}')
    + '\ndef cost(row, rate):\n    return row["prompt_tokens"] * rate\n',
    "a log from several providers": function(
        'return {"prompt_tokens": row["input_tokens"], "cached": row["cache_read_input_tokens"]}',
        "row",
        'KEYS = {"openai": "OPENAI_KEY", "anthropic": "CLAUDE_KEY"}',
    ),
    "a breakdown that is read from a dict by attribute": function(
        f'u = row["usage"]\nreturn {{"prompt_tokens": u["input_tokens"], "cached": getattr(u, "{READS}", None)}}',
        "row",
        "",
    ),
    "a project that fills Gemini's format itself": function(
        'return {"completion_tokens": meta.candidates_token_count}', "meta", ""
    )
    + "\ndef as_gemini(make, counts):\n    return make(candidates_token_count=counts.completion_tokens)\n",
}


@pytest.mark.parametrize("source", DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_fuller_count_that_may_upset_other_code_is_not_safe(fix, source):
    assert [safety for _, safety in fix(source).offers] == ["unsafe"]


def test_a_field_that_the_code_asks_after_may_be_missing(fix):
    body = f'u = reply.usage\nreturn u.input_tokens + u.output_tokens, hasattr(u, "{READS}")'
    old = SimpleNamespace(usage=SimpleNamespace(input_tokens=25, output_tokens=40, **{WRITES: None}))
    assert fix(function(body)).after(old) == (65, False)


def test_nova_has_its_own_names_for_the_cache(fix):
    body = 'u = body["usage"]\nreturn u["inputTokens"] + u["outputTokens"], u.get("cacheReadInputTokenCount")'
    counts = {"inputTokens": 25, "outputTokens": 40, "cacheReadInputTokenCount": 700, "cacheWriteInputTokenCount": 5}
    assert fix(function(body, "body", ""), unsafe=True).after({"usage": counts}) == (770, 700)


def test_googles_first_sdk_has_no_thinking_count_to_add(fix):
    body = 'return {"completion_tokens": reply.usage_metadata.candidates_token_count}'
    assert fix(function(body, "reply", "import google.generativeai")).offers == [("LU108", None)]
