"""LU201 to LU203: how the counts of a stream's events are put together."""

from snippets import confidences, continued, each

#: The start event has filled `usage`; the body handles the delta.
ON_DELTA = """
    def consume(client, request):
        usage = None
        for event in client.messages.create(model="m", stream=True, **request):
            if event.type == "message_start":
                usage = event.message.usage
            elif event.type == "message_delta":
"""
ON_DELTA_WITH_A_DICT = """
    def consume(client, request):
        usage = {}
        for event in client.messages.create(model="m", stream=True, **request):
            if event.type == "message_start":
                usage = event.message.usage.model_dump()
            elif event.type == "message_delta":
"""
ON_RAW_DELTA = """
    import json

    def consume(lines):
        usage = {}
        for line in lines:
            if not line.startswith("data: "):
                continue
            event = json.loads(line[6:])
            if event.get("type") == "message_start":
                usage = event["message"]["usage"]
            elif event.get("type") == "message_delta":
"""
ON_GEMINI_CHUNK = """
    def consume(client, text):
        usage, tokens_in = None, 0
        for chunk in client.models.generate_content_stream(model="gemini-2.5-pro", contents=text):
"""
ON_CHAT_CHUNK = """
    def consume(client, messages):
        usage, tokens_in = None, 0
        options = {"include_usage": True}
        for chunk in client.chat.completions.create(model="m", messages=messages, stream=True, stream_options=options):
"""


def handler(start, body):
    return continued(start, body) + "    return usage\n"


@each(
    whole_object="usage = event.usage  # expect: LU201",
    object_tested="if event.usage:\n    usage = event.usage  # expect: LU201",
    new_object_or_old="usage = event.usage or usage  # expect: LU201",
    one_field="usage.input_tokens = event.usage.input_tokens  # expect: LU201",
    or_zero="usage.input_tokens = event.usage.input_tokens or 0  # expect: LU201",
    getattr_default='usage.input_tokens = getattr(event.usage, "input_tokens", 0)  # expect: LU201',
    getattr_old='usage.input_tokens = getattr(event.usage, "input_tokens", usage.input_tokens)  # expect: LU201',
    hasattr="""
        if hasattr(event.usage, "cache_read_input_tokens"):
            usage.cache_read_input_tokens = event.usage.cache_read_input_tokens  # expect: LU201
    """,
    tested_after_defaulting="""
        read = event.usage.cache_read_input_tokens or 0
        if read is not None:
            usage.cache_read_input_tokens = read  # expect: LU201
    """,
    several_fields_alike="""
        usage.input_tokens = event.usage.input_tokens  # expect: LU201
        usage.cache_read_input_tokens = event.usage.cache_read_input_tokens
        usage.cache_creation_input_tokens = event.usage.cache_creation_input_tokens
    """,
    every_field_in_a_loop="""
        for name, value in event.usage.model_dump().items():
            setattr(usage, name, value)  # expect: LU201
    """,
    model_copy="usage = usage.model_copy(update=event.usage.model_dump())  # expect: LU201",
    output_assigned="usage.output_tokens = event.usage.output_tokens",
    not_none="if event.usage.input_tokens is not None:\n    usage.input_tokens = event.usage.input_tokens",
    truthy="if count := event.usage.input_tokens:\n    usage.input_tokens = count",
    positive="count = event.usage.input_tokens or 0\nif count > 0:\n    usage.input_tokens = count",
    new_or_old="usage.input_tokens = event.usage.input_tokens or usage.input_tokens",
    conditional="new = event.usage.input_tokens\nusage.input_tokens = usage.input_tokens if new is None else new",
    maximum="usage.input_tokens = max(usage.input_tokens, event.usage.input_tokens or 0)",
    guarded_loop="""
        for name, value in event.usage.model_dump().items():
            if value is not None:
                setattr(usage, name, value)
    """,
    model_copy_without_none="usage = usage.model_copy(update=event.usage.model_dump(exclude_none=True))",
    loop_without_none="""
        for name, value in event.usage.model_dump(exclude_none=True).items():
            setattr(usage, name, value)
    """,
    merged_by_a_method="usage = usage.merged_with(event.usage)",
    only_as_a_fallback="if usage is None:\n    usage = event.usage",
    a_fresh_chunk_per_event='yield {"usage": event.usage}',
    output_added="usage.output_tokens += event.usage.output_tokens  # expect: LU202",
    output_added_the_long_way="usage.output_tokens = usage.output_tokens + event.usage.output_tokens  # expect: LU202",
    input_added="usage.input_tokens += event.usage.input_tokens or 0  # expect: LU202",
    delta_input_unguarded="print(event.usage.input_tokens + 1)  # expect: LU107",
    difference="usage.output_tokens += event.usage.output_tokens - usage.output_tokens",
)
def test_merging_an_anthropic_delta_into_an_object(project, body):
    project.expect(handler(ON_DELTA, body))


@each(
    update="usage.update(event.usage.model_dump())  # expect: LU201",
    update_from_vars="usage.update(vars(event.usage))  # expect: LU201",
    unpacked="usage = {**usage, **event.usage.model_dump()}  # expect: LU201",
    union="usage |= event.usage.model_dump()  # expect: LU201",
    replaced_without_none="usage = event.usage.model_dump(exclude_none=True)  # expect: LU201",
    rebuilt='usage = {"output_tokens": event.usage.output_tokens}  # expect: LU201',
    exclude_none="usage.update(event.usage.model_dump(exclude_none=True))",
    filtered="usage.update({k: v for k, v in event.usage.model_dump().items() if v is not None})",
    output_only='usage["output_tokens"] = event.usage.output_tokens',
    output_over_the_rest='usage = {**usage, "output_tokens": event.usage.output_tokens}',
)
def test_merging_an_anthropic_delta_into_a_dict(project, body):
    project.expect(handler(ON_DELTA_WITH_A_DICT, body))


@each(
    replaced='usage = event["usage"]  # expect: LU201',
    replaced_when_present='usage = event.get("usage", usage)  # expect: LU201',
    default_zero='usage["input_tokens"] = event["usage"].get("input_tokens", 0)  # expect: LU201',
    added='usage["output_tokens"] += event["usage"]["output_tokens"]  # expect: LU202',
    every_key_added="""
        for name, count in event["usage"].items():
            usage[name] = usage.get(name, 0) + count  # expect: LU202
    """,
    updated='usage.update(event.get("usage") or {})',
    every_key_copied='for name, count in event["usage"].items():\n    usage[name] = count',
    missing_key_caught="""
        try:
            usage["input_tokens"] = event["usage"]["input_tokens"]
        except KeyError:
            pass
    """,
    default_old='usage["input_tokens"] = event["usage"].get("input_tokens", usage["input_tokens"])',
    key_test='if "input_tokens" in event["usage"]:\n    usage["input_tokens"] = event["usage"]["input_tokens"]',
)
def test_merging_raw_server_sent_events(project, body):
    project.expect(handler(ON_RAW_DELTA, body))


@each(
    isinstance="""
        from anthropic.types import RawMessageDeltaEvent, RawMessageStartEvent

        async def consume(events):
            async for event in events:
                if isinstance(event, RawMessageStartEvent):
                    usage = event.message.usage
                elif isinstance(event, RawMessageDeltaEvent):
                    usage = event.usage  # expect: LU201
            return usage
    """,
    match_on_type="""
        def consume(events):
            for event in events:
                match event.type:
                    case "message_start":
                        usage = event.message.usage
                    case "message_delta":
                        usage = event.usage  # expect: LU201
            return usage
    """,
    class_patterns="""
        from anthropic.types import RawMessageDeltaEvent, RawMessageStartEvent

        def consume(events):
            for event in events:
                match event:
                    case RawMessageStartEvent(message=message):
                        usage = message.usage
                    case RawMessageDeltaEvent(usage=latest):
                        usage = latest  # expect: LU201
            return usage
    """,
    mapping_patterns="""
        def consume(events):
            for event in events:
                match event:
                    case {"type": "message_start", "message": {"usage": first}}:
                        usage = first
                    case {"type": "message_delta", "usage": latest}:
                        usage = latest  # expect: LU201
            return usage
    """,
    by_shape="""
        import anthropic

        def consume(events):
            for event in events:
                if hasattr(event, "message"):
                    usage = event.message.usage
                elif hasattr(event, "usage"):
                    usage = event.usage  # expect: LU201
            return usage
    """,
    called_per_event="""
        class Listener:
            def on_event(self, event):
                kind = getattr(event, "type", None)
                if kind == "message_start":
                    self.usage = event.message.usage
                    return
                if kind == "message_delta":
                    self.usage = event.usage  # expect: LU201
    """,
    one_method_per_event="""
        class Listener:
            def consume(self, events):
                for event in events:
                    if event.type == "message_start":
                        self.remember(event.message.usage)
                    elif event.type == "message_delta":
                        self.remember(event.usage)

            def remember(self, usage):
                self.usage = usage  # expect: LU201
    """,
    one_adder_for_both="""
        class Listener:
            def consume(self, events):
                for event in events:
                    if event.type == "message_start":
                        self.add(event.message.usage)
                    elif event.type == "message_delta":
                        self.add(event.usage)

            def add(self, usage):
                self.tokens_out += usage.output_tokens  # expect: LU202
    """,
    closure="""
        def listener():
            usage = None

            def on_event(event):
                nonlocal usage
                if event.type == "message_start":
                    usage = event.message.usage
                elif event.type == "message_delta":
                    usage = event.usage  # expect: LU201

            return on_event, lambda: usage
    """,
    start_also_logged="""
        def consume(events):
            for event in events:
                if event.type == "message_start":
                    usage = event.message.usage
                    print("prompt:", usage.input_tokens)
                elif event.type == "message_delta":
                    usage = event.usage  # expect: LU201
            return usage
    """,
    summed_after_the_loop="""
        def consume(events):
            for event in events:
                if event.type == "message_start":
                    first = event.message.usage
                elif event.type == "message_delta":
                    last = event.usage
            return first.output_tokens + last.output_tokens  # expect: LU202
    """,
    bedrock_invoke_stream="""
        import json

        def consume(runtime, body):
            for part in runtime.invoke_model_with_response_stream(modelId="m", body=body)["body"]:
                event = json.loads(part["chunk"]["bytes"])
                if event["type"] == "message_start":
                    usage = event["message"]["usage"]
                elif event["type"] == "message_delta":
                    usage = event["usage"]  # expect: LU201
            return usage
    """,
    replaced_by_the_merged_message="""
        def consume(client, request):
            with client.messages.stream(model="m", **request) as stream:
                for event in stream:
                    if event.type == "message_start":
                        usage = event.message.usage
                    elif event.type == "message_stop":
                        usage = event.message.usage
            return usage
    """,
    final_counts_into_a_run_total="""
        def consume(streams):
            run_output = 0
            for events in streams:
                for event in events:
                    if event.type == "message_start":
                        output = event.message.usage.output_tokens
                    elif event.type == "message_delta":
                        output = event.usage.output_tokens
                run_output += output
            return run_output
    """,
    added_where_the_start_gave_nothing="""
        def consume(events, meter):
            for event in events:
                if event.type == "message_delta":
                    meter.output += event.usage.output_tokens
    """,
    langchain_chunks="""
        def consume(model, text):
            from langchain_anthropic import ChatAnthropic

            output = 0
            for chunk in model.stream(text):
                if chunk.usage_metadata:
                    output += chunk.usage_metadata["output_tokens"]
            return output
    """,
    separate_gemini_replies="""
        def spent(client, questions):
            total = 0
            for reply in [client.models.generate_content(model="m", contents=q) for q in questions]:
                total += reply.usage_metadata.total_token_count or 0
            return total
    """,
    gemini_chunks_in_a_sum="""
        def spent(client, text):
            chunks = list(client.models.generate_content_stream(model="m", contents=text))
            return sum(c.usage_metadata.total_token_count or 0 for c in chunks)  # expect: LU202
    """,
    legacy_gemini_stream="""
        def spent(model, text):
            total = 0
            for chunk in model.generate_content(contents=text, stream=True):
                total += chunk.usage_metadata.total_token_count or 0  # expect: LU202
            return total
    """,
)
def test_a_handler_is_known_however_it_is_written(project, body):
    project.expect(body)


@each(
    "source",
    gemini_untested=handler(ON_GEMINI_CHUNK, "usage = chunk.usage_metadata  # expect: LU201"),
    gemini_tested=handler(ON_GEMINI_CHUNK, "if chunk.usage_metadata:\n    usage = chunk.usage_metadata"),
    gemini_or_old=handler(ON_GEMINI_CHUNK, "usage = chunk.usage_metadata or usage"),
    gemini_summed=handler(
        ON_GEMINI_CHUNK,
        "if chunk.usage_metadata:\n    tokens_in += chunk.usage_metadata.prompt_token_count or 0  # expect: LU202",
    ),
    gemini_final_chunk_only=handler(
        ON_GEMINI_CHUNK,
        "if chunk.candidates[0].finish_reason:\n    tokens_in += chunk.usage_metadata.prompt_token_count or 0",
    ),
    chat_tested=handler(ON_CHAT_CHUNK, "if chunk.usage is not None:\n    usage = chunk.usage"),
    chat_summed=handler(ON_CHAT_CHUNK, "if chunk.usage:\n    tokens_in += chunk.usage.prompt_tokens"),
)
def test_the_last_chunk_may_win_when_it_is_tested(project, source):
    project.expect(source)


def test_an_untested_last_chat_chunk_is_low(project):
    assert confidences(project, handler(ON_CHAT_CHUNK, "usage = chunk.usage"), "LU201") == ["low"]


@each(
    input_from_the_delta="""
        for event in events:
            if event.type == "message_delta":
                meter.cached = event.usage.cache_read_input_tokens or 0  # expect: LU203
    """,
    start_read_for_its_id_only="""
        for event in events:
            if event.type == "message_start":
                meter.id = event.message.id
            elif event.type == "message_delta":
                meter.cached = event.usage.cache_read_input_tokens or 0  # expect: LU203
    """,
    falls_back_to_the_start="""
        for event in events:
            if event.type == "message_start":
                first = event.message.usage
            elif event.type == "message_delta":
                meter.cached = event.usage.cache_read_input_tokens or first.cache_read_input_tokens
    """,
    final_message="""
        for event in events:
            if event.type == "message_delta":
                print(event.usage.output_tokens)
        meter.cached = events.get_final_message().usage.cache_read_input_tokens
    """,
)
def test_input_counts_come_from_the_start_event(project, body):
    project.expect(continued("def consume(events, meter):", body))


DISPATCHER = """
    import anthropic

    class Meter:
        def __init__(self):
            self.handlers = {"message_start": self.on_message_start, "message_delta": self.on_message_delta}

        def on_message_start(self, event):
            self.usage = event.message.usage

        def on_message_delta(self, event):
            DELTA

        def run(self, request):
            for event in anthropic.Anthropic().messages.create(stream=True, **request):
"""


@each(
    "merge",
    replaced="self.usage = event.usage  # expect: LU201",
    merged="self.usage.output_tokens = event.usage.output_tokens",
)
@each(
    "lookup",
    by_name='if handler := getattr(self, f"on_{event.type}", None):\n    handler(event)',
    by_get="handler = self.handlers.get(event.type)\nif handler is not None:\n    handler(event)",
    by_key="if event.type in self.handlers:\n    self.handlers[event.type](event)",
)
def test_handlers_that_are_looked_up_by_the_type_of_the_event(project, lookup, merge):
    project.expect(continued(DISPATCHER.replace("DELTA", merge), lookup))


def test_a_function_that_dispatches_one_event_by_its_type(project):
    source = DISPATCHER.replace("DELTA", "self.usage = event.usage  # expect: LU201").partition("def run")[0]
    project.expect(continued(f"{source}def handle(self, event):", 'getattr(self, f"on_{event.type}")(event)'))
