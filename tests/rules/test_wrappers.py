"""Usage that reaches a sum through the layers that projects put around an SDK."""

from snippets import WITH_ANTHROPIC, WITH_CHAT, WITH_LITELLM, continued, each, joined
from two_providers import faults


@each(
    the_dict_of_its_attributes="""
        counts = usage.__dict__
        return counts["input_tokens"] + counts["output_tokens"]  # expect: LU101
    """,
    a_reply_that_may_be_raw="""
        parsed = reply.parse() if hasattr(reply, "parse") else reply
        return parsed.usage.input_tokens + usage.output_tokens  # expect: LU101
    """,
    a_subtraction_beside_an_unknown_one="""
        return usage.input_tokens - (usage.cache_read_input_tokens or 0) - sink.audio  # expect: LU111
    """,
    an_unknown_term_that_may_hold_the_cache="""
        return usage.input_tokens + sink.carried - (usage.cache_read_input_tokens or 0)
    """,
)
def test_one_reply(project, body):
    project.expect(continued(WITH_ANTHROPIC, body))


def test_a_meter_that_a_context_manager_yields(project):
    meter = """
        from contextlib import contextmanager

        class Meter:
            def add(self, prompt, answer):
                self.spent = prompt + answer  # expect: LU101

        @contextmanager
        def metered():
            yield Meter()
    """
    body = """
        with metered() as meter:
            meter.add(usage.input_tokens, usage.output_tokens)
    """
    project.expect(joined(meter, continued(WITH_ANTHROPIC, body)))


def test_a_caller_that_knows_only_a_protocol(project):
    project.expect(
        """
        from claude import Claude
        from ports import Model

        MODELS = {"claude": Claude}

        def spent(model: Model, text):
            taken, given = model.measure(text)
            return taken + given  # expect: LU101
        """,
        ports="""
            from typing import Protocol

            class Model(Protocol):
                def measure(self, text): ...
        """,
        claude="""
            import anthropic

            class Claude:
                def measure(self, text):
                    usage = anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", messages=text).usage
                    return usage.input_tokens, usage.output_tokens
        """,
    )


def test_a_branch_that_names_what_the_reply_becomes(project):
    source = """
        def claude_to_openai(reply):
            usage = reply["usage"]
            return {"usage": {"prompt_tokens": usage["input_tokens"], "completion_tokens": usage["output_tokens"]}}

        def relay(reply, wanted):
            if wanted == "openai":
                return claude_to_openai(reply)
            return reply
    """
    assert faults(project, source) == ["LU102"]


def test_a_span_attribute_that_a_helper_sets_again_in_full(project):
    helper = """
        def record_cache(span, usage):
            cache = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
            span.set_attribute("llm.usage.total_tokens", usage.input_tokens + cache + usage.output_tokens)
    """
    body = """
        sink.set_attribute("llm.usage.total_tokens", usage.input_tokens + usage.output_tokens)
        record_cache(sink, usage)
    """
    project.expect(joined(helper, continued(WITH_ANTHROPIC, body)))


def test_an_empty_usage_that_other_methods_fill(project):
    project.expect("""
        import anthropic

        class Traced:
            def __init__(self, span):
                self.span = span
                self.reply = {"usage": {}}

            def finish(self):
                usage = self.reply["usage"]
                return {
                    "input_tokens": usage.get("input_tokens", 0),
                    "output_tokens": usage.get("output_tokens", 0),
                    "cache_read_input_tokens": usage.get("cache_read_input_tokens", 0),
                    "cache_creation_input_tokens": usage.get("cache_creation_input_tokens", 0),
                }

            def size(self):
                usage = self.reply["usage"]
                return usage["input_tokens"] + usage["output_tokens"]  # expect: LU101
    """)


def test_a_shared_reader_adds_the_cache_only_under_anthropics_names(project):
    reader = """
        def prompt_size(usage):
            size = usage.get("prompt_tokens") or usage.get("input_tokens") or 0
            if "prompt_tokens" not in usage:
                size += (usage.get("cache_read_input_tokens") or 0) + (usage.get("cache_creation_input_tokens") or 0)
            return size
    """
    project.expect(joined(reader, continued(WITH_LITELLM, "return prompt_size(usage.model_dump())")))


def test_an_embedding_read_by_a_helper_has_no_cache(project):
    project.expect("""
        import openai

        def _counts(reply):
            return {"prompt_tokens": reply["usage"]["input_tokens"]}

        def _spent(reply):
            return _counts(reply)

        def bedrock_embeddings(response):
            return _spent(response.json()["result"])
    """)


@each(
    "output",
    with_the_thinking="usage.completion_tokens,  # expect: LU103",
    without_it="usage.completion_tokens - thinking,",
)
def test_an_output_count_put_in_geminis_format(project, output):
    body = f"""
        from google.genai import types

        details = usage.completion_tokens_details
        thinking = (details.reasoning_tokens or 0) if details else 0
        return types.GenerateContentResponseUsageMetadata(
            prompt_token_count=usage.prompt_tokens,
            candidates_token_count={output}
            thoughts_token_count=thinking,
        )
    """
    project.expect(continued(WITH_CHAT, body))


def test_a_subtraction_that_suits_the_other_provider_is_mended_in_the_adapter(project):
    [finding] = project.expect(
        """
        from adapters.claude import ask

        def uncached(request):
            spent = ask(request)
            return spent.input_tokens - spent.cached_tokens
        """,
        spending="""
            from dataclasses import dataclass

            @dataclass
            class Spent:
                input_tokens: int
                cached_tokens: int
                written: int = 0
        """,
        adapters__claude="""
            import anthropic
            from spending import Spent

            def ask(request):
                usage = anthropic.Anthropic().messages.create(**request).usage
                return Spent(
                    input_tokens=usage.input_tokens,  # expect: LU111
                    cached_tokens=usage.cache_read_input_tokens or 0,
                    written=usage.cache_creation_input_tokens or 0,
                )
        """,
        adapters__openai_chat="""
            from spending import Spent

            def convert(prompt, cached):
                return Spent(input_tokens=prompt, cached_tokens=cached)
        """,
    )
    assert "in `uncached`" in finding["message"]


def test_another_requests_input_does_not_stand_in_for_a_streams_start(project):
    body = """
        sink.first = usage.input_tokens + (usage.cache_read_input_tokens or 0)
        for event in client.messages.create(model="claude-sonnet-4-5", stream=True, **request):
            if event.type == "message_delta":
                sink.second = event.usage.input_tokens  # expect: LU203
    """
    project.expect(continued(WITH_ANTHROPIC, body), "--select", "LU203")


def test_a_handler_of_responses_events_that_also_gets_anthropics(project):
    project.expect("""
        def on_event(event, sink):
            if event["type"] == "response.completed":
                sink.size = event["response"]["usage"]["input_tokens"] + event["response"]["usage"]["output_tokens"]
            elif event["type"] == "message_start":
                usage = event["message"]["usage"]
                sink.size = usage["input_tokens"] + usage["output_tokens"]  # expect: LU101
    """)


COUNTING = """
    import asyncio
    from functools import partial

    import anthropic

    def measure(model, text):
        usage = anthropic.Anthropic().messages.create(model=model, messages=text).usage
        return usage.input_tokens, usage.output_tokens

    async def spent(loop, text):
"""


@each(
    "call",
    called_later='partial(measure, "claude-sonnet-4-5")(text)',
    in_an_executor='await loop.run_in_executor(None, partial(measure, "claude-sonnet-4-5", text))',
    in_a_thread='await asyncio.to_thread(partial(measure, text=text), "claude-sonnet-4-5")',
)
def test_counts_that_come_back_through_a_partial(project, call):
    body = f"""
        input_tokens, output_tokens = {call}
        return input_tokens + output_tokens  # expect: LU101
    """
    project.expect(continued(COUNTING, body))


def test_the_reply_of_the_turn_before(project):
    project.expect("""
        import anthropic

        def converse(history):
            reply = None
            while True:
                if reply and reply.usage.input_tokens + reply.usage.output_tokens > 90_000:  # expect: LU101
                    return history
                reply = anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", messages=history)
    """)


def test_a_request_made_by_a_function_that_is_retried(project):
    waiting = "\n".join(f"            log.debug('still waiting for the quota, check {step}')" for step in range(30))
    project.expect(f"""
        import openai

        def patiently(attempt, log):
{waiting}
            return attempt()

        def ask(client, history, log):
            reply = patiently(lambda: client.messages.create(model="claude-sonnet-4-5", messages=history), log)
            return reply.usage.input_tokens + reply.usage.output_tokens  # expect: LU101
    """)


def test_the_advice_for_a_total_whose_counts_are_also_priced(project):
    body = """
        sink.total = usage.input_tokens + usage.output_tokens  # expect: LU101
        sink.cost = usage.input_tokens * 3e-6 + usage.output_tokens * 15e-6
    """
    [finding] = project.expect(continued(WITH_ANTHROPIC, body))
    assert finding["help"].endswith("the cost needs them too, each at its own rate")


def test_the_advice_for_a_total_in_a_function_that_gets_only_numbers(project):
    helper = """
        def total(prompt, answer):
            return prompt + answer  # expect: LU101
    """
    [finding] = project.expect(
        joined(helper, continued(WITH_ANTHROPIC, "total(usage.input_tokens, usage.output_tokens)"))
    )
    assert finding["help"].endswith("pass what is missing on from `ask`")
