"""LU104 to LU110: money, dropped and misread fields, thinking, and the recording itself."""

from snippets import (
    WITH_ANTHROPIC,
    WITH_BEDROCK,
    WITH_CHAT,
    WITH_GEMINI,
    WITH_LITELLM,
    WITH_RESPONSES,
    confidences,
    continued,
    each,
    joined,
)

WITH_SHORT_NAMES = continued(
    WITH_ANTHROPIC,
    """
    i, o = usage.input_tokens, usage.output_tokens
    r, w = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    """,
)
WITH_RESPONSES_COUNTS = continued(
    WITH_RESPONSES, "i, o, r = usage.input_tokens, usage.output_tokens, usage.input_tokens_details.cached_tokens"
)
SETS_A_BREAKPOINT = """
    def rules(text):
        return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
"""


@each(
    per_million="return (i * 3 + o * 15) / 1_000_000  # expect: LU104",
    per_token="return i * 3e-6 + o * 1.5e-5  # expect: LU104",
    per_thousand="return i / 1000 * 0.003 + o / 1000 * 0.015  # expect: LU104",
    price_table='return i * sink.prices["input"] + o * sink.prices["output"]  # expect: LU104',
    decimal="""
        from decimal import Decimal
        cost = Decimal(i) * Decimal("0.000003") + Decimal(str(o)) * Decimal("0.000015")  # expect: LU104
        return cost
    """,
    running="sink.spent_usd += i * sink.a + o * sink.b  # expect: LU104",
    no_writes="return (i * 3 + r * 0.3 + o * 15) / 1e6  # expect: LU104",
    correction_factor="return (i * 3 * 1.2 + o * 15) / 1e6  # expect: LU104",
    at_the_plain_rate="return ((i + r + w) * 3 + o * 15) / 1e6  # expect: LU104",
    same_rate_written_out="return (i * sink.rate + r * sink.rate + w * sink.rate + o * sink.out_rate)  # expect: LU104",
    charged_twice="return ((i + r + w) * 3 + r * 0.3 + w * 3.75 + o * 15) / 1e6  # expect: LU104",
)
def test_a_wrong_cost_is_reported(project, body):
    project.expect(continued(WITH_SHORT_NAMES, body))


@each(
    every_kind="return (i * 3 + r * 0.3 + w * 3.75 + o * 15) / 1e6",
    unusual_multipliers="return (i * 3 + r * 0.075 + w * 6 + o * 15) / 1e6",
    weighted="return (i + 0.1 * r + 1.25 * w) * sink.input_price + o * sink.output_price",
    writes_at_the_plain_rate_then_a_premium="return ((i + r + w) * 3 - r * 2.7 + w * 0.75 + o * 15) / 1e6",
    in_steps="""
        cost = i * 3e-6 + o * 15e-6
        if r:
            cost += r * 3e-7
        if w:
            cost += w * 3.75e-6
        return cost
    """,
    itemised="""
        costs = {"input": i * 3e-6, "output": o * 15e-6, "read": r * 3e-7, "write": w * 3.75e-6}
        return sum(costs.values())
    """,
    by_table="""
        counts = {"input": i, "output": o, "cache_read": r, "cache_write": w}
        return sum(count * sink.prices[kind] for kind, count in counts.items()) / 1e6
    """,
    rates_with_a_fallback="""
        price = sink.prices["input"]
        read_price, write_price = sink.prices.get("read", price), sink.prices.get("write", price)
        return i * price + r * read_price + w * write_price + o * sink.prices["output"]
    """,
    saving_against_no_cache="""
        cost = (i * 3 + r * 0.3 + w * 3.75 + o * 15) / 1e6
        cost_without_cache = ((i + r + w) * 3 + o * 15) / 1e6
        return cost, cost_without_cache - cost
    """,
    speed="return o / sink.seconds",
)
def test_a_right_cost_is_left_alone(project, body):
    project.expect(continued(WITH_SHORT_NAMES, body))


@each(
    reads_charged_twice="return (i * 2.5 + r * 0.25 + o * 10) / 1e6  # expect: LU104",
    reads_taken_out="return ((i - r) * 2.5 + r * 0.25 + o * 10) / 1e6",
    read_discount="return i * sink.price - r * sink.price * 0.9 + o * sink.output_price",
)
def test_pricing_an_inclusive_count(project, body):
    project.expect(continued(WITH_RESPONSES_COUNTS, body))


def test_an_inclusive_count_at_one_rate_is_low(project):
    source = continued(WITH_RESPONSES, "return (usage.input_tokens * 2.5 + usage.output_tokens * 10) / 1e6")
    assert confidences(project, source, "LU104") == ["low"]


@each(
    dict='return {"in": usage.input_tokens, "out": usage.output_tokens}  # expect: LU105',
    tuple="return reply.content[0].text, usage.input_tokens, usage.output_tokens  # expect: LU105",
    keywords="sink.record(input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)  # expect: LU105",
    sql='sink.execute("INSERT INTO calls VALUES (?, ?)", (usage.input_tokens, usage.output_tokens))  # expect: LU105',
    csv="sink.writerow([reply.id, usage.input_tokens, usage.output_tokens])  # expect: LU105",
    attributes="sink.tokens_in += usage.input_tokens  # expect: LU105\nsink.tokens_out += usage.output_tokens",
    keys='sink["input"] += usage.input_tokens  # expect: LU105\nsink["output"] += usage.output_tokens',
    counters="""
        sink.labels("input").inc(usage.input_tokens)  # expect: LU105
        sink.labels("output").inc(usage.output_tokens)
    """,
    reads_only="""
        return {"in": usage.input_tokens, "out": usage.output_tokens, "hit": usage.cache_read_input_tokens}  # expect: LU105
    """,
    beside_the_raw_reply='return {"in": usage.input_tokens, "out": usage.output_tokens, "raw": reply}  # expect: LU105',
    langfuse='sink.update(usage_details={"input": usage.input_tokens, "output": usage.output_tokens})  # expect: LU105',
)
def test_dropped_cache_counts_are_reported(project, body):
    project.expect(joined(SETS_A_BREAKPOINT, continued(WITH_ANTHROPIC, body)))


@each(
    whole="return reply.content[0].text, usage",
    dumped="sink.save(**usage.model_dump())",
    carried='return {"in": i, "out": o, "read": r, "write": w}',
    folded='return {"in": i + r + w, "out": o}',
    one_cache_count='return {"in": i, "out": o, "cached": r + w}',
    added_when_present="""
        row = {"in": i, "out": o}
        if r:
            row["read"] = r
        if w:
            row["write"] = w
        return row
    """,
    added_by_name="""
        row = {"input_tokens": i, "output_tokens": o}
        for name in ("cache_read_input_tokens", "cache_creation_input_tokens"):
            if (value := getattr(usage, name, None)) is not None:
                row[name] = value
        return row
    """,
    merged='base = {"in": i, "out": o}\nreturn {**base, "read": r, "write": w}',
    updated="row = dict(sent=i, received=o)\nrow.update(read=r, write=w)\nreturn row",
    nested='return {"in": i, "out": o, "cache": {"read": r, "write": w}}',
    in_a_second_call="sink.record(i, o)\nsink.record_cache(r, w)",
    on_a_second_line='print(f"in {i} out {o}")\nprint(f"cache read {r} written {w}")',
    output_alone='return {"out": o}',
)
def test_carried_cache_counts_are_left_alone(project, body):
    project.expect(joined(SETS_A_BREAKPOINT, continued(WITH_SHORT_NAMES, body)))


@each(
    "source",
    printed=continued(WITH_ANTHROPIC, 'print(f"in {usage.input_tokens} out {usage.output_tokens}")'),
    logged=continued(WITH_ANTHROPIC, 'sink.info("in %d out %d", usage.input_tokens, usage.output_tokens)'),
    inclusive=continued(WITH_RESPONSES, 'return {"in": usage.input_tokens, "out": usage.output_tokens}'),
    request_built_whole="""
        def ask(client, question):
            reply = client.messages.create(model="m", messages=[{"role": "user", "content": question}])
            return {"in": reply.usage.input_tokens, "out": reply.usage.output_tokens}
    """,
)
def test_a_loss_that_costs_nothing_today_is_low(project, source):
    assert confidences(project, source, "LU105") == ["low"]


def test_a_merge_that_skips_its_own_cache_fields(project):
    project.expect("""
        from dataclasses import dataclass

        @dataclass
        class Spent:
            input_tokens: int = 0
            output_tokens: int = 0
            cache_read_tokens: int = 0
            cache_write_tokens: int = 0

            def __add__(self, other: "Spent"):
                return Spent(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens)  # expect: LU105
    """)


@each(
    "source",
    chat_name_on_anthropic=continued(WITH_ANTHROPIC, "return usage.prompt_tokens  # expect: LU106"),
    total_on_anthropic=continued(WITH_ANTHROPIC, 'return getattr(usage, "total_tokens", 0)  # expect: LU106'),
    near_miss=continued(WITH_ANTHROPIC, 'return getattr(usage, "cache_read_tokens", 0)  # expect: LU106'),
    write_for_creation=continued(
        WITH_ANTHROPIC, 'return getattr(usage, "cache_write_input_tokens", 0)  # expect: LU106'
    ),
    responses_name_on_chat=continued(WITH_CHAT, "return usage.input_tokens  # expect: LU106"),
    flat_cached_on_chat=continued(WITH_CHAT, 'return getattr(usage, "cached_tokens", 0)  # expect: LU106'),
    chat_name_on_responses=continued(WITH_RESPONSES, "return usage.completion_tokens  # expect: LU106"),
    chat_details_on_responses=continued(
        WITH_RESPONSES, "return usage.prompt_tokens_details.cached_tokens  # expect: LU106"
    ),
    snake_case_on_bedrock=continued(WITH_BEDROCK, 'return usage.get("input_tokens", 0)  # expect: LU106'),
    creation_on_bedrock=continued(WITH_BEDROCK, 'return usage.get("cacheCreationInputTokens", 0)  # expect: LU106'),
    on_gemini=continued(WITH_GEMINI, 'return getattr(usage, "output_tokens", 0)  # expect: LU106'),
    tried_beside_the_right_one=continued(
        WITH_CHAT, 'return getattr(usage, "input_tokens", None) or usage.prompt_tokens'
    ),
    nested_default=continued(WITH_BEDROCK, 'return usage.get("output_tokens", usage.get("outputTokens", 0))'),
    probed=continued(
        WITH_RESPONSES, 'return usage.prompt_tokens if hasattr(usage, "prompt_tokens") else usage.input_tokens'
    ),
    computed_fallback=continued(WITH_SHORT_NAMES, 'return getattr(usage, "total_tokens", None) or i + r + w + o'),
    a_field_that_is_no_count=continued(WITH_ANTHROPIC, "return usage.service_tier, usage.server_tool_use"),
    openrouter_cost=continued(WITH_CHAT, 'return getattr(usage, "cost", 0)'),
    unknown_dialect='def spent(usage):\n    return getattr(usage, "cached_tokens", 0)',
)
def test_a_field_must_exist_in_the_dialect(project, source):
    project.expect(source)


@each(
    "source",
    getattr_default=continued(
        WITH_ANTHROPIC, 'sink.hits += getattr(usage, "cache_read_input_tokens", 0)  # expect: LU107'
    ),
    hasattr=continued(
        WITH_ANTHROPIC,
        """
        if hasattr(usage, "cache_read_input_tokens"):
            sink.hits += usage.cache_read_input_tokens  # expect: LU107
        """,
    ),
    dumped=continued(
        WITH_ANTHROPIC, 'sink.hits += usage.model_dump().get("cache_read_input_tokens", 0)  # expect: LU107'
    ),
    compared=continued(WITH_ANTHROPIC, 'return getattr(usage, "cache_read_input_tokens", 0) > 0  # expect: LU107'),
    gemini=continued(WITH_GEMINI, "sink.thinking += usage.thoughts_token_count  # expect: LU107"),
    chat_details=continued(WITH_CHAT, "return usage.prompt_tokens_details.cached_tokens  # expect: LU107"),
    litellm_details=continued(WITH_LITELLM, "return usage.completion_tokens_details.reasoning_tokens  # expect: LU107"),
    ollama="""
        import ollama

        def spent(messages):
            reply = ollama.chat(model="llama3", messages=messages)
            return reply.prompt_eval_count + reply.eval_count  # expect: LU107
    """,
    or_zero=continued(WITH_ANTHROPIC, 'sink.hits += getattr(usage, "cache_read_input_tokens", 0) or 0'),
    to_dict=continued(WITH_ANTHROPIC, 'sink.hits += usage.to_dict().get("cache_read_input_tokens", 0)'),
    none_left_out=continued(
        WITH_ANTHROPIC, 'sink.hits += usage.model_dump(exclude_none=True).get("cache_read_input_tokens", 0)'
    ),
    early_return=continued(
        WITH_GEMINI, "if usage.thoughts_token_count is None:\n    return\nsink.thinking += usage.thoughts_token_count"
    ),
    isinstance=continued(
        WITH_GEMINI, "count = usage.thoughts_token_count\nsink.thinking += count if isinstance(count, int) else 0"
    ),
    details_tested=continued(
        WITH_CHAT, "return usage.prompt_tokens_details and usage.prompt_tokens_details.cached_tokens"
    ),
    details_by_getattr=continued(WITH_CHAT, 'return getattr(usage.prompt_tokens_details, "cached_tokens", 0) or 0'),
    caught=continued(
        WITH_CHAT, "try:\n    return usage.prompt_tokens_details.cached_tokens\nexcept AttributeError:\n    return 0"
    ),
    litellm_top_level=continued(WITH_LITELLM, 'sink.hits += getattr(usage, "cache_read_input_tokens", 0)'),
    bedrock_default=continued(WITH_BEDROCK, 'sink.hits += usage.get("cacheReadInputTokens", 0)'),
)
def test_a_count_that_can_be_none_needs_a_real_guard(project, source):
    project.expect(source)


def test_the_plain_sum_on_a_final_message_is_low(project):
    body = "return usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens"
    assert confidences(project, continued(WITH_ANTHROPIC, body), "LU107") == ["low"]


@each(
    total="return prompt + answer  # expect: LU108",
    as_the_output='return {"input_tokens": prompt, "output_tokens": answer}  # expect: LU108',
    as_completion="sink.completion_tokens = answer  # expect: LU108",
    cost="return (prompt * 1.25 + answer * 10) / 1e6  # expect: LU108",
    opentelemetry='sink.set_attribute("gen_ai.usage.output_tokens", answer)  # expect: LU108',
    added='return {"input_tokens": prompt, "output_tokens": answer + (usage.thoughts_token_count or 0)}',
    by_difference='return {"output_tokens": (usage.total_token_count or 0) - prompt}',
    in_its_own_field="""
        thoughts = usage.thoughts_token_count or 0
        return {"output_tokens": answer, "reasoning_tokens": thoughts, "total_tokens": prompt + answer + thoughts}
    """,
)
def test_gemini_output_must_hold_thinking(project, body):
    counts = "prompt, answer = usage.prompt_token_count or 0, usage.candidates_token_count or 0"
    project.expect(continued(continued(WITH_GEMINI, counts), body))


def test_gemini_over_http_leaves_out_thinking(project):
    project.expect("""
        def spent(data):
            counts = data.get("usageMetadata", {})
            return counts.get("promptTokenCount", 0) + counts.get("candidatesTokenCount", 0)  # expect: LU108
    """)


METERED_SESSION = """
    class Session:
        def ask(self, text):
            reply = self.client.responses.create(model="gpt-5", input=text)
            self.tokens_used += reply.usage.total_tokens

        def shrink(self):
"""


@each(
    unread='self.items = self.client.responses.compact(model="gpt-5", input=self.items).output  # expect: LU109',
    read="""
        result = self.client.responses.compact(model="gpt-5", input=self.items)
        self.tokens_used += result.usage.total_tokens
    """,
    returned='return self.client.responses.compact(model="gpt-5", input=self.items)',
    passed_on='self.ledger.add(self.client.responses.compact(model="gpt-5", input=self.items))',
    another_call='self.items = self.client.responses.create(model="gpt-5", input=self.items).output',
)
def test_compaction_is_billed(project, body):
    project.expect(continued(METERED_SESSION, body))


def test_compaction_in_a_project_that_counts_nothing_is_left_alone(project):
    project.expect('def shrink(client, items):\n    return client.responses.compact(model="m", input=items).output')


@each(
    inside_the_try="""
        try:
            result = call()
            record_usage(result, ok=True)  # expect: LU110
            return result
        except Exception:
            record_usage(None, ok=False)
            raise
    """,
    in_the_else="""
        try:
            result = call()
        except Exception:
            record_usage(None, ok=False)
            raise
        else:
            record_usage(result, ok=True)
        return result
    """,
    with_its_own_guard="""
        try:
            result = call()
            with contextlib.suppress(Exception):
                record_usage(result, ok=True)
            return result
        except Exception:
            record_usage(None, ok=False)
            raise
    """,
)
def test_recording_must_not_fail_the_call(project, body):
    project.expect(continued("import contextlib\nfrom metering import record_usage\n\ndef measured(call):", body))
