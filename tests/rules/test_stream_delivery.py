"""LU204 and LU205: usage that never arrives, or arrives after the loop has stopped listening."""

from snippets import continued, each

READS_USAGE = """
    for chunk in stream:
        if chunk.usage:
            meter.record(chunk.usage)
"""
REQUESTED = """
    def consume(client, messages, meter):
        stream = client.chat.completions.create(
            model="m", messages=messages, stream=True, stream_options={"include_usage": True}
        )
        usage = None
"""


def codes(project, source):
    project.write("app.py", source)
    return [finding["code"] for finding in project.findings()]


def reading(request):
    start = "import litellm, openai\n\ndef consume(client, messages, meter, **extra):"
    return continued(continued(start, request).rstrip() + "\n    pass", READS_USAGE)


@each(
    plain='stream = client.chat.completions.create(model="m", messages=messages, stream=True)',
    switched_off="""
        options = {"include_usage": False}
        stream = client.chat.completions.create(model="m", messages=messages, stream=True, stream_options=options)
    """,
    known_keywords="""
        request = dict(model="m", messages=messages)
        request["stream"] = True
        stream = client.chat.completions.create(**request)
    """,
    azure='stream = openai.AzureOpenAI().chat.completions.create(model="m", messages=messages, stream=True)',
    litellm='stream = litellm.completion(model="gpt-5", messages=messages, stream=True)',
)
def test_usage_is_read_but_was_not_requested(project, body):
    assert codes(project, reading(body)) == ["LU204"]


@each(
    added_by_key="""
        request = {"model": "m", "messages": messages, "stream": True}
        if meter.enabled:
            request["stream_options"] = {"include_usage": True}
        stream = client.chat.completions.create(**request)
    """,
    added_by_setdefault="""
        request = {"model": "m", "messages": messages, "stream": True}
        request.setdefault("stream_options", {})["include_usage"] = True
        stream = client.chat.completions.create(**request)
    """,
    updated_from_the_caller="""
        request = {"model": "m", "messages": messages, "stream": True}
        request.update(extra)
        stream = client.chat.completions.create(**request)
    """,
    keywords_from_the_caller='stream = client.chat.completions.create(model="m", messages=messages, stream=True, **extra)',
    unknown_options='stream = client.chat.completions.create(model="m", stream=True, stream_options=meter.options)',
    extra_body="""
        body = {"stream_options": {"include_usage": True}}
        stream = client.chat.completions.create(model="m", messages=messages, stream=True, extra_body=body)
    """,
    openrouter="""
        client = openai.OpenAI(base_url="https://openrouter.ai/api/v1")
        stream = client.chat.completions.create(model="m", messages=messages, stream=True)
    """,
    openrouter_through_litellm='stream = litellm.completion(model="openrouter/x", messages=messages, stream=True)',
)
def test_usage_that_is_or_may_be_requested_is_left_alone(project, body):
    assert codes(project, reading(body)) == []


@each(
    never_read="""
        for chunk in client.chat.completions.create(model="m", messages=messages, stream=True):
            yield chunk.choices[0].delta.content
    """,
    responses_api="""
        for event in client.responses.create(model="m", input=messages, stream=True):
            if event.type == "response.completed":
                return event.response.usage
    """,
)
def test_streams_that_need_no_option(project, body):
    project.expect(continued("def consume(client, messages):", body))


def test_the_stream_helper_does_not_request_usage(project):
    source = """
        def consume(client, messages):
            with client.chat.completions.stream(model="m", messages=messages) as stream:
                return stream.get_final_completion().usage.total_tokens
    """
    assert codes(project, source) == ["LU204"]


def test_a_stream_opened_in_another_module(project):
    project.write(
        "llm.py", 'def start(c, m):\n    return c.chat.completions.create(model="m", messages=m, stream=True)'
    )
    start = "from llm import start\n\ndef consume(client, messages, meter):\n    stream = start(client, messages)"
    assert codes(project, continued(start, READS_USAGE)) == ["LU204"]


@each(
    empty_choices="if not chunk.choices:\n    continue",
    length_of_choices="if len(chunk.choices) == 0:\n    continue",
    choices_or_delta="if not chunk.choices or not chunk.choices[0].delta:\n    continue",
    finished="if chunk.choices and chunk.choices[0].finish_reason:\n    break",
    stopped='if chunk.choices and chunk.choices[0].finish_reason == "stop":\n    return',
    no_text="text = chunk.choices[0].delta.content if chunk.choices else None\nif text is None:\n    continue",
)
def test_a_guard_ahead_of_the_usage_loses_it(project, body):
    loop = continued(REQUESTED, "for chunk in stream:")
    source = continued(loop, f"{body}\nif chunk.usage:\n    meter.record(chunk.usage)")
    assert codes(project, source) == ["LU205"]


@each(
    inside_the_choices_test="""
        for chunk in stream:
            if chunk.choices:
                yield chunk.choices[0].delta.content
                if chunk.usage:
                    meter.record(chunk.usage)
    """,
    taken_first_but_left_early="""
        for chunk in stream:
            usage = chunk.usage or usage
            if chunk.choices and chunk.choices[0].finish_reason is not None:
                break
        meter.record(usage)
    """,
    reported_at_the_finish="""
        for chunk in stream:
            if chunk.usage:
                usage = chunk.usage
            if chunk.choices and chunk.choices[0].finish_reason:
                meter.record(usage)
    """,
)
def test_usage_wanted_before_it_comes(project, body):
    assert codes(project, continued(REQUESTED, body)) == ["LU205"]


@each(
    taken_first="""
        for chunk in stream:
            if chunk.usage:
                usage = chunk.usage
            if not chunk.choices:
                continue
            yield chunk.choices[0].delta.content
        meter.record(usage)
    """,
    taken_inside_the_guard="""
        for chunk in stream:
            if not chunk.choices:
                meter.record(chunk.usage)
                continue
            yield chunk.choices[0].delta.content
    """,
    guard_spares_it="""
        for chunk in stream:
            if not chunk.choices and not chunk.usage:
                continue
            if chunk.usage:
                meter.record(chunk.usage)
    """,
    in_the_other_branch="""
        for chunk in stream:
            if chunk.choices:
                yield chunk.choices[0].delta.content
            elif chunk.usage:
                meter.record(chunk.usage)
    """,
    drained="""
        for chunk in stream:
            if chunk.usage:
                usage = chunk.usage
            if chunk.choices and chunk.choices[0].finish_reason:
                break
        for chunk in stream:
            usage = chunk.usage or usage
        meter.record(usage)
    """,
    last_chunk_read_afterwards="""
        for chunk in stream:
            if not chunk.choices:
                continue
            yield chunk.choices[0].delta.content
        meter.record(chunk.usage)
    """,
    cancelled="""
        for chunk in stream:
            if meter.cancelled:
                break
            if chunk.usage:
                meter.record(chunk.usage)
    """,
)
def test_usage_that_is_waited_for_is_left_alone(project, body):
    project.expect(continued(REQUESTED, body))


def test_bedrock_sends_usage_after_the_stop_event(project):
    source = """
        def consume(runtime, messages, meter):
            for event in runtime.converse_stream(modelId="m", messages=messages)["stream"]:
                if "messageStop" in event:
                    {action}
                elif "metadata" in event:
                    meter.record(event["metadata"]["usage"])
    """
    assert codes(project, source.format(action="break")) == ["LU205"]
    assert codes(project, source.format(action="meter.finished = True")) == []


@each(
    plainly="sink.input = event.usage.input_tokens  # expect: LU106",
    behind_a_test='sink.input = event.usage.input_tokens if hasattr(event, "usage") else 0  # expect: LU106',
    in_the_right_place="sink.keep(event.message.usage)",
    in_both_places='sink.keep(event.usage if hasattr(event, "usage") else event.message.usage)',
)
def test_the_start_event_has_its_usage_in_the_message(project, body):
    start = """
        import anthropic

        def relay(request, sink):
            for event in anthropic.Anthropic().messages.create(stream=True, **request):
                if event.type == "message_start":
    """
    project.expect(continued(start, body))


def test_a_stream_that_a_parameter_switches_on(project):
    project.expect("""
        import openai

        def relay(history, sink, streams=True):
            reply = openai.OpenAI().chat.completions.create(model="m", messages=history, stream=streams)  # expect: LU204
            for chunk in reply:
                if chunk.usage:
                    sink.keep(chunk.usage)
    """)


def test_a_wrapper_that_takes_one_chunk_at_a_time(project):
    project.expect("""
        class Traced:
            def __init__(self, chunks):
                self.chunks = chunks

            def __next__(self):
                chunk = next(self.chunks)
                self.note(chunk)
                return chunk

            def note(self, chunk):
                if not chunk.choices:
                    return  # expect: LU205
                self.text += chunk.choices[0].delta.content
                if chunk.usage:
                    self.spent = chunk.usage.completion_tokens
    """)


@each(
    field="merged.usage.input_tokens = event.usage.input_tokens  # expect: LU201",
    whole="merged.usage = event.usage  # expect: LU201",
    added="merged.usage.output_tokens += event.usage.output_tokens  # expect: LU202",
    output="merged.usage.output_tokens = event.usage.output_tokens",
    guarded="merged.usage.input_tokens = event.usage.input_tokens or merged.usage.input_tokens",
)
def test_a_function_that_folds_each_event_into_its_last_result(project, body):
    project.expect(f"""
        def fold(merged, event):
            if event.type == "message_start":
                return event.message
            if event.type == "message_delta":
                {body}
            return merged
    """)
