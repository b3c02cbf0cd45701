"""What is taken for a stream's event, and what only comes along with one."""

from snippets import continued, each

ON_RAW_CHUNK = """
    import json, httpx

    def consume(messages, meter):
        body = {{"model": "m", "messages": messages, "stream": True, {options}}}
        with httpx.stream("POST", "https://{host}/v1/chat/completions", json=body) as reply:{mark}
            for line in reply.iter_lines():
                data = json.loads(line.removeprefix("data: "))
"""
ASKED = '"stream_options": {"include_usage": True}'
SKIPS_USAGE = """
    if not data.get("choices"):
        continue{mark}
    print(data["choices"][0]["delta"])
    if data.get("usage"):
        meter.record(data["usage"])
"""
TAKES_USAGE = """
    for choice in data["choices"]:
        print(choice["delta"])
    if data.get("usage"):
        meter.record(data["usage"])
"""


def raw_chat(body, host="api.openai.com", options=ASKED, mark=""):
    return continued(ON_RAW_CHUNK.format(host=host, options=options, mark=mark), body)


@each(
    "source",
    skipped=raw_chat(SKIPS_USAGE.format(mark="  # expect: LU205")),
    taken=raw_chat(TAKES_USAGE),
    not_requested=raw_chat(TAKES_USAGE, options="", mark="  # expect: LU204"),
    not_requested_from_an_unknown_host=raw_chat(TAKES_USAGE, host="llm.example", options=""),
    sent_with_the_last_choice=raw_chat(SKIPS_USAGE.format(mark=""), host="api.mistral.ai"),
)
def test_a_chat_stream_read_with_a_plain_http_client(project, source):
    project.expect(source)


@each(
    type_on_the_line_before="""
        import json

        def consume(lines):
            usage, kind = {}, None
            for line in lines:
                if line.startswith("event:"):
                    kind = line[6:].strip()
                elif kind == "message_start":
                    usage = json.loads(line[5:])["message"]["usage"]
                elif kind == "message_delta":
                    usage = json.loads(line[5:])["usage"]  # expect: LU201
            return usage
    """,
    iterator_wrapper="""
        class Traced:
            def __next__(self):
                event = next(self.inner)
                if event.type == "message_start":
                    self.usage = event.message.usage
                elif event.type == "message_delta":
                    self.usage = event.usage  # expect: LU201
                return event
    """,
    wrapped_in_other_events="""
        def consume(items):
            for item in items:
                if item["type"] == "stream_event":
                    event = item["event"]
                    if event["type"] == "message_start":
                        usage = event["message"]["usage"]
                    elif event["type"] == "message_delta":
                        usage = event["usage"]  # expect: LU201
            return usage
    """,
    start_only_logged="""
        def consume(events, meter):
            for event in events:
                if event.type == "message_start":
                    print(event.message.usage)
                elif event.type == "message_delta":
                    meter.record(event.usage)  # expect: LU203
    """,
    reported_where_it_is_added="""
        def cost(events, rate):
            output = 0
            for event in events:
                if event.type == "message_start":
                    output += event.message.usage.output_tokens
                elif event.type == "message_delta":
                    output += event.usage.output_tokens  # expect: LU202
            return output * rate
    """,
    none_that_follows_from_the_overwrite="""
        def consume(events):
            for event in events:
                if event.type == "message_start":
                    usage = event.message.usage
                elif event.type == "message_delta":
                    usage = event.usage  # expect: LU201
            return 2 * usage.cache_read_input_tokens
    """,
    last_chunk_read_after_the_loop="""
        def consume(client, messages, meter):
            for chunk in client.chat.completions.create(model="m", messages=messages, stream=True):  # expect: LU204
                print(chunk.choices[0].delta.content)
            meter.record(chunk.usage.total_tokens)
    """,
    litellm_left_at_the_finish="""
        import litellm

        def consume(request, meter):
            for chunk in litellm.completion(**request):
                if chunk.choices[0].finish_reason:
                    break  # expect: LU205
                if chunk.usage:
                    meter.record(chunk.usage)
    """,
)
def test_faults_are_found_wherever_the_events_come_from(project, body):
    project.expect(body)


@each(
    mixed_with_other_events="""
        import json

        def consume(lines, meter):
            for line in lines:
                event = json.loads(line)
                if event["type"] == "result":
                    meter.record(event["usage"])
                elif event["type"] == "message_delta":
                    meter.reason = event["delta"]["stop_reason"]
    """,
    beside_wrapped_events="""
        def consume(items, meter):
            for item in items:
                if item["type"] == "stream_event":
                    if item["event"]["type"] == "message_delta":
                        meter.reason = item["event"]["delta"]["stop_reason"]
                elif item["type"] == "result":
                    meter.record(item["usage"])
    """,
    usage_of_the_envelope="""
        def consume(items, meter):
            for item in items:
                if hasattr(item, "event") and item.event["type"] == "content_block_delta":
                    yield item.event["delta"]
                if getattr(item, "usage", None):
                    meter.cached = item.usage.cache_read_input_tokens
    """,
    unpacked_into_itself="""
        class Listener:
            def remember(self, usage):
                self.seen = {**self.seen, **usage}
                return self.seen.get("output_tokens")

            def on_event(self, event):
                if event["type"] == "message_start":
                    return self.remember(event["message"]["usage"])
                if event["type"] == "message_delta":
                    return self.remember(event["usage"])
    """,
    class_patterns_for_builtins="""
        def consume(events):
            usage = {}
            for event in events:
                match event:
                    case {"type": "message_start", "message": dict(message)}:
                        usage.update(message["usage"])
                    case {"type": "message_delta", "usage": dict(latest)}:
                        usage.update(latest)
            return usage
    """,
    each_event_translated="""
        from wire import Delta, Message, Start

        def translate(kind, data):
            if kind == "message_start":
                return Start(Message(**data["message"]))
            if kind == "message_delta":
                return Delta(data["usage"])
    """,
    start_handed_on="""
        def consume(events, meter):
            for event in events:
                if event.type == "message_start":
                    meter.begin(event)
                elif event.type == "message_delta":
                    meter.revise(event.usage)
    """,
    one_name_for_both_objects="""
        def consume(events):
            for event in events:
                if event.type == "message_start":
                    usage = event.message.usage
                    print("read", usage.input_tokens)
                elif event.type == "message_delta":
                    usage = event.usage
            print("wrote", usage.output_tokens)
    """,
    litellm_keeps_a_choice="""
        import litellm

        def consume(request, meter):
            for chunk in litellm.completion(**request):
                if not chunk.choices:
                    continue
                if chunk.usage:
                    meter.record(chunk.usage)
    """,
    usage_taken_by_the_caller="""
        def text_of(chunk):
            if not chunk.choices:
                return None
            return chunk.choices[0].delta.content, chunk.usage

        def consume(client, request, meter):
            for chunk in client.chat.completions.create(**request):
                if chunk.usage:
                    meter.record(chunk.usage)
                yield text_of(chunk)
    """,
    gemini_replies_about_chunks="""
        def spent(chunk_replies):
            return sum(reply.usage_metadata.prompt_token_count or 0 for reply in chunk_replies)
    """,
    names_of_other_providers_tried_too="""
        def watch(chunk, meter):
            if chunk.type == "message_start":
                meter.sent = chunk.message.usage.input_tokens
            if hasattr(chunk, "usage") and hasattr(chunk.usage, "prompt_tokens"):
                meter.sent = chunk.usage.prompt_tokens
    """,
    kept_under_different_keys="""
        def consume(events):
            seen = {}
            for event in events:
                if event.type == "message_start":
                    seen[event.type] = event.message.usage
                elif event.type == "message_delta":
                    seen[event.type] = event.usage
            return seen
    """,
    gemini_tested_once_converted="""
        def consume(client, text, meter):
            for chunk in client.models.generate_content_stream(model="m", contents=text):
                latest = {"raw": chunk.usage_metadata}
                if latest.get("raw") is not None:
                    meter.usage = latest
    """,
)
def test_sound_handlers_are_left_alone(project, body):
    project.expect(body)
