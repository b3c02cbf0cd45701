"""LU101, LU102, LU103 and LU111: a kind of token is missing, there twice, or negative."""

from snippets import (
    WITH_ANTHROPIC,
    WITH_BEDROCK,
    WITH_CHAT,
    WITH_GEMINI,
    WITH_LITELLM,
    WITH_RESPONSES,
    continued,
    each,
    joined,
)

WITH_CACHE_COUNTS = continued(
    WITH_ANTHROPIC, "read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0"
)


@each(
    plain="return usage.input_tokens + usage.output_tokens  # expect: LU101",
    without_reads="return usage.input_tokens + written + usage.output_tokens  # expect: LU101",
    without_writes="return usage.input_tokens + read + usage.output_tokens  # expect: LU101",
    in_two_steps="""
        total = usage.input_tokens
        total += usage.output_tokens  # expect: LU101
        return total
    """,
    attribute_in_two_steps="""
        sink.used += usage.input_tokens
        sink.used += usage.output_tokens  # expect: LU101
    """,
    sum_of_a_list="return sum([usage.input_tokens, usage.output_tokens])  # expect: LU101",
    sum_over_names='return sum(getattr(usage, n) for n in ("input_tokens", "output_tokens"))  # expect: LU101',
    converted="return int(usage.input_tokens or 0) + int(usage.output_tokens or 0)  # expect: LU101",
    into_a_budget="sink.remaining -= usage.input_tokens + usage.output_tokens  # expect: LU101",
    per_key='sink[request["user"]] = sink.get(request["user"], 0) + usage.input_tokens + usage.output_tokens  # expect: LU101',
    against_a_quota="""
        if usage.input_tokens + usage.output_tokens > 50_000:  # expect: LU101
            raise RuntimeError("over quota")
    """,
    in_an_f_string='return f"{usage.input_tokens + usage.output_tokens:,} tokens"  # expect: LU101',
    metric='sink.labels(model="claude").inc(usage.input_tokens + usage.output_tokens)  # expect: LU101',
    one_fault_with_many_sinks="""
        total = usage.input_tokens + usage.output_tokens  # expect: LU101
        sink.save(total_tokens=total)
        print(usage.input_tokens + usage.output_tokens)
        return total
    """,
    ttl_split_short_of_reads="""
        split = usage.cache_creation
        written = split.ephemeral_5m_input_tokens + split.ephemeral_1h_input_tokens if split else 0
        return usage.input_tokens + written + usage.output_tokens  # expect: LU101
    """,
)
def test_a_short_total_is_reported(project, body):
    project.expect(continued(WITH_CACHE_COUNTS, body))


@each(
    whole="return usage.input_tokens + read + written + usage.output_tokens",
    completed_later="""
        total = usage.input_tokens + usage.output_tokens
        total += read + written
        return total
    """,
    completed_when_present="""
        total = usage.input_tokens + usage.output_tokens
        if usage.cache_read_input_tokens:
            total += usage.cache_read_input_tokens
        if usage.cache_creation_input_tokens is not None:
            total += usage.cache_creation_input_tokens
        return total
    """,
    completed_in_a_loop="""
        total = usage.input_tokens + usage.output_tokens
        for name in ("cache_read_input_tokens", "cache_creation_input_tokens"):
            total += getattr(usage, name, None) or 0
        return total
    """,
    completed_on_an_attribute="""
        sink.used += usage.input_tokens + usage.output_tokens
        sink.used += read + written
    """,
    completed_in_a_dict="""
        row = {"total_tokens": usage.input_tokens + usage.output_tokens}
        row["total_tokens"] += read + written
        return row
    """,
    filtered_sum="""
        parts = [usage.input_tokens, usage.output_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens]
        return sum(filter(None, parts))
    """,
    only_compared="return usage.input_tokens + usage.output_tokens == sink.total_tokens",
    only_tested_for_zero="""
        if usage.input_tokens + usage.output_tokens == 0:
            return None
        return usage
    """,
    cache_known_to_be_zero="""
        if not read and not written:
            return usage.input_tokens + usage.output_tokens
        return usage.input_tokens + read + written + usage.output_tokens
    """,
    cache_sum_known_to_be_zero="""
        if read + written > 0:
            return usage.input_tokens + read + written + usage.output_tokens
        return usage.input_tokens + usage.output_tokens
    """,
    rate_limiter="sink.rate_limiter.consume(usage.input_tokens + written + usage.output_tokens)",
    counted_beforehand="""
        size = client.messages.count_tokens(model="m", **request)
        return size.input_tokens + usage.output_tokens
    """,
    estimated="return len(str(request)) // 4 + usage.output_tokens",
    hit_rate="return read / max(usage.input_tokens + read + written, 1)",
    ttl_split_in_place_of_the_flat_count="""
        if usage.cache_creation:
            written = usage.cache_creation.ephemeral_5m_input_tokens + usage.cache_creation.ephemeral_1h_input_tokens
        return usage.input_tokens + read + written + usage.output_tokens
    """,
)
def test_a_total_that_is_right_or_no_total_is_left_alone(project, body):
    project.expect(continued(WITH_CACHE_COUNTS, body))


def test_the_message_works_the_formula_out_on_a_sample(project):
    project.write("app.py", continued(WITH_ANTHROPIC, "return usage.input_tokens + usage.output_tokens"))
    (finding,) = project.findings()
    assert "cache_read_input_tokens" in finding["help"]
    assert "cache_creation_input_tokens" in finding["help"]
    assert [step["location"]["row"] for step in finding["related"]][:1] == [7]


@each(
    chat_reply='return {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}  # expect: LU102',
    short_of_writes='return {"prompt_tokens": usage.input_tokens + read}  # expect: LU102',
    keyword="sink.record(prompt_tokens=usage.input_tokens)  # expect: LU102",
    attribute="sink.prompt_tokens = usage.input_tokens  # expect: LU102",
    stored_key='sink["prompt_tokens"] = usage.input_tokens  # expect: LU102',
    chat_type="""
        from openai.types import CompletionUsage
        return CompletionUsage(prompt_tokens=usage.input_tokens, completion_tokens=usage.output_tokens)  # expect: LU102
    """,
    responses_reply="""
        return {"input_tokens": usage.input_tokens, "input_tokens_details": {"cached_tokens": read}}  # expect: LU102
    """,
    langchain_type="""
        from langchain_core.messages.ai import UsageMetadata
        return UsageMetadata(input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)  # expect: LU102
    """,
    langchain_message="""
        from langchain_core.messages import AIMessage
        return AIMessage("", usage_metadata={"input_tokens": usage.input_tokens})  # expect: LU102
    """,
    pydantic_ai="""
        from pydantic_ai.usage import RequestUsage
        return RequestUsage(input_tokens=usage.input_tokens, cache_read_tokens=read)  # expect: LU102
    """,
    agents_sdk="""
        from agents import Usage
        return Usage(requests=1, input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)  # expect: LU102
    """,
    opentelemetry='sink.set_attribute("gen_ai.usage.input_tokens", usage.input_tokens)  # expect: LU102',
    opentelemetry_dict='sink.set_attributes({"gen_ai.usage.input_tokens": usage.input_tokens})  # expect: LU102',
    opentelemetry_constant="""
        from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as names
        sink.set_attribute(names.GEN_AI_USAGE_INPUT_TOKENS, usage.input_tokens)  # expect: LU102
    """,
    opentelemetry_built_name="""
        prefix = "gen_ai.usage"
        sink.set_attribute(f"{prefix}.input_tokens", usage.input_tokens)  # expect: LU102
    """,
    openinference='sink.set_attribute("llm.token_count.prompt", usage.input_tokens)  # expect: LU102',
    openinference_pairs="""
        from openinference.semconv.trace import SpanAttributes
        yield SpanAttributes.LLM_TOKEN_COUNT_PROMPT, usage.input_tokens  # expect: LU102
    """,
    context_check="""
        if usage.input_tokens > sink.context_window * 0.8:  # expect: LU102
            sink.compact()
    """,
    context_share="return 100 * usage.input_tokens / sink.MAX_CONTEXT_TOKENS  # expect: LU102",
    context_left="return sink.context_limit - usage.input_tokens  # expect: LU102",
    with_its_total="""
        return {
            "prompt_tokens": usage.input_tokens,  # expect: LU102
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens + usage.output_tokens,
        }
    """,
)
def test_an_exclusive_count_in_an_inclusive_slot_is_reported(project, body):
    project.expect(continued(WITH_CACHE_COUNTS, body))


@each(
    whole='return {"prompt_tokens": usage.input_tokens + read + written, "completion_tokens": usage.output_tokens}',
    merely_named="""
        prompt_tokens = usage.input_tokens
        return prompt_tokens + read + written
    """,
    completed_later="""
        out = {"prompt_tokens": usage.input_tokens}
        if read or written:
            out["prompt_tokens"] += read + written
        return out
    """,
    completed_attribute="""
        sink.prompt_tokens = usage.input_tokens
        sink.prompt_tokens += read
        sink.prompt_tokens += written
    """,
    writes_priced_apart="""
        sink.prompt_tokens = usage.input_tokens + read
        sink.cost = usage.input_tokens * 3e-6 + read * 3e-7 + written * 3.75e-6 + usage.output_tokens * 15e-6
    """,
    langfuse="""
        sink.update(usage_details={
            "input": usage.input_tokens,
            "output": usage.output_tokens,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        })
    """,
    whole_context_check="return usage.input_tokens + read + written > sink.context_window",
)
def test_a_prompt_count_that_is_whole_or_exclusive_on_purpose_is_left_alone(project, body):
    project.expect(continued(WITH_CACHE_COUNTS, body))


def test_a_record_that_is_exclusive_on_purpose_has_only_a_short_total(project):
    body = """
        return {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "total_tokens": usage.input_tokens + usage.output_tokens,  # expect: LU101
        }
    """
    project.expect(continued(WITH_CACHE_COUNTS, body))


def test_a_field_that_its_own_class_treats_as_inclusive(project):
    record = """
        from dataclasses import dataclass

        @dataclass
        class Spent:
            sent: int
            cached: int

            @property
            def uncached(self):
                return self.sent - self.cached
    """
    project.write("app.py", joined(record, continued(WITH_CACHE_COUNTS, "return Spent(usage.input_tokens, read)")))
    assert [finding["code"] for finding in project.findings()] in (["LU102"], ["LU111"])


CACHED = "cached = usage.prompt_tokens_details.cached_tokens or 0 if usage.prompt_tokens_details else 0"
WITH_CACHED_CHAT = continued(WITH_CHAT, CACHED)


@each(
    "source",
    chat=continued(WITH_CACHED_CHAT, "return usage.prompt_tokens + cached  # expect: LU103"),
    chat_total=continued(WITH_CACHED_CHAT, "return usage.total_tokens + cached  # expect: LU103"),
    reasoning=continued(
        WITH_RESPONSES, "return usage.output_tokens + usage.output_tokens_details.reasoning_tokens  # expect: LU103"
    ),
    litellm=continued(
        WITH_LITELLM, 'return usage.prompt_tokens + getattr(usage, "cache_read_input_tokens", 0)  # expect: LU103'
    ),
    deepseek=continued(WITH_CHAT, "return usage.prompt_tokens + usage.prompt_cache_hit_tokens  # expect: LU103"),
    gemini=continued(
        WITH_GEMINI, "return (usage.prompt_token_count or 0) + (usage.cached_content_token_count or 0)  # expect: LU103"
    ),
    gemini_total=continued(
        WITH_GEMINI, "return (usage.total_token_count or 0) + (usage.thoughts_token_count or 0)  # expect: LU103"
    ),
    bedrock_total=continued(
        WITH_BEDROCK, 'return usage["totalTokens"] + usage.get("cacheReadInputTokens", 0)  # expect: LU103'
    ),
    ttl_split_and_flat=continued(
        WITH_CACHE_COUNTS,
        """
        if split := usage.cache_creation:
            return written + split.ephemeral_5m_input_tokens + split.ephemeral_1h_input_tokens  # expect: LU103
        """,
    ),
    added_again=continued(
        WITH_CACHE_COUNTS,
        """
        prompt = usage.input_tokens + read + written
        return prompt + usage.output_tokens + read  # expect: LU103
        """,
    ),
    langchain="""
        def spent(message):
            usage = message.usage_metadata
            return usage["input_tokens"] + usage.get("input_token_details", {}).get("cache_read", 0)  # expect: LU103
    """,
    pydantic_ai="""
        from pydantic_ai.usage import RunUsage

        def spent(usage: RunUsage):
            return usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens  # expect: LU103
    """,
    anthropic_type=continued(
        WITH_CACHED_CHAT,
        """
        from anthropic.types import Usage
        return Usage(input_tokens=usage.prompt_tokens, cache_read_input_tokens=cached)  # expect: LU103
        """,
    ),
    anthropic_reply=continued(
        WITH_CACHED_CHAT,
        """
        counts = {"input_tokens": usage.prompt_tokens, "cache_read_input_tokens": cached}  # expect: LU103
        return {"type": "message", "role": "assistant", "usage": counts}
        """,
    ),
    langfuse=continued(
        WITH_CACHED_CHAT,
        'sink.update(usage_details={"input": usage.prompt_tokens, "cache_read_input_tokens": cached})  # expect: LU103',
    ),
)
def test_tokens_counted_twice_are_reported(project, source):
    project.expect(source)


@each(
    subtracted_first="""
        from anthropic.types import Usage
        return Usage(input_tokens=usage.prompt_tokens - cached, cache_read_input_tokens=cached)
    """,
    clamped='sink.update(usage_details={"input": max(usage.prompt_tokens - cached, 0), "input_cached": cached})',
    clamped_the_other_way="return max(0, usage.prompt_tokens - min(cached, usage.prompt_tokens)) + cached",
    subtracted_when_present="""
        fresh = usage.prompt_tokens
        if cached:
            fresh -= cached
        sink.update(usage_details={"input": fresh, "cache_read_input_tokens": cached})
    """,
    key_names_alone='return {"input_tokens": usage.prompt_tokens, "cache_read_input_tokens": cached}',
    strands="""
        from strands.types.event_loop import Usage
        return Usage(inputTokens=usage.prompt_tokens, cacheReadInputTokens=cached)
    """,
    hits_and_misses="return usage.prompt_cache_hit_tokens + usage.prompt_cache_miss_tokens",
    two_calls="""
        again = client.chat.completions.create(model="gpt-5", **request).usage
        return usage.prompt_tokens + again.prompt_tokens
    """,
    separate_running_totals="""
        sink.prompt_tokens += usage.prompt_tokens
        sink.cached_tokens += cached
    """,
    hit_rate="return cached / usage.prompt_tokens",
)
def test_an_inclusive_count_handled_properly_is_left_alone(project, body):
    project.expect(continued(WITH_CACHED_CHAT, body))


@each(
    "source",
    reads=continued(WITH_CACHE_COUNTS, "return usage.input_tokens - read  # expect: LU111"),
    clamped=continued(WITH_CACHE_COUNTS, "return max(0, usage.input_tokens - read - written)  # expect: LU111"),
    in_place=continued(
        WITH_CACHE_COUNTS, "fresh = usage.input_tokens\nfresh -= written  # expect: LU111\nreturn fresh"
    ),
    bedrock=continued(
        WITH_BEDROCK, 'return usage["inputTokens"] - usage.get("cacheReadInputTokens", 0)  # expect: LU111'
    ),
    a_second_time=continued(
        WITH_CACHED_CHAT, "fresh = usage.prompt_tokens - cached\nreturn fresh - cached  # expect: LU111"
    ),
    added_first=continued(WITH_CACHE_COUNTS, "whole = usage.input_tokens + read + written\nreturn whole - read"),
    net_saving=continued(WITH_CACHE_COUNTS, "return read * 0.9 - written * 0.25"),
    reads_less_writes=continued(WITH_CACHE_COUNTS, "return read - written"),
)
def test_only_a_count_that_holds_the_cache_can_lose_it(project, source):
    project.expect(source)
