"""Guards, running totals and near misses in their less usual spellings."""

from snippets import WITH_ANTHROPIC, WITH_CHAT, WITH_GEMINI, WITH_RESPONSES, continued, each, joined

CACHE = "(usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)"
CHAT_STREAM = """
    import openai

    def relay(request, sink):
        options = {"include_usage": True}
        for chunk in openai.OpenAI().chat.completions.create(stream=True, stream_options=options, **request):
"""


@each(
    added_twice=f"""
        sink.totals[sink.user] += usage.input_tokens + usage.output_tokens
        sink.totals[sink.user] += {CACHE}
    """,
    set_and_then_added=f"""
        sink.totals[reply.model] = usage.input_tokens + usage.output_tokens
        sink.totals[reply.model] += {CACHE}
    """,
    spelled_out=f"""
        totals, day = sink.totals, sink.today()
        totals[day] = totals.get(day, 0) + usage.input_tokens + usage.output_tokens
        totals[day] = totals[day] + {CACHE}
    """,
    a_key_of_two_parts=f"""
        sink.totals[sink.user, f"{{sink.day}}"] += usage.input_tokens + usage.output_tokens
        sink.totals[sink.user, f"{{sink.day}}"] += {CACHE}
    """,
    a_field_of_the_entry=f"""
        from collections import defaultdict

        days = defaultdict(lambda: {{"tokens": 0}})
        days[sink.day]["tokens"] += usage.input_tokens + usage.output_tokens
        days[sink.day]["tokens"] += {CACHE}
    """,
    a_field_of_a_literal_dicts_entry=f"""
        days = {{}}
        days[sink.day]["tokens"] += usage.input_tokens + usage.output_tokens
        days[sink.day]["tokens"] += {CACHE}
    """,
    a_field_of_a_calls_result=f"""
        sink.row(sink.day).tokens += usage.input_tokens + usage.output_tokens
        sink.row(sink.day).tokens += {CACHE}
    """,
    the_cache_comes_first=f"""
        sink.totals[sink.user] += {CACHE}
        sink.totals[sink.user] += usage.input_tokens + usage.output_tokens
    """,
    the_cache_goes_elsewhere=f"""
        sink.totals[sink.user] += usage.input_tokens + usage.output_tokens  # expect: LU101
        sink.cached[sink.user] += {CACHE}
    """,
)
def test_a_total_under_a_key_that_is_not_known(project, body):
    project.expect(continued(WITH_ANTHROPIC, body))


@each(
    suppressed="""
        with suppress(AttributeError, TypeError):
            return usage.prompt_tokens_details.cached_tokens + 1
    """,
    another_error_suppressed="""
        with suppress(KeyError):
            return usage.prompt_tokens_details.cached_tokens  # expect: LU107
    """,
)
def test_errors_that_are_suppressed(project, body):
    project.expect(joined("from contextlib import suppress", continued(WITH_CHAT, body)))


@each("test", none_among_them="None not in (asked, total)", all_set="all((asked, total))")
def test_several_counts_tested_at_once(project, test):
    body = f"""
        asked, total = usage.prompt_token_count, usage.total_token_count
        if {test}:
            return total - asked
    """
    project.expect(continued(WITH_GEMINI, body))


@each("test", a_flag="self.input_includes_cache", the_provider='self.provider == "openai"')
def test_a_record_that_says_which_convention_it_holds(project, test):
    record = f"""
        from dataclasses import dataclass

        @dataclass
        class Spent:
            input_tokens: int
            output_tokens: int
            cache_tokens: int
            provider: str = "anthropic"
            input_includes_cache: bool = False

            @property
            def total(self):
                if {test}:
                    return self.input_tokens + self.output_tokens
                return self.input_tokens + self.output_tokens + self.cache_tokens
    """
    body = f"return Spent(usage.input_tokens, usage.output_tokens, {CACHE})"
    project.expect(joined(record, continued(WITH_ANTHROPIC, body)))


@each(
    "source",
    thinking_outside_the_details=continued(WITH_RESPONSES, 'getattr(usage, "reasoning_tokens", 0)  # expect: LU106'),
    geminis_thinking=continued(WITH_GEMINI, 'getattr(usage, "thinking_token_count", 0)  # expect: LU106'),
    geminis_cache=continued(WITH_GEMINI, 'getattr(usage, "cached_token_count", 0)  # expect: LU106'),
    geminis_output=continued(WITH_GEMINI, 'getattr(usage, "output_token_count", 0)  # expect: LU106'),
    the_agent_sdks_dict="""
        from claude_agent_sdk import ResultMessage, query

        async def written(prompt):
            async for message in query(prompt=prompt):
                if isinstance(message, ResultMessage):
                    return getattr(message.usage, "output_tokens", 0)  # expect: LU106
    """,
)
def test_near_misses(project, source):
    project.expect(source)


def test_hits_taken_from_deepseeks_misses(project):
    body = "return usage.prompt_cache_miss_tokens - usage.prompt_cache_hit_tokens  # expect: LU111"
    project.expect(continued(WITH_CHAT, body))


def test_counts_captured_by_a_pattern(project):
    project.expect("""
        def converted(reply):
            match reply:
                case {"usageMetadata": {"promptTokenCount": asked, "candidatesTokenCount": given}}:
                    return {"prompt_tokens": asked, "completion_tokens": given}  # expect: LU108
    """)


def test_bedrocks_events_told_apart_by_patterns(project):
    project.expect("""
        def relay(client, request, sink):
            for event in client.converse_stream(**request)["stream"]:
                match event:
                    case {"messageStop": _}:
                        return  # expect: LU205
                    case {"metadata": {"usage": usage}}:
                        sink.add(usage)
    """)


@each(
    once_for_each_choice="""
        for choice in chunk.choices:
            sink.add(choice.delta.content, chunk.usage)  # expect: LU205
    """,
    after_the_choices="""
        for choice in chunk.choices:
            sink.show(choice.delta.content)
        if chunk.usage:
            sink.add(chunk.usage)
    """,
)
def test_usage_and_a_loop_over_the_choices(project, body):
    project.expect(continued(CHAT_STREAM, body))


@each("helper", asks='request["stream_options"] = {"include_usage": True}', does_not='request["temperature"] = 0')
def test_a_helper_that_changes_the_request_in_place(project, helper):
    mark = "" if "include_usage" in helper else "# expect: LU204"
    project.expect(f"""
        import openai

        def prepare(request):
            {helper}

        def relay(history, sink):
            request = {{"model": "gpt-5", "messages": history, "stream": True}}
            prepare(request)
            for chunk in openai.OpenAI().chat.completions.create(**request):  {mark}
                if chunk.usage:
                    sink.add(chunk.usage)
    """)


@each("made", validated="Spent.model_validate(usage.model_dump())", unpacked="Spent(**usage.model_dump())")
def test_a_model_that_is_filled_whole(project, made):
    model = """
        from pydantic import BaseModel

        class Spent(BaseModel):
            input_tokens: int
            output_tokens: int

            @property
            def total(self):
                return self.input_tokens + self.output_tokens  # expect: LU101
    """
    project.expect(joined(model, continued(WITH_ANTHROPIC, f"return {made}")))


def test_details_that_are_tested_on_a_reply_out_of_sight(project):
    project.expect("""
        def thinking(replies, key):
            reply = replies.last if key else (replies.head, replies.stream)
            if reply.usage and reply.usage.completion_tokens_details:
                return reply.usage.completion_tokens_details.reasoning_tokens
    """)


@each(
    "extra",
    a_premium_by_lifetime="written * (1.0 if sink.hourly else 0.25) * rate",
    the_whole_price_again="written * 1.25 * rate  # expect: LU104",
)
def test_writes_priced_as_input_and_then_again(project, extra):
    body = f"""
        rate, read, written = sink.input_price, usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
        return (usage.input_tokens + written) * rate + read * rate * 0.1 + {extra}
    """
    project.expect(continued(WITH_ANTHROPIC, body))


def test_a_place_with_a_finding_of_its_own_is_not_listed_under_another(project):
    found = project.expect("""
        def converted(event):
            if event["type"] == "message":
                usage = event["usage"]
                return {"prompt_tokens": usage["input_tokens"], "completion_tokens": usage["output_tokens"]}  # expect: LU102
            if event["type"] == "message_start":
                return {"prompt_tokens": event["message"]["usage"]["input_tokens"]}  # expect: LU102
            if event["type"] == "message_delta":
                return {"completion_tokens": event["usage"]["output_tokens"]}
    """)
    places = [finding["location"] for finding in found]
    assert not [step for finding in found for step in finding["related"] if step["location"] in places]


def test_the_turns_of_an_unrolled_loop_add_to_different_entries(project):
    body = """
        for key in ("input_tokens", "output_tokens"):
            sink.totals[key] += getattr(usage, key)
    """
    project.expect(continued(WITH_ANTHROPIC, body), "--select", "LU101")


def test_a_type_test_holds_for_a_value_that_is_worked_out_later(project):
    project.expect("""
        def member(holder, name):
            return holder.get(name) if isinstance(holder, dict) else getattr(holder, name, None)

        def cached(usage):
            reported = member(member(usage, "prompt_tokens_details"), "cached_tokens")
            return int(reported) if isinstance(reported, int) else 0

        def reads(sink):
            return cached(sink.last())

        def unbilled(sink, reply):
            sink.keep(reply.usage.prompt_tokens - reads(sink))
    """)


@each(
    by_default='sink.keep(dump.get("prompt_tokens_details", {}).get("cached_tokens") or 0)  # expect: LU107',
    by_or='sink.keep((dump.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)',
)
def test_a_dump_has_none_for_its_details(project, body):
    project.expect(continued(WITH_CHAT, f"dump = usage.model_dump()\n{body}"))


@each(
    by_default='sink.keep(int(getattr(usage, "thoughts_token_count", 0)))  # expect: LU107',
    by_or="sink.keep(int(usage.thoughts_token_count or 0))",
)
def test_none_is_no_number(project, body):
    project.expect(continued(WITH_GEMINI, body))
