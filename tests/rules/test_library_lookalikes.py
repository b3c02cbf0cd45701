"""Correct code, as libraries and their instrumentation write it, that comes close to a fault."""

from snippets import WITH_CHAT, WITH_GEMINI, confidences, continued, each

MARKER = '{"type": "ephemeral"}'


@each(
    each_part_is_clamped_to_what_is_left="""
        details = usage.prompt_tokens_details
        if details:
            rest = usage.prompt_tokens - min(details.cache_write_tokens or 0, usage.prompt_tokens)
            return rest - min(details.cached_tokens or 0, rest)
    """,
    parts_under_computed_keys="""
        details = usage.prompt_tokens_details
        if details:
            parts = {f"{sink.tier}_read": details.cached_tokens, f"{sink.tier}_write": details.cache_write_tokens}
            return usage.prompt_tokens - (parts[f"{sink.tier}_read"] or 0) - (parts[f"{sink.tier}_write"] or 0)
    """,
    hasattr_is_false_for_none="""
        details = usage.completion_tokens_details
        if hasattr(details, "reasoning_tokens"):
            sink.note(details.reasoning_tokens)
    """,
    a_test_of_the_type="""
        details = usage.prompt_tokens_details
        cached = details.cached_tokens if details else None
        return type(cached) is int and cached > 100
    """,
    a_vendors_extra_field="""
        return usage.model_extra.get("cached_tokens")
    """,
)
def test_chat_usage(project, body):
    project.expect(continued(WITH_CHAT, body))


def test_a_sum_that_only_tests_for_any_usage(project):
    project.expect(
        continued(WITH_GEMINI, "return (usage.prompt_token_count or 0) + (usage.cached_content_token_count or 0) > 0")
    )


@each(
    "source",
    a_step_of_the_assistants_api="""
        from openai.types.beta.threads.runs import RunStep

        def size(step: RunStep):
            return step.usage.prompt_tokens
    """,
    a_model_built_without_validation="""
        from openai.types.chat import ChatCompletion

        def wrapped(theirs) -> ChatCompletion:
            return ChatCompletion.construct(usage=theirs.spent)

        def size(theirs):
            return wrapped(theirs).usage.input_tokens
    """,
    what_langchain_keeps_unconverted="""
        from langchain_core.outputs import LLMResult

        def size(result: LLMResult):
            return result.generations[0][0].generation_info["usage_metadata"].get("prompt_token_count", 0)
    """,
    a_format_with_its_own_name_for_writes="""
        def parse(event):
            return {
                "input": event.get("input_tokens"), "output": event.get("output_tokens"),
                "read": event.get("cache_read_input_tokens"), "written": event.get("cache_write_input_tokens"),
            }
    """,
    a_reader_of_litellms_usage="""
        def export_litellm(span, usage):
            span.set_attribute("gen_ai.usage.input_tokens", usage.get("prompt_tokens", usage.get("input_tokens")))
            span.set_attribute("cached", usage.get("cache_read_input_tokens"))
    """,
    the_trace_of_a_bedrock_agent="""
        def total(step):
            usage = step["modelInvocationOutput"]["metadata"]["usage"]
            return usage["inputTokens"] + usage["outputTokens"]
    """,
    events_told_by_the_name_of_their_class="""
        def note(event, totals):
            if type(event).__name__ == "RawMessageStartEvent":
                usage = event.message.usage
                totals.prompt = usage.input_tokens + (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
            elif type(event).__name__ == "RawMessageDeltaEvent":
                totals.output = event.usage.output_tokens
    """,
    a_realtime_event="""
        from openai.types.realtime import ResponseDoneEvent

        def cached(event: ResponseDoneEvent):
            return event.response.usage.model_dump()["input_token_details"]["cached_tokens"]
    """,
    litellms_responses="""
        import litellm

        async def size(request):
            return (await litellm.aresponses(model="m", **request)).usage.input_tokens
    """,
    the_right_details_through_a_helper="""
        from helpers import dig

        def cached(client, request):
            usage = client.responses.create(model="m", **request).usage
            return dig(usage, "input_tokens_details", "cached_tokens") or getattr(usage, "cache_read_input_tokens", 0)
    """,
    geminis_names_as_aliases_in_another_providers_adapter="""
        def mistral_counts(usage):
            return {
                "prompt_tokens": usage.get("prompt_tokens") or usage.get("prompt_token_count"),
                "completion_tokens": usage.get("completion_tokens") or usage.get("candidates_token_count"),
            }
    """,
    a_log_of_claude_code="""
        def total(row):
            fresh = row.get("input_tokens") or row.get("inputTokens") or 0
            written = row.get("cache_creation_input_tokens") or row.get("cacheCreationInputTokens") or 0
            read = row.get("cache_read_input_tokens") or row.get("cacheReadInputTokens") or 0
            return fresh + written + read + (row.get("output_tokens") or row.get("outputTokens") or 0)
    """,
    a_counter_that_shares_a_name_with_gemini="""
        def total(event):
            return event.prompt_token_count + event.completion_token_count
    """,
    a_class_that_adds_the_reads_back="""
        from dataclasses import dataclass

        @dataclass
        class Spent:
            prompt_tokens: int
            cached_tokens: int

            @property
            def whole_prompt(self):
                return self.prompt_tokens + self.cached_tokens

        def ask(client, request):
            usage = client.messages.create(model="m", **request).usage
            return Spent(usage.input_tokens + (usage.cache_creation_input_tokens or 0), usage.cache_read_input_tokens or 0)
    """,
    a_copy_that_a_helper_completes="""
        def complete(counts):
            counts["input_tokens"] += counts.get("cache_read_input_tokens", 0) + counts.get("cache_creation_input_tokens", 0)

        def anthropic_total(reply):
            counts = dict(reply["usage"])
            complete(counts)
            return counts["input_tokens"] + counts["output_tokens"]
    """,
    a_delta_has_no_usage_inside="""
        def collect(events):
            head = {}
            for event in events:
                if event.type == "message_start":
                    head = event.message.model_dump()
                elif event.type == "message_delta":
                    head.update(event.delta.model_dump())
            return head, head.get("usage", {}).get("input_tokens", 0) + 1
    """,
)
def test_usage_that_is_read_rightly(project, source):
    project.expect(source)


def test_a_model_that_bedrock_does_not_cache(project):
    source = """
        def {family}_total(headers):
            return int(headers["x-amzn-bedrock-input-token-count"]) + int(headers["x-amzn-bedrock-output-token-count"])
    """
    assert confidences(project, source.format(family="titan"), "LU101") == ["low"]
    assert confidences(project, source.format(family="nova"), "LU101") == ["high"]


def test_a_subclass_that_replaces_both_the_request_and_its_reader(project):
    project.expect("""
        class Converse:
            def ask(self, request):
                return self.size(self.client.converse(modelId="m", **request))

            def size(self, reply):
                return reply["usage"]["totalTokens"]

        class Claude(Converse):
            def ask(self, request):
                return self.size(self.client.messages.create(model="m", **request))

            def size(self, reply):
                return reply.usage.input_tokens
    """)


@each(
    "source",
    a_flag_holds_the_test_of_the_index=f"""
        def encode(parts, caching):
            blocks = []
            for index, part in enumerate(parts):
                is_last = caching and index == len(parts) - 1
                blocks.append({{"type": "text", "text": part, "cache_control": {MARKER} if is_last else None}})
            return blocks
    """,
    a_predicate_says_that_the_item_asks=f"""
        from marks import wants_cache

        def encode(parts):
            blocks = []
            for part in parts:
                blocks.append({{"type": "text", "text": part.text}})
                if wants_cache(part):
                    blocks[-1]["cache_control"] = {MARKER}
            return blocks
    """,
    a_marker_that_is_copied="""
        from blocks import Block

        def blanked(blocks: list[Block]):
            return [Block(type=block.type, cache_control=block.cache_control) for block in blocks]
    """,
    a_marker_that_only_gets_a_lifetime="""
        def prolong(tools):
            for tool in tools:
                tool["cache_control"] = {**tool["cache_control"], "ttl": "1h"}
    """,
    a_copy_of_the_system_message=f"""
        import copy

        def marked(messages):
            sent = []
            for message in messages:
                message = copy.deepcopy(message)
                if message["role"] == "system":
                    message["content"][-1]["cache_control"] = {MARKER}
                sent.append(message)
            return sent
    """,
    a_helper_picks_the_places="""
        from places import best_places

        def mark(turns):
            for index in best_places(turns, 3):
                turns[index]["content"].append({"cachePoint": {"type": "default"}})
    """,
    json_in_an_earlier_turn=f"""
        import json

        def encode(turns):
            sent = []
            for turn in turns:
                blocks = [{{"type": "text", "text": json.dumps(part.value)}} for part in turn.parts]
                if turn is turns[-1]:
                    blocks[-1]["cache_control"] = {MARKER}
                sent.append({{"role": turn.role, "content": blocks}})
            return sent
    """,
    a_call_to_a_tool_is_no_definition="""
        def as_call(name, given):
            return {"name": name, "parameters": {key: given[key] for key in set(given) - {"name"}}}
    """,
    a_table_that_is_named_for_the_prompt="""
        class Run:
            def classify(self, names: set[str]):
                self.system_prompt_sources = {name: len(name) for name in names}
    """,
)
def test_requests_that_cache_well(project, source):
    project.expect(source)
