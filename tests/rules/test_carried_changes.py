"""Changing values that travel to a prompt in arguments, callables, objects and module-level stores."""

from snippets import each, joined

SENDER = """
    import time
    from dataclasses import dataclass
    from datetime import datetime

    import openai
    import pydantic

    def send(system, history):
        messages = [{"role": "system", "content": system}, *history]
        return openai.OpenAI().chat.completions.create(model="gpt-5", messages=messages)
"""


@each(
    formatted_by_the_callee="""
        def answer(history, moment):
            return send(f"It is {moment.isoformat()}.", history)  # expect: LU301

        def serve(history):
            return answer(history, datetime.now())
    """,
    converted_and_formatted="""
        def answer(history, moment: datetime):
            return send("It is " + moment.astimezone().strftime("%H:%M"), history)  # expect: LU301

        def serve(history):
            return answer(history, datetime.now())
    """,
    cut_to_the_day_by_the_callee="""
        def answer(history, moment):
            return send(f"It is {moment.strftime('%A')}.", history)

        def serve(history):
            return answer(history, datetime.now())
    """,
    in_a_field_of_an_argument="""
        @dataclass
        class Scene:
            now: datetime

        def answer(history, scene: Scene):
            return send(f"It is {scene.now:%H:%M}.", history)  # expect: LU301

        def serve(history):
            return answer(history, Scene(now=datetime.now()))
    """,
    shown_by_a_method_of_an_argument="""
        @dataclass
        class Scene:
            now: datetime

            def describe(self):
                return f"It is {self.now:%H:%M}."  # expect: LU301

        def answer(history, scene: Scene):
            return openai.OpenAI().responses.create(model="gpt-5", instructions=scene.describe(), input=history)

        def serve(history):
            return answer(history, Scene(now=datetime.now()))
    """,
    a_default_that_is_called="""
        def answer(history, clock=time.time):
            return send(f"It is {clock()}.", history)  # expect: LU301
    """,
    a_default_that_is_kept_and_called="""
        class Desk:
            def __init__(self, clock=datetime.now):
                self._clock = clock

            def answer(self, history):
                return send(f"It is {self._clock():%H:%M}.", history)  # expect: LU301
    """,
    a_default_of_another_object="""
        class Tools:
            def __init__(self, now=time.time):
                self.now = now

        def answer(history, tools: Tools):
            return send(f"It is {datetime.fromtimestamp(tools.now()):%H:%M}.", history)  # expect: LU301
    """,
    stamped_in_a_loaded_table="""
        class Notes:
            def __init__(self, store):
                self._edited = store.load()

            def edit(self, name):
                self._edited[name] = datetime.now().strftime("%d.%m. %H:%M")

            def answer(self, history, name):
                return send(f"Last edited {self._edited.get(name)}.", history)
    """,
    a_default_that_only_times_the_call="""
        def answer(history, clock=time.monotonic):
            start = clock()
            return send("Be brief.", history), clock() - start
    """,
    in_the_json_of_a_model="""
        class Scene(pydantic.BaseModel):
            now: datetime

        def answer(history):
            return send(f"Scene: {Scene(now=datetime.now()).model_dump_json()}", history)  # expect: LU301
    """,
    left_out_of_the_json_of_a_model="""
        class Scene(pydantic.BaseModel):
            now: datetime

        def answer(history):
            return send(Scene(now=datetime.now()).model_dump_json(exclude={"now"}), history)
    """,
    stamped_on_an_edit="""
        class Notes:
            def __init__(self):
                self._edited = {}

            def edit(self, name):
                self._edited[name] = datetime.now().strftime("%d.%m. %H:%M")

            def answer(self, history, name):
                return send(f"Last edited {self._edited.get(name)}.", history)
    """,
)
def test_a_clock_on_its_way_to_the_prompt(project, body):
    project.expect(joined(SENDER, body))


@each("factory", named_freely="connect", named_like_its_module="gateway")
def test_a_factory_that_a_package_exports_again_is_followed(project, factory):
    project.write("llm/__init__.py", f"from llm.gateway import {factory}\n")
    project.write(
        "llm/gateway.py",
        """
        import openai

        class Gateway:
            def complete(self, rules, history):
                messages = [{"role": "system", "content": rules}, *history]
                return openai.OpenAI().chat.completions.create(model="gpt-5", messages=messages)

        def FACTORY() -> Gateway:
            return Gateway()
        """.replace("FACTORY", factory),
    )
    project.expect(f"""
        from datetime import datetime

        from llm import {factory}

        def answer(history):
            return {factory}().complete(f"It is {{datetime.now():%H:%M}}.", history)  # expect: LU301
    """)


@each(
    what_is_left_of_a_limit="""
        def work(history, limit):
            for turn in range(limit):
                send(f"Turns left: {limit - turn}.", history)  # expect: LU305
    """,
    kept_on_the_object="""
        class Worker:
            def work(self, history):
                while self.is_busy():
                    self.turn += 1
                    send(f"This is turn {self.turn}.", history)  # expect: LU305
    """,
    stepped_only_now_and_then="""
        class Worker:
            def work(self, history):
                while self.is_busy():
                    if self.is_done():
                        self.chapter += 1
                    send(f"This is chapter {self.chapter}.", history)
    """,
    stepped_for_some_items="""
        class Worker:
            def work(self, history, pages):
                for page in pages:
                    if page.is_heading:
                        self.chapter += 1
                    send(f"This is chapter {self.chapter}.", history)
    """,
    a_context_variable="""
        import contextvars

        current = contextvars.ContextVar("trace_id")

        def answer(history):
            return send(f"Quote {current.get()} in reports.", history)  # expect: LU305
    """,
    a_context_variable_that_only_configures="""
        import contextvars

        current = contextvars.ContextVar("language")

        def answer(history):
            return send(f"Answer in {current.get()}.", history)
    """,
)
def test_a_value_of_one_request(project, body):
    project.expect(joined(SENDER, body))


PARTED = """
    from datetime import datetime

    import anthropic

    CUT = "--- below this line nothing is cached ---"

    def write_system_prompt(rules):
        return PROMPT

    def answer(rules, history):
        HALVES
        head = {"type": "text", "text": steady, "cache_control": {"type": "ephemeral"}}
        system = [head, {"type": "text", "text": rest}]
        return anthropic.Anthropic().messages.create(model="m", max_tokens=9, system=system, messages=history)
"""


@each(
    "prompt",
    after_the_cut='f"{rules}{CUT}It is {datetime.now()}."',
    before_the_cut='f"{rules} It is {datetime.now()}.{CUT}Be brief."  # expect: LU301',
    joined_after_the_cut='" ".join([rules, CUT, f"It is {datetime.now()}."])',
)
@each(
    "halves",
    split="steady, rest = write_system_prompt(rules).split(CUT, 1)",
    partition="steady, _, rest = write_system_prompt(rules).partition(CUT)",
)
def test_a_prompt_that_is_cut_at_a_marker(project, prompt, halves):
    project.expect(PARTED.replace("PROMPT", prompt).replace("HALVES", halves))


def test_a_text_that_is_doubled_again_and_again_is_cut_in_time(project):
    doubling = "text = f'{rules}.'" + "; text = text + text" * 60 + "; steady, rest = text.split(CUT)"
    project.expect(PARTED.replace("PROMPT", "rules").replace("HALVES", doubling))


@each(
    "given",
    a_loaded_file=('json.load(open("catalog.json"))', ""),
    a_row=("database.fetch()", "  # expect: LU303"),
)
def test_a_caller_shows_the_key_order_of_what_a_helper_encodes(project, given):
    project.expect(f"""
        import json

        import anthropic

        def marked(catalog):
            text = json.dumps(catalog){given[1]}
            return [{{"type": "text", "text": text, "cache_control": {{"type": "ephemeral"}}}}]

        def answer(database, history):
            system = marked({given[0]})
            return anthropic.Anthropic().messages.create(model="m", max_tokens=9, system=system, messages=history)
    """)


@each(
    a_list_added_to_the_history="""
        from langchain_core.messages import SystemMessage

        def think(model, state):
            return model.invoke([SystemMessage(f"It is {datetime.now()}.")] + state["messages"])  # expect: LU301
    """,
    handed_to_a_base_class="""
        from livekit.agents import Agent

        class Host(Agent):
            def __init__(self, rules):
                super().__init__(instructions=f"{rules} It is {datetime.now()}.")  # expect: LU301
    """,
    handed_to_a_base_class_that_is_no_agent="""
        from forms import Form

        class Signup(Form):
            def __init__(self):
                super().__init__(instructions=f"Printed at {datetime.now()}.")
    """,
    tools_by_position="""
        from langchain.agents import create_agent

        def build(model, tools, ours, theirs):
            return create_agent(model, [tools[name] for name in {*ours, *theirs}])  # expect: LU304
    """,
    arguments_of_a_call_in_a_thread="""
        import asyncio

        async def start(store, rules):
            await asyncio.to_thread(store.open, datetime.now())
            return store.model.invoke([("system", f"{rules} It is {datetime.now()}."), *store.turns])  # expect: LU301
    """,
    all_on_one_line="""
        def get_system_prompt(rules): return f"{rules} It is {datetime.now()}."  # expect: LU301
    """,
)
def test_ways_into_a_frameworks_prompt(project, body):
    project.expect(joined("from datetime import datetime", body))


def test_the_unmarked_fallback_of_a_prompt_that_is_parted_well(project):
    project.expect("""
        from datetime import datetime

        import anthropic

        def blocks(rules, prompt):
            if not prompt.startswith(rules):
                return [{"type": "text", "text": prompt}]
            head = {"type": "text", "text": rules, "cache_control": {"type": "ephemeral"}}
            return [head, {"type": "text", "text": prompt[len(rules) :]}]

        def answer(rules, history):
            system = blocks(rules, f"{rules} It is {datetime.now()}.")
            return anthropic.Anthropic().messages.create(model="m", max_tokens=9, system=system, messages=history)
    """)
