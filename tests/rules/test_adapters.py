"""Libraries that put several providers behind one record, one reader or one stream of chunks."""

from snippets import WITH_CHAT, WITH_RESPONSES, confidences, continued, each, joined

BOTH_SDKS = "import anthropic\nimport openai\n"


def codes(project, source):
    project.write("app.py", joined(BOTH_SDKS, source))
    return [finding["code"] for finding in project.findings()]


RECORD = """
    from dataclasses import dataclass

    @dataclass
    class Tokens:
        input: int = 0
        output: int = 0
        cache_read: int = 0
        cache_write: int = 0

        @property
        def total(self):
            return self.input + self.cache_read + self.cache_write + self.output

        def __iadd__(self, other):
            self.input += other.input
            self.output += other.output
            self.cache_read += other.cache_read
            self.cache_write += other.cache_write
            return self

    def from_claude(usage: anthropic.types.Usage):
        read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
        return Tokens(usage.input_tokens, usage.output_tokens, read, written)

    def from_gpt(usage: openai.types.responses.ResponseUsage):
        cached = usage.input_tokens_details.cached_tokens
"""


@each(
    "body, wanted",
    overlapping=("return Tokens(usage.input_tokens, usage.output_tokens, cached)", ["LU103"]),
    subtracted=("return Tokens(usage.input_tokens - cached, usage.output_tokens, cached)", []),
    without_the_breakdown=("return Tokens(usage.input_tokens, usage.output_tokens)", []),
)
def test_a_record_whose_total_adds_the_cache_wants_exclusive_input(project, body, wanted):
    assert codes(project, continued(RECORD, body)) == wanted


@each(
    "source, wanted",
    short_for_one_dialect=(
        """
        def total(usage):
            sent = usage.get("prompt_tokens") or usage.get("input_tokens") or 0
            received = usage.get("completion_tokens") or usage.get("output_tokens") or 0
            return {"cached": usage.get("cache_read_input_tokens"), "total_tokens": sent + received}
        """,
        ["LU101"],
    ),
    right_for_each=(
        """
        def total(usage):
            if "prompt_tokens" in usage:
                return usage["prompt_tokens"] + usage["completion_tokens"]
            cached = (usage.get("cache_read_input_tokens") or 0) + (usage.get("cache_creation_input_tokens") or 0)
            return usage["input_tokens"] + cached + usage["output_tokens"]
        """,
        [],
    ),
    by_a_flag=(
        """
        def prompt_size(usage, excludes_cache):
            size = usage["input_tokens"]
            if excludes_cache:
                size += usage.get("cache_read_input_tokens", 0) + usage.get("cache_creation_input_tokens", 0)
            return {"prompt_tokens": size}
        """,
        [],
    ),
    by_a_list_of_names=(
        """
        def first(usage, *names):
            return next((usage[name] for name in names if usage.get(name) is not None), 0)

        def received(usage):
            return first(usage, "completion_tokens", "output_tokens", "outputTokens", "eval_count")
        """,
        [],
    ),
    a_validator_folds_the_cache_in=(
        """
        from pydantic import BaseModel, model_validator

        class Usage(BaseModel):
            input_tokens: int
            output_tokens: int
            cache_read_input_tokens: int = 0

            @model_validator(mode="after")
            def check(self):
                if self.cache_read_input_tokens > self.input_tokens:
                    raise ValueError("the cached part is larger than the input")
                return self

        def total(usage: Usage):
            return usage.input_tokens + usage.output_tokens
        """,
        [],
    ),
    another_kind_of_usage=(
        """
        import shutil

        def claude_workspace_size(path):
            usage = shutil.disk_usage(path)
            return usage.used + usage.free
        """,
        [],
    ),
    prices_named_like_counts=(
        """
        PRICES = {"claude": {"input_tokens": 3, "output_tokens": 15, "cache_read_input_tokens": 0.3}}

        def claude_blended_price(model):
            price = PRICES[model]
            return (price["input_tokens"] + price["output_tokens"]) / 2
        """,
        [],
    ),
)
def test_readers_of_several_dialects(project, source, wanted):
    assert codes(project, source) == wanted


@each(
    "source",
    responses_details=continued(WITH_RESPONSES, "return usage.input_tokens_details.cached_tokens + 1"),
    optional_usage=continued(WITH_CHAT, "return usage.prompt_tokens + usage.completion_tokens"),
)
def test_a_none_that_is_rare_is_hidden(project, source):
    assert set(confidences(project, source, "LU107")) <= {"low"}


@each(
    "source",
    several_replies="""
        def spent(client, requests):
            hits = 0
            for reply in [client.messages.create(model="m", **request) for request in requests]:
                hits += reply.usage.output_tokens
            return hits
    """,
    tool_runner="""
        def spent(client, request):
            total = 0
            for message in client.beta.messages.tool_runner(model="m", **request):
                u = message.usage
                total += u.input_tokens + (u.cache_read_input_tokens or 0) + (u.cache_creation_input_tokens or 0)
            return total
    """,
    streamed_or_not="""
        def ask(client, messages, stream):
            reply = client.messages.create(model="m", messages=messages, stream=stream)
            if stream:
                return (event.delta.text for event in reply if event.type == "content_block_delta")
            u = reply.usage
            return u.input_tokens + (u.cache_read_input_tokens or 0) + (u.cache_creation_input_tokens or 0)
    """,
    chat_streamed_or_not="""
        def ask(client, messages, stream=False):
            reply = client.chat.completions.create(model="m", messages=messages, stream=stream)
            if not stream:
                return reply.choices[0].message.content, reply.usage
            return "".join(chunk.choices[0].delta.content or "" for chunk in reply), None
    """,
    relayed="""
        async def relay(events, socket):
            async for event in events:
                if event.type in ("message_start", "message_delta"):
                    await socket.send_json(event.model_dump())
    """,
    the_classic_handler="""
        def consume(events):
            counts = dict.fromkeys(("input", "output", "read", "write"), 0)
            for event in events:
                if event.type == "message_start":
                    usage = event.message.usage
                    counts["input"] = usage.input_tokens
                    counts["read"] = usage.cache_read_input_tokens or 0
                    counts["write"] = usage.cache_creation_input_tokens or 0
                elif event.type == "message_delta":
                    usage = event.usage
                    counts["output"] = usage.output_tokens
            return counts
    """,
    one_guarded_merge_for_both_events="""
        FIELDS = ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"]

        def merge(counts, usage):
            for name in FIELDS:
                value = getattr(usage, name, None)
                if value is None:
                    continue
                counts[name] = value

        def consume(events):
            counts = {}
            for event in events:
                if event.type == "message_start":
                    merge(counts, event.message.usage)
                elif event.type == "message_delta":
                    merge(counts, event.usage)
            return counts
    """,
    handlers_in_a_table="""
        class Listener:
            def feed(self, event):
                {"message_start": self.started, "message_delta": self.ended}[event.type](event)

            def started(self, event: anthropic.types.RawMessageStartEvent):
                self.usage = event.message.usage

            def ended(self, event: anthropic.types.RawMessageDeltaEvent):
                self.usage.output_tokens = event.usage.output_tokens
    """,
    emitted_as_increments="""
        def chunks(events):
            seen = 0
            for event in events:
                if event.type == "message_start":
                    seen = event.message.usage.output_tokens
                    yield {"new_output": seen}
                elif event.type == "message_delta":
                    yield {"new_output": event.usage.output_tokens - seen}
                    seen = event.usage.output_tokens
    """,
    an_agent_loop_of_streams="""
        def run(client, messages, meter):
            while True:
                with client.messages.stream(model="m", messages=messages) as stream:
                    for event in stream:
                        if event.type == "text":
                            print(event.text)
                    final = stream.get_final_message()
                meter.output += final.usage.output_tokens
                if final.stop_reason != "tool_use":
                    return
    """,
    a_server_that_writes_events="""
        def events(text, sent, received):
            yield {"type": "message_start", "message": {"usage": {"input_tokens": sent, "output_tokens": 0}}}
            yield {"type": "message_delta", "usage": {"output_tokens": received}}
    """,
    gemini_run_total="""
        def run(client, questions):
            total = 0
            for question in questions:
                last = None
                for chunk in client.models.generate_content_stream(model="m", contents=question):
                    if chunk.usage_metadata is not None:
                        last = chunk.usage_metadata
                total += (last.total_token_count or 0) if last else 0
            return total
    """,
    agent_sdk_messages="""
        from claude_agent_sdk import AssistantMessage, ResultMessage, query

        async def run(prompt):
            usage = None
            async for message in query(prompt=prompt):
                if isinstance(message, AssistantMessage):
                    print(message.content)
                elif isinstance(message, ResultMessage):
                    usage = message.usage
            return usage
    """,
    transcript_lines="""
        import json

        def spent(lines):
            output = 0
            for line in lines:
                entry = json.loads(line)
                if "message" in entry:
                    output += entry["message"]["usage"]["output_tokens"]
                elif "usage" in entry:
                    output += entry["usage"]["output_tokens"]
            return output
    """,
)
def test_loops_that_only_look_like_faulty_handlers_are_silent(project, source):
    assert codes(project, source) == []


def test_other_values_of_a_user_are_low(project):
    source = """
        def ask(client, rules, user, history):
            client.responses.create(model="m", instructions=f"{rules} You are helping {user.name}.", input=history)
    """
    assert confidences(project, source, "LU305") == ["low"]
