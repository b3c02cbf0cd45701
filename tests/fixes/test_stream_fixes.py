"""Fixes to stream handlers, judged by replaying the SDKs' own events."""

import json

import openai
import pytest

FIELDS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")


def handler(setup, start, delta, result):
    return f"""
def main(events):
    {setup}
    for event in events:
        if event.type == "message_start":
            {start}
        elif event.type == "message_delta":
            {delta}
    return {result}
"""


def gathering(delta):
    return handler("usage = {}", "usage = event.message.usage.model_dump()", delta, "usage")


def counts(usage):
    return [(usage if isinstance(usage, dict) else vars(usage)).get(field) or 0 for field in FIELDS]


def assert_merges(fixed, samples):
    assert fixed.left == []
    for tokens in samples:
        assert counts(fixed.before(tokens.events(repeats=False))) != counts(tokens.raw)
        for repeats in (True, False):
            assert counts(fixed.after(tokens.events(repeats))) == counts(tokens.raw)


@pytest.mark.parametrize(
    "delta",
    [
        "usage.update(event.usage.model_dump())",
        'usage.update(event.usage.model_dump(mode="json"))',
        "usage = {**usage, **event.usage.model_dump()}",
        "later = event.usage.model_dump(); usage.update(later)",
        "usage.update(dict(event.usage))",
    ],
)
def test_a_merge_leaves_out_what_is_none(fix, samples, delta):
    fixed = fix(gathering(delta))
    assert fixed.offers == [("LU201", "safe")]
    assert_merges(fixed, samples)


@pytest.mark.parametrize(
    "source",
    [
        handler("usage = None", "usage = event.message.usage", "usage = event.usage", "usage"),
        handler("usage = None", "usage = event.message.usage", "later = event.usage; usage = later", "usage"),
        gathering("usage = event.usage.model_dump()"),
        gathering("usage = {" + ", ".join(f'"{field}": event.usage.{field} or 0' for field in FIELDS) + "}"),
    ],
    ids=["object", "named object", "dump", "rebuilt"],
)
def test_merging_a_whole_object_is_unsafe(fix, samples, source):
    fixed = fix(source, unsafe=True)
    assert fixed.offers == [("LU201", "unsafe")]
    assert_merges(fixed, samples)


@pytest.mark.parametrize(
    "delta",
    [
        "sent = event.usage.input_tokens",
        "sent = event.usage.input_tokens or 0  # kept",
        'sent = getattr(event.usage, "input_tokens", 0)',
        'sent = event.usage.input_tokens if hasattr(event.usage, "input_tokens") else 0',
        "sent = (\n                event.usage.input_tokens\n            )",
        "sent = event.usage.input_tokens; pass",
    ],
)
def test_a_field_is_guarded(fix, samples, delta):
    fixed = fix(handler("sent = 0", "sent = event.message.usage.input_tokens", delta, "sent"))
    assert (fixed.offers, fixed.left) == ([("LU201", "safe")], [])
    assert fixed.result.count("# kept") == fixed.source.count("# kept")
    assert not fixed.before(samples[0].events(repeats=False))
    assert {fixed.after(tokens.events(repeats)) for tokens in samples for repeats in (True, False)} == {25}


def test_a_guard_is_indented_like_its_block(fix):
    source = handler("sent = 0", "sent = event.message.usage.input_tokens", "sent = event.usage.input_tokens", "sent")
    fixed = fix(source.replace("    ", "\t"))
    assert "\t\t\tif event.usage.input_tokens is not None:\n\t\t\t\tsent = event.usage.input_tokens\n" in fixed.result


@pytest.mark.parametrize(("setup", "target"), [("pass", "sent"), ("seen = {}", 'seen["input_tokens"]')])
def test_a_target_that_may_be_unbound_makes_the_guard_unsafe(fix, setup, target):
    start, delta = f"{target} = event.message.usage.input_tokens", f"{target} = event.usage.input_tokens"
    assert fix(handler(setup, start, delta, target)).offers == [("LU201", "unsafe")]


def test_a_key_that_only_the_full_dump_sets_makes_the_filter_unsafe(fix):
    start = "usage = event.message.usage.model_dump(exclude_none=True)"
    source = handler(
        "usage = {}", start, "usage.update(event.usage.model_dump())", 'usage, usage["cache_read_input_tokens"]'
    )
    assert fix(source).offers == [("LU201", "unsafe")]


def test_an_attribute_set_by_the_constructor_is_bound(fix, samples):
    fixed = fix("""
        class main:
            def __init__(self):
                self.sent = 0

            def take(self, event):
                if event.type == "message_start":
                    self.sent = event.message.usage.input_tokens
                elif event.type == "message_delta":
                    self.sent = event.usage.input_tokens or 0
    """)
    meter = fixed.after()
    for event in samples[0].events(repeats=False):
        meter.take(event)
    assert (fixed.offers, meter.sent) == ([("LU201", "safe")], 25)


@pytest.mark.parametrize(("field", "right"), [("input_tokens", 25), ("output_tokens", 40)])
@pytest.mark.parametrize("delta", ["n += event.usage.{} or 0", "n = n + (event.usage.{} or 0)"])
def test_a_running_sum_becomes_a_merge(fix, samples, field, right, delta):
    fixed = fix(handler("n = 0", f"n += event.message.usage.{field}", delta.format(field), "n"), unsafe=True)
    assert (fixed.offers, fixed.left) == ([("LU202", "unsafe")], [])
    assert fixed.before(samples[0].events(repeats=True)) > right
    assert {fixed.after(tokens.events(repeats)) for tokens in samples for repeats in (True, False)} == {right}


def canned_openai():
    """A client whose transport answers as the API does: with a usage chunk only on request."""
    http = __import__(openai.DefaultHttpxClient.__mro__[1].__module__.partition(".")[0])

    def answer(request):
        chunks = [{"choices": [{"index": 0, "delta": {"content": "Hi"}}]}]
        if json.loads(request.content).get("stream_options") == {"include_usage": True}:
            chunks.append({"choices": [], "usage": {"prompt_tokens": 8, "completion_tokens": 1, "total_tokens": 9}})
        body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
        return http.Response(200, text=body, headers={"content-type": "text/event-stream"})

    return openai.OpenAI(api_key="unused", http_client=http.Client(transport=http.MockTransport(answer)))


def test_a_chat_stream_asks_for_its_usage(fix):
    source = """
        def main(client):
            stream = client.chat.completions.create(
                model='gpt-5',
                messages=[],
                stream=True  # as it comes
            )
            for chunk in stream:
                if chunk.usage:
                    return chunk.usage.total_tokens
    """
    fixed = fix(source, unsafe=True)
    assert (fixed.offers, fixed.left) == ([("LU204", "unsafe")], [])
    assert "stream=True,  # as it comes\n        stream_options={'include_usage': True}\n" in fixed.result
    assert (fixed.before(canned_openai()), fixed.after(canned_openai())) == (None, 9)
