"""Values that are made far from where they are used: behind base classes, dispatchers, defaults and helpers."""

import re

import pytest
from snippets import confidences, each, joined

SENDING = """
    from dataclasses import dataclass, field
    from datetime import date, datetime

    import anthropic

    client = anthropic.Anthropic()

    def send(text, history):
        block = {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}
        return client.messages.create(model="m", system=[block], messages=history)
"""
PROMPTS = {
    "template_from_a_file_that_is_not_here": """
        from local_wording import OPENING

        def greet(history):
            return send(OPENING.format(when=datetime.now()), history)  # expect: LU301
    """,
    "marker_in_such_a_template": """
        from local_wording import OPENING

        def greet(history):
            return send(OPENING.replace("<when>", str(datetime.now())), history)  # expect: LU301
    """,
    "default_of_a_parameter": """
        def greet(history, system_prompt=f"Started at {datetime.now()}"):  # expect: LU301
            return send(system_prompt, history)
    """,
    "default_of_a_field": """
        @dataclass
        class Shift:
            began: datetime = field(default_factory=datetime.now)

        def greet(history):
            shift = Shift()
            return send(f"On duty since {shift.began}", history)  # expect: LU301
    """,
    "counter_of_a_while_loop": """
        def interview(history):
            asked = 0
            while history:
                asked += 1
                history.append(send(f"This is question {asked}.", history))  # expect: LU305
    """,
    "counter_of_a_range": """
        def retry(history, limit):
            for attempt in range(limit):
                text = f"Attempt {attempt} of {limit}."  # expect: LU305
                history.append(send(text, history))
    """,
    "counter_of_a_loop_that_only_builds_the_text": """
        def brief(rules, history):
            text = ""
            for place in range(len(rules)):
                text += f"{place}. {rules[place]}"
            return send(text, history)
    """,
    "key_in_camel_case": """
        def profile():
            return {"systemPrompt": f"Now: {datetime.now()}"}  # expect: LU301
    """,
    "notice_of_a_claude_code_hook": """
        def warn():
            return {"systemMessage": f"Locked since {datetime.now()}"}
    """,
    "supervisor": """
        from langgraph_supervisor import create_supervisor

        def crew(model, members):
            return create_supervisor(members, model=model, prompt=f"Now: {datetime.now()}")  # expect: LU301
    """,
    "marker_carried_over": """
        def redacted(blocks):
            kept = []
            for block in blocks:
                short = {"type": "text", "text": "..."}
                if block.get("cache_control"):
                    short["cache_control"] = block["cache_control"]
                kept.append(short)
            return kept

        def show(pages):
            blocks = [{"type": "text", "text": page} for page in pages]
            blocks.append({"type": "text", "text": "End", "cache_control": {"type": "ephemeral"}})
            return redacted(blocks)
    """,
}
SPACINGS = {
    "usual": lambda source: source,
    "tight": lambda source: re.sub(r" (\+?=) ", r"\1", source),
    "loose": lambda source: re.sub(r"(?<=\w)=(?=[\w\[])", " = ", source),
    "tabs": lambda source: source.replace("    ", "\t"),
}


@each("spacing", **SPACINGS)
@each("source", **PROMPTS)
def test_a_prompt_is_judged_alike_however_the_code_is_spaced(project, source, spacing):
    project.expect(spacing(joined(SENDING, source)))


def test_a_fields_default_is_made_as_often_as_its_object(project):
    (found,) = project.expect(joined(SENDING, PROMPTS["default_of_a_field"]))
    assert found["message"].endswith("on every request")


def test_the_days_until_a_date_change_daily(project):
    source = """
        def plan(deadline, history):
            return send(f"{(deadline - date.today()).days} days are left.", history)
    """
    assert confidences(project, joined(SENDING, source), "LU301") == ["low"]


@each("spacing", **SPACINGS)
def test_a_dispatcher_is_judged_for_each_provider_behind_it(project, spacing):
    source = """
        def claude(client, question):
            usage = client.messages.create(model="m", messages=question).usage
            return usage.input_tokens, usage.output_tokens

        def gemini(client, question):
            usage = client.models.generate_content(model="m", contents=question).usage_metadata
            return usage.prompt_token_count or 0, usage.candidates_token_count or 0

        def either(client, question):
            if client.is_google:
                return gemini(client, question)
            return claude(client, question)

        def charge(client, question, price):
            sent, received = either(client, question)
            return sent * price.per_input + received * price.per_output  # expect: LU104, LU108
    """
    project.expect(spacing(joined(source)))


def test_a_caller_that_knows_only_the_base_class(project):
    project.expect(
        contract="""
            from dataclasses import dataclass

            @dataclass
            class Tally:
                sent: int
                received: int

            class Model:
                def answer(self, question):
                    raise NotImplementedError
        """,
        claude="""
            from contract import Model, Tally

            class Claude(Model):
                def answer(self, question):
                    usage = self.client.messages.create(model="m", messages=question).usage
                    return Tally(usage.input_tokens, usage.output_tokens)
        """,
        desk="""
            from contract import Model

            def charge(model: Model, question, price):
                tally = model.answer(question)
                return tally.sent * price.per_input + tally.received * price.per_output  # expect: LU104
        """,
    )


def test_one_price_formula_for_an_exclusive_and_an_inclusive_provider(project):
    project.expect("""
        from dataclasses import dataclass

        @dataclass
        class Tally:
            sent: int
            reused: int = 0
            stored: int = 0

        def claude(client, question):
            usage = client.messages.create(model="m", messages=question).usage
            return Tally(usage.input_tokens, usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0)

        def gpt(client, question):
            usage = client.chat.completions.create(model="m", messages=question).usage
            details = usage.prompt_tokens_details
            return Tally(usage.prompt_tokens, (details.cached_tokens or 0) if details else 0)

        def charge(client, question, price):
            tally = gpt(client, question) if client.is_openai else claude(client, question)
            cost = tally.sent * price.per_input
            cost += tally.reused * price.per_read  # expect: LU104
            if tally.stored:
                cost += tally.stored * price.per_write
            return cost
    """)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_caller_with_a_syntax_error_is_reported_and_the_run_ends(project, jobs):
    project.write("gateway.py", SENDING)
    project.write(
        "screen.py",
        """
        from datetime import datetime
        from gateway import send

        def greet(history):
            return send(f"Now: {datetime.now()}", history) +
        """,
    )
    assert [(item["filename"], item["code"]) for item in project.findings("--jobs", jobs)] == [("screen.py", "LU001")]


@each(
    "files",
    own_module_named_like_an_sdk={
        "agents": "def names():\n    return []\n",
        "app": """
            from datetime import datetime
            from agents import names
            from langchain_anthropic import ChatAnthropic
            from langchain_core.messages import SystemMessage

            def ask(history):
                return ChatAnthropic().invoke([SystemMessage(content=f"{names()} at {datetime.now()}"), *history])
        """,
    },
    claude_through_agno={
        "app": """
            from agno.agent import Agent
            from agno.models.aws import Claude

            helper = Agent(model=Claude(), instructions="Help.", add_datetime_to_context=True)
        """
    },
)
def test_a_clock_is_low_where_only_claude_is_called_and_nothing_is_marked(project, files):
    project.expect(**files)
    assert [item["code"] for item in project.findings("--min-confidence", "low")] == ["LU301"]


@pytest.mark.parametrize(("client", "mark"), [("httpx", ""), ("boto3", "  # expect: LU102")])
def test_a_second_spelling_is_bedrocks_only_where_bedrock_is_used(project, client, mark):
    project.expect(f"""
        import {client}

        def normalised(usage):
            return {{"prompt_tokens": usage.get("inputTextTokens") or usage.get("inputTokens") or 0}}{mark}
    """)


def test_a_second_spelling_in_another_providers_adapter_is_not_bedrocks(project):
    project.expect(
        gemini_adapter="""
            def normalised(usage):
                reused = usage.get("cachedContentTokenCount") or usage.get("cacheReadInputTokens")
                return {"prompt_tokens": usage.get("promptTokenCount") or usage.get("inputTokens"), "cached": reused}
        """
    )


def test_two_faults_that_pass_through_one_constructor_keep_their_own_traces(project):
    adapter = """
        from shapes import Usage

        def ask(client, question):
            usage = client.{call}
            return Usage(prompt_tokens={read})  # expect: LU102
    """
    found = project.expect(
        shapes="""
            class Usage(dict):
                def __init__(self, prompt_tokens):
                    super().__init__(prompt_tokens=prompt_tokens or 0)
        """,
        direct=adapter.format(call="messages.create(model='m', messages=question).usage", read="usage.input_tokens"),
        hosted=adapter.format(call="converse(modelId='m', messages=question)['usage']", read="usage['inputTokens']"),
    )
    for item in found:
        assert {step["filename"] for step in item["related"]} <= {item["filename"], "shapes.py"}


def test_the_names_that_a_helper_tries_on_an_unknown_value_give_no_dialect(project):
    project.expect("""
        def first(usage, *names):
            for name in names:
                if value := usage.get(name):
                    return value

        def normalised(reply, saved):
            usage = reply.usage if saved is None else type(saved)
            return {"prompt_tokens": first(usage, "promptTokenCount", "inputTokens")}
    """)


@pytest.mark.parametrize(
    ("thinking", "confidence"),
    [("Thinking(thinking_budget=0)", "low"), ("Thinking(thinking_budget=0) if quick else None", "high")],
)
def test_thinking_that_is_always_off_is_not_missed(project, thinking, confidence):
    source = f"""
        from google.genai.types import GenerateContentConfig, ThinkingConfig as Thinking

        def ask(client, question, quick):
            config = GenerateContentConfig(thinking_config={thinking})
            usage = client.models.generate_content(model="m", contents=question, config=config).usage_metadata
            return {{"output_tokens": usage.candidates_token_count}}
    """
    assert confidences(project, source, "LU108") == [confidence]


def test_a_users_id_beside_other_short_values_splits_no_shared_text(project):
    source = """
        def greet(user_id, locale, history):
            return send(f"Serving {user_id} in {locale}.", history)
    """
    assert confidences(project, joined(SENDING, source), "LU305") == ["low"]


@pytest.mark.parametrize(
    ("total", "note"), [("", "right until caching is turned on"), ("usage['totalTokens']", "the count is whole")]
)
def test_the_note_on_dropped_cache_counts_says_what_is_lost(project, total, note):
    project.write(
        "app.py",
        f"""
        def ask(client, request, ledger):
            usage = client.converse(modelId="m", **request)["usage"]
            ledger.add_row(usage["inputTokens"], usage["outputTokens"], {total})
        """,
    )
    assert f"= {note}" in project.run("check").output


@pytest.mark.parametrize(
    ("request_made", "confidence"),
    [
        ("client.models.generate_content(model=OLD, contents=question)", "low"),
        ("GenerativeModel(OLD).generate_content(question)", "low"),
        ("SHARED.generate_content(question)", "low"),
        ("client.models.generate_content(model=chosen or OLD, contents=question)", "high"),
        ("client.models.generate_content(model='gemini-2.0-flash-thinking-exp', contents=question)", "high"),
    ],
)
def test_a_model_that_cannot_think(project, request_made, confidence):
    source = f"""
        from google.generativeai import GenerativeModel

        OLD = "gemini-2.0-flash"
        SHARED = GenerativeModel(model_name="models/gemini-1.5-pro")

        def ask(client, question, chosen):
            return {{"output_tokens": {request_made}.usage_metadata.candidates_token_count}}
    """
    assert confidences(project, source, "LU108") == [confidence]
