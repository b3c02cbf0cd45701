"""Values that reach a prompt inside an object, a dict or a template from elsewhere."""

import pytest
from snippets import confidences, each, joined

SEND = """
    import random
    from dataclasses import dataclass
    from datetime import datetime

    from openai import OpenAI

    def send(system, history):
        return OpenAI().chat.completions.create(
            model="gpt-5", messages=[{"role": "system", "content": system}, *history]
        )
"""


@each(
    "source",
    a_dict_built_over_a_set="""
        def ask(names, history):
            sizes = dict((name, len(name)) for name in set(names))  # expect: LU304
            return send(f"The tables: {sizes}", history)
    """,
    a_time_in_a_field="""
        @dataclass
        class Situation:
            now: datetime

        def brief(situation, history):
            system = {"role": "system", "content": f"It is {situation.now}"}  # expect: LU301
            return OpenAI().chat.completions.create(model="gpt-5", messages=[system, *history])

        def ask(history):
            return brief(Situation(now=datetime.now()), history)
    """,
    a_random_node_of_a_search="""
        class Node:
            def __init__(self, rules, move):
                self.rules, self.move = rules, move

        def ask(rules, moves, history):
            nodes = []
            for move in moves:
                nodes.append(Node(rules, move))
            return send(random.choice(nodes).rules, history)
    """,
)
def test_values_inside_others(project, source):
    project.expect(joined(SEND, source))


@each("name", a_system_prompt="PLANNER_SYSTEM_PROMPT", another_text="PLANNER_RECEIPT")
def test_a_constant_that_is_filled_in_for_a_request_out_of_sight(project, name):
    mark = "# expect: LU301" if "SYSTEM" in name else ""
    project.expect(f"""
        from datetime import datetime

        from texts import {name}

        def prepare(job):
            job.run({name}.format(now=datetime.now()))  {mark}
    """)


@each("test", chosen="block.wants_breakpoint:", any_text="block.text:  ")
def test_markers_on_blocks_that_ask_for_a_breakpoint(project, test):
    mark = "" if "breakpoint" in test else "# expect: LU306"
    project.expect(f"""
        import anthropic

        def ask(blocks, history):
            system = []
            for block in blocks:
                part = {{"type": "text", "text": block.text}}
                if {test}
                    part["cache_control"] = {{"type": "ephemeral"}}  {mark}
                system.append(part)
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=history)
    """)


@pytest.mark.parametrize(("drawn", "confidence"), [("random.choice(PERSONAS)", "low"), ("random.random()", "medium")])
def test_what_is_drawn_once_for_an_agent(project, drawn, confidence):
    source = f"""
        class Player:
            def __init__(self):
                self.system_prompt = f"You are {{{drawn}}}."
    """
    assert confidences(project, joined(SEND, source), "LU302") == [confidence]
