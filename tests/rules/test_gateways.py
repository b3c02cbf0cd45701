"""Code that passes other people's requests and usage along."""


def test_a_marker_that_is_only_rewritten_adds_no_breakpoint(project):
    project.expect("""
        from vendor import checked

        def rewritten(fields, rewrite):
            if "cache_control" not in fields:
                return fields
            return {**fields, "cache_control": rewrite(fields["cache_control"])}

        def forward(messages, rewrite):
            return [rewritten(checked(dict(message)).copy(), rewrite) for message in messages]
    """)


def test_geminis_counts_may_be_added_up_under_their_own_names(project):
    project.expect("""
        def combined(first, second):
            return {
                "promptTokenCount": first["promptTokenCount"] + second["promptTokenCount"],
                "responseTokenCount": first["responseTokenCount"] + second["responseTokenCount"],
            }
    """)


def test_a_handler_for_two_providers_reads_each_by_its_own_names(project):
    project.expect("""
        def on_event(event, ledger):
            if event.get("type") == "message_delta":
                ledger.touch()
            if event.get("object") == "chat.completion.chunk":
                ledger.add(event["usage"].get("prompt_tokens"), event["usage"].get("completion_tokens"))
    """)


def test_realtime_events_are_not_taken_for_those_of_the_responses_api(project):
    project.expect("""
        def on_event(event, ledger):
            if event.type == "response.created":
                ledger.start()
            elif event.type == "response.done":
                ledger.add(event.response.usage.input_token_details.cached_tokens)
    """)


def test_the_hook_sees_a_set_in_a_file_with_no_other_sign_of_a_prompt(project):
    app = """
        from listing import modules

        def blocks(manual):
            return [{"type": "text", "text": manual + modules(), "cache_control": {"type": "ephemeral"}}]
    """
    listing = """
        def modules():
            return ", ".join({"json", "math"})  # expect: LU304
    """
    project.expect(app, "listing.py", listing=listing)


def test_a_to_string_helper_is_not_taken_to_encode_the_prompt(project):
    project.expect("""
        import json

        def as_text(value):
            return value if isinstance(value, str) else json.dumps(value)

        def system_blocks(message):
            return [{"type": "text", "text": as_text(message["content"]), "cache_control": {"type": "ephemeral"}}]
    """)


def test_the_larger_of_two_output_counts_holds_the_thinking(project):
    project.expect("""
        def counts(reply):
            meta = reply.usage_metadata
            asked = meta.prompt_token_count or 0
            answered = max(meta.candidates_token_count or 0, (meta.total_token_count or 0) - asked)
            return {"output_tokens": answered, "total_tokens": asked + answered}
    """)


def test_a_finding_stands_in_the_adapter_and_not_at_a_later_copy(project):
    app = """
        from wire import ask

        def turn(client, ledger):
            reply = ask(client)
            ledger.add(output_tokens=reply["output_tokens"], tokens=reply["output_tokens"] + 0)
    """
    wire = """
        def ask(client):
            meta = client.models.generate_content(model="gemini", contents="hi").usage_metadata
            return {"output_tokens": meta.candidates_token_count or 0}  # expect: LU108
    """
    project.expect(app, wire=wire)


def test_a_handler_that_falls_back_on_the_final_message_has_one_fault(project):
    project.expect("""
        def relay(client, request):
            counts = None
            with client.messages.stream(**request) as stream:
                for event in stream:
                    if event.type == "message_start":
                        first = event.message.usage
                        counts = {"sent": first.input_tokens, "received": first.output_tokens}  # expect: LU105
                last = stream.get_final_message().usage
            return counts or {"sent": last.input_tokens, "received": last.output_tokens}
    """)


def test_reads_may_be_priced_as_the_prompt_less_its_uncached_part(project):
    project.expect("""
        from anthropic.types import Usage

        def cost(usage: Usage):
            prompt = usage.input_tokens + (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
            return (usage.input_tokens * 3 + (prompt - usage.input_tokens) * 0.3 + usage.output_tokens * 15) / 1e6
    """)


def test_a_compatible_server_may_have_fields_of_its_own(project):
    project.expect("""
        import requests

        def cached(body):
            reply = requests.post("https://llm.example/v1/chat/completions", json=body).json()
            return reply["usage"].get("prompt_tokens"), reply["usage"].get("cached_tokens")
    """)


def test_a_recorder_in_another_file_may_have_its_own_guard(project):
    app = """
        from store import Tracker

        def chat(work, tracker: Tracker):
            try:
                result = work()
                tracker.record_usage(ok=True)
            except Exception:
                tracker.record_usage(ok=False)
                raise
            return result
    """
    store = """
        class Tracker:
            def record_usage(self, ok):
                try:
                    self.table.put(ok)
                except Exception:
                    pass
    """
    project.expect(app, store=store)


def test_printing_the_counts_of_an_unmarked_request_loses_nothing_though_others_are_marked(project):
    project.expect("""
        def title(client, text):
            reply = client.messages.create(model="m", messages=[{"role": "user", "content": f"Title for {text}"}])
            print(reply.usage.input_tokens, reply.usage.output_tokens)

        def answer(client, manual, history):
            system = [{"type": "text", "text": manual, "cache_control": {"type": "ephemeral"}}]
            reply = client.messages.create(model="m", system=system, messages=history)
            print(reply.usage.input_tokens, reply.usage.output_tokens)  # expect: LU105
    """)


def test_one_providers_reply_is_not_taken_into_anothers_class(project):
    app = """
        import openai

        def step(adapter, request):
            data = openai.OpenAI().chat.completions.create(**request).model_dump()
            counts = adapter.convert(data)
            return counts["sent"] + counts["tokens_out"]
    """
    claude = """
        from anthropic.types import Message

        class Adapter:
            def convert(self, data):
                usage = Message(**data).usage
                cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
                return {"sent": usage.input_tokens + cached, "tokens_out": usage.output_tokens}
    """
    project.expect(app, claude=claude)


def test_counts_are_followed_through_a_wrapper_that_only_returns_them(project):
    client = """
        def ask(api, request):
            usage = api.messages.create(**request).usage
            return {
                "input": usage.input_tokens,
                "output": usage.output_tokens,
                "read": usage.cache_read_input_tokens or 0,
                "written": usage.cache_creation_input_tokens or 0,
            }
    """
    wrapper = """
        from client import ask

        def process(api, request):
            result = ask(api, request)
            result["kind"] = "answer"
            return result
    """
    app = """
        from wrapper import process

        def spent(api, request):
            counts = process(api, request)
            return (counts.get("input", 0) * 3 + counts.get("output", 0) * 15) / 1e6  # expect: LU104
    """
    project.expect(app, client=client, wrapper=wrapper)


def test_a_converter_for_an_inclusive_dialect_is_not_judged_as_anthropics(project):
    project.expect("""
        def from_audio(usage):
            details = usage.input_token_details
            return {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens, "more": details}

        def cached(usage):
            return getattr(usage, "cache_read_input_tokens", None) or getattr(usage, "prompt_tokens", None)

        def convert(response, sink):
            usage = response.usage
            sink.keep(from_audio(usage) if sink.is_audio else usage, usage.cache_creation_input_tokens, cached(usage))
    """)
