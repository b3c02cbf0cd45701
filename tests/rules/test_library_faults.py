"""Faults as libraries and their instrumentation write them."""

from snippets import WITH_ANTHROPIC, WITH_GEMINI, WITH_RESPONSES, continued, each, joined

GEMINI_STREAM = """
    def relay(client, prompt, meter):
        last = None
"""
ASKING = """
    import asyncio, dataclasses, itertools, os, re
    from datetime import datetime

    def ask(client, rules, history):
        return client.chat.completions.create(model="m", messages=[{"role": "system", "content": rules}, *history])
"""


@each(
    kept_whole="""
        for chunk in client.models.generate_content_stream(model="m", contents=prompt):
            last = chunk
        meter.add(last.usage_metadata)  # expect: LU201
    """,
    last_of_a_list="""
        chunks = []
        for chunk in client.models.generate_content_stream(model="m", contents=prompt):
            chunks.append(chunk)
        meter.add(chunks[-1].usage_metadata)  # expect: LU201
    """,
    from_either_of_two_clients="""
        for chunk in (client or meter.client).models.generate_content_stream(model="m", contents=prompt):
            last = chunk
        meter.add(last.usage_metadata)  # expect: LU201
    """,
    kept_only_if_it_has_usage="""
        for chunk in client.models.generate_content_stream(model="m", contents=prompt):
            if chunk.usage_metadata:
                last = chunk
        meter.add(last.usage_metadata)
    """,
    searched_from_the_end="""
        chunks = []
        for chunk in client.models.generate_content_stream(model="m", contents=prompt):
            chunks.append(chunk)
        meter.add(next(one.usage_metadata for one in reversed(chunks) if one.usage_metadata))
    """,
)
def test_geminis_last_chunk(project, body):
    project.expect(continued(GEMINI_STREAM, body))


@each(
    "source",
    a_function_for_each_gemini_chunk="""
        def absorb(chunk, totals):
            if chunk.usage_metadata:
                totals["prompt"] += chunk.usage_metadata.prompt_token_count or 0  # expect: LU202
    """,
    a_count_that_gemini_never_has="""
        def absorb(chunk, state):
            usage = chunk.usage_metadata
            state.prompt = usage.prompt_token_count or state.prompt
            state.written = getattr(usage, "cache_creation_input_tokens", 0)
    """,
    records_that_are_collected_and_then_added="""
        def prompt_size(client, prompt):
            rows = []
            for chunk in client.models.generate_content_stream(model="m", contents=prompt):
                rows.append({"size": chunk.usage_metadata.prompt_token_count or 0})
            size = 0
            for row in rows:
                size += row["size"]  # expect: LU202
            return size
    """,
    a_return_inside_a_try="""
        def relay(client, request, meter):
            for chunk in client.chat.completions.create(model="m", stream=True, **request):
                try:
                    if chunk.usage:
                        meter.add(chunk.usage)
                    if chunk.choices and chunk.choices[0].finish_reason:
                        return  # expect: LU205
                except ValueError:
                    continue
    """,
    an_event_with_or_without_an_envelope="""
        def feed(state, item):
            event = item["data"] if "event" in item else item
            if event["type"] == "message_start":
                state.started = True
            elif event["type"] == "message_delta":
                state.usage = event["usage"]  # expect: LU203
    """,
    a_look_at_the_first_event_before_the_loop="""
        from anthropic.types import RawMessageDeltaEvent, RawMessageStartEvent

        def fold(events):
            model = events[0].message.model if isinstance(events[0], RawMessageStartEvent) else None
            written = 0
            for event in events:
                if isinstance(event, RawMessageStartEvent):
                    written += event.message.usage.output_tokens
                elif isinstance(event, RawMessageDeltaEvent):
                    written += event.usage.output_tokens  # expect: LU202
            return model, written
    """,
    a_spans_attribute_is_set_again="""
        def observe(span, event):
            if event.type in ("message_start", "message_delta"):
                usage = event.message.usage if event.type == "message_start" else event.usage
                span.set_attribute("fresh_tokens", usage.input_tokens or 0)  # expect: LU201
    """,
    a_caller_that_never_sees_the_usage="""
        from anthropic.types import RawMessageDeltaEvent, RawMessageStartEvent

        class Source:
            def pull(self, events):
                return self.handle(next(events))

            def handle(self, event):
                raise NotImplementedError

        class Claude(Source):
            def handle(self, event):
                if isinstance(event, RawMessageStartEvent):
                    self.id = event.message.id
                elif isinstance(event, RawMessageDeltaEvent):
                    self.close(event)

            def close(self, event):
                self.spent = event.usage  # expect: LU203
    """,
)
def test_streams(project, source):
    project.expect(source)


@each(
    "source",
    a_table_of_imported_attribute_names="""
        from conventions import Names

        EXPORTED = {"input_tokens": Names.GEN_AI_USAGE_INPUT_TOKENS, "cache_read_input_tokens": Names.READ_TOKENS}

        def export(span, usage):
            for field, name in EXPORTED.items():
                span.set_attribute(name, usage.get(field))  # expect: LU102
    """,
    aliases_in_a_set="""
        def normalise(raw):
            counts = {}
            for alias in {"candidates_token_count", "completion_tokens"}:
                if alias in raw:
                    counts["completion_tokens"] = raw[alias]  # expect: LU108
                    break
            return raw.get("prompt_token_count"), counts
    """,
    a_dump_that_is_added_up_in_a_helper="""
        from anthropic.types import Message

        def cached(counts):
            return counts.get("cache_read_input_tokens", 0) + counts.get("cache_creation_input_tokens", 0)  # expect: LU107

        def share(reply: Message):
            return cached(reply.usage.model_dump())
    """,
    a_union_with_a_class_of_the_project="""
        from anthropic.types import Message

        class Canned:
            usage = None

        def price(reply: Canned | Message):
            if isinstance(reply, Message):
                return reply.usage.input_tokens * 3e-6 + reply.usage.output_tokens * 15e-6  # expect: LU104
    """,
    langchains_raw_usage="""
        def on_llm_end(result):
            return {"prompt_tokens": result.llm_output["usage"]["input_tokens"]}  # expect: LU102
    """,
    attributes_of_langchains_dict="""
        def size(message):
            return getattr(message.usage_metadata, "input_tokens", 0)  # expect: LU106
    """,
    either_way_of_reading_langchains_dict="""
        def size(message):
            counts = message.usage_metadata
            return counts.get("input_tokens") if isinstance(counts, dict) else getattr(counts, "input_tokens", 0)
    """,
    a_histogram_of_input_tokens="""
        def measure(histogram, reply):
            histogram.record(reply["usage"]["inputTokens"], {"gen_ai.token.type": "input"})  # expect: LU102
    """,
    a_test_for_the_format_that_is_wanted="""
        class ClaudeProxy:
            def answer(self, route, body):
                if self.needs_openai_conversion(route):
                    return {"prompt_tokens": body["usage"]["input_tokens"]}  # expect: LU102
    """,
    a_test_of_some_other_object="""
        from transcripts import ClaudePrompt

        def convert(line, usage):
            if not isinstance(line, ClaudePrompt):
                return {"prompt_tokens": usage.input_tokens, "cached": usage.cache_read_input_tokens}  # expect: LU102
    """,
    an_invented_name="""
        def written(client, prompt):
            usage = client.models.generate_content(model="m", contents=prompt).usage_metadata
            return getattr(usage, "completion_token_count", 0)  # expect: LU106
    """,
    thinking_that_is_only_a_detail="""
        def convert(meta):
            return {
                "completion_tokens": meta.candidates_token_count,  # expect: LU108
                "completion_tokens_details": {"reasoning_tokens": meta.thoughts_token_count},
            }
    """,
    a_sum_in_place_of_geminis_total="""
        def total(meta):
            return meta.total_token_count or meta.prompt_token_count + 1  # expect: LU107
    """,
    geminis_branch_after_openais="""
        def normalise(provider, raw):
            if provider == "openai":
                return {"input": raw["prompt_tokens"], "output": raw["completion_tokens"]}
            if provider == "gemini":
                return {"input": raw["prompt_token_count"], "output": raw["candidates_token_count"]}  # expect: LU108
    """,
    converse_beside_strands="""
        import strands

        def converse_event(reply):
            return {"llm.response.prompt_tokens": reply["usage"]["inputTokens"]}  # expect: LU102
    """,
)
def test_counts(project, source):
    project.expect(source)


def test_a_cost_that_is_added_to_a_stored_total(project):
    body = """
        sink.cached = usage.input_tokens_details.cached_tokens
        cost = usage.input_tokens * 2e-6 + usage.output_tokens * 8e-6  # expect: LU104
        sink.spent = cost + float(sink.spent or 0)
    """
    project.expect(continued(WITH_RESPONSES, body))


def test_a_slot_that_is_named_for_uncached_tokens(project):
    body = """
        sink.uncached_tokens = usage.prompt_token_count  # expect: LU103
        sink.cached_tokens = usage.cached_content_token_count
    """
    project.expect(continued(WITH_GEMINI, body))


def test_a_shared_exporter_learns_the_dialect_from_its_caller(project):
    project.expect(
        spans="""
            def export(span, usage):
                span.set_attribute("gen_ai.usage.input_tokens", usage.get("input_tokens") or usage.get("prompt_tokens"))  # expect: LU102
        """,
        anthropic_patch="""
            from spans import export

            def after(span, reply):
                export(span, dict(reply.usage))
        """,
    )


def test_a_finding_stands_where_the_key_is_chosen_and_not_in_the_setter(project):
    setter = """
        def put(span, name, value):
            if value is not None:
                span.set_attribute(name, value)
    """
    body = 'put(sink, "gen_ai.usage.input_tokens", usage.input_tokens)  # expect: LU102'
    project.expect(joined(setter, continued(WITH_ANTHROPIC, body)))


def test_a_finding_stands_in_the_adapter_and_not_in_a_class_that_all_providers_share(project):
    (finding,) = project.expect(
        spent="""
            from dataclasses import dataclass

            @dataclass
            class Spent:
                read: int
                written: int

                @property
                def total(self):
                    return self.read + self.written
        """,
        adapters="""
            from spent import Spent

            def from_claude(client, request):
                usage = client.messages.create(model="m", **request).usage
                return Spent(read=usage.input_tokens, written=usage.output_tokens)  # expect: LU101

            def from_gpt(client, request):
                usage = client.responses.create(model="m", **request).usage
                return Spent(read=usage.input_tokens, written=usage.output_tokens)
        """,
    )
    assert "spent.py" in [step["filename"] for step in finding["related"]]
    assert {edit.get("filename", "adapters.py") for edit in finding["fix"]["edits"]} == {"adapters.py"}


@each(
    "source",
    through_a_chain="""
        def start(client, built_in, history):
            return ask(client, " ".join(itertools.chain(built_in, os.listdir("notes"))), history)  # expect: LU304
    """,
    through_gather="""
        async def start(client, read, history):
            jobs = [read(name) for name in os.listdir("notes")]  # expect: LU304
            return ask(client, " ".join(await asyncio.gather(*jobs)), history)
    """,
    through_a_thread="""
        def scan():
            return [name for name in os.listdir("notes")]  # expect: LU304

        async def build_system_prompt():
            return " ".join(await asyncio.to_thread(scan))
    """,
    through_a_nested_function="""
        def build_system_prompt():
            names = []

            def keep(name):
                names.append(name)

            for entry in os.listdir("notes"):  # expect: LU304
                keep(entry)
            return " ".join(names)
    """,
    through_a_method_that_registers="""
        class Kit:
            def __init__(self):
                self.tools = {}

            def register(self, name):
                self.tools[name] = {"name": name}

            def discover(self):
                for name in os.listdir("tools"):  # expect: LU304
                    self.register(name)

        def start(client, history):
            kit = Kit()
            kit.discover()
            return client.chat.completions.create(model="m", messages=history, tools=list(kit.tools.values()))
    """,
    in_a_format_with_a_field_and_through_a_tidying="""
        def start(client, zone, history):
            rules = "Be brief.  It is " + datetime.now().strftime(f"%H:%M:%S {zone}")  # expect: LU301
            return ask(client, re.sub(r" +", " ", rules), history)
    """,
    under_a_role_that_is_a_constant="""
        KEY_ROLE, ROLE_SYSTEM = "role", "system"

        def opening(rules, history):
            return [{KEY_ROLE: ROLE_SYSTEM, "content": f"{rules} {datetime.now()}"}, *history]  # expect: LU301
    """,
    in_a_schema_from_elsewhere="""
        def start(client, model, history):
            schema = model.model_json_schema()
            schema["required"] = list(set(schema["properties"]))  # expect: LU304
            return client.chat.completions.create(model="m", messages=history, tools=[{"name": "f", "parameters": schema}])
    """,
    in_a_record_that_fills_a_template="""
        @dataclasses.dataclass
        class Setting:
            now: str

        def start(client, template, history):
            setting = Setting(now=datetime.now().isoformat())
            return ask(client, template.render(dataclasses.asdict(setting)), history)  # expect: LU301
    """,
)
def test_prompts(project, source):
    project.expect(joined(ASKING, source))
