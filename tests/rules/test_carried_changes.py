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
