"""Tools and prompts as frameworks take them, and the ways in which an order or a changing value is made or undone."""

from snippets import continued, each

MARKED = """
    import json
    import os
    import uuid
    from collections import defaultdict

    import anthropic
    import jinja2
    import orjson

    SORTED = orjson.OPT_SORT_KEYS | orjson.OPT_INDENT_2
    PRETTY = {"indent": 2}

    def send(text, history):
        system = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
        return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=history)

    def ask(given, other, history):
"""


@each(
    "source",
    tools_bound_by_position="""
        def armed(model, registry, wanted):
            return model.bind_tools([registry[name] for name in set(wanted)])  # expect: LU304
    """,
    a_tool_made_from_a_function="""
        from langchain_core.tools import StructuredTool

        def make(run, tables: set[str]):
            return StructuredTool.from_function(run, description="Reads " + ", ".join(tables))  # expect: LU304
    """,
    a_tools_class="""
        from datetime import datetime

        from langchain_core.tools import BaseTool

        class Search(BaseTool):
            name: str = "search"
            description: str = f"Finds news up to {datetime.now()}"  # expect: LU301
    """,
    another_class_with_a_description="""
        from datetime import datetime

        class Release(Record):
            description: str = f"Built at {datetime.now()}"
    """,
    langchains_dynamic_prompt="""
        from datetime import datetime

        from langchain.agents.middleware import dynamic_prompt

        @dynamic_prompt
        def opening(request):
            return f"It is {datetime.now()}."  # expect: LU301
    """,
    a_system_message_edited_on_its_way="""
        from datetime import datetime

        def inlet(body):
            for message in body["messages"]:
                if message["role"] == "system":
                    message["content"] += f" It is {datetime.now()}."  # expect: LU301
            return body
    """,
    a_users_message_edited_on_its_way="""
        from datetime import datetime

        def inlet(body):
            message = body["messages"][-1]
            if message["role"] == "system":
                return body
            message["content"] += f" It is {datetime.now()}."
            return body
    """,
    a_subclass_that_replaces_a_part="""
        from datetime import datetime

        from openai import OpenAI

        class Assistant:
            def extra_context(self):
                return "Be brief."

            def ask(self, history):
                system = {"role": "system", "content": self.extra_context()}
                return OpenAI().chat.completions.create(model="gpt-5", messages=[system, *history])

        class Scheduler(Assistant):
            def extra_context(self):
                return f"It is {datetime.now()}."  # expect: LU301
    """,
)
def test_what_frameworks_send(project, source):
    project.expect(source)


@each(
    a_masked_hash='text = f"Rule set {hash(given) & 0xFFFF}"  # expect: LU302',
    keys_taken_from_keys='text = ", ".join(given.keys() - other.keys())  # expect: LU304',
    keys_in_both='text = ", ".join(given.keys() & other)  # expect: LU304',
    options_in_a_constant="text = json.dumps(given, **PRETTY)  # expect: LU303",
    sets_made_on_demand="""
        columns = defaultdict(set)
        for row in given:
            columns[row.table].add(row.column)
        text = "; ".join(", ".join(names) for names in columns.values())  # expect: LU304
    """,
    a_clock_in_an_environments_template="""
        text = jinja2.Environment().from_string("It is {{ now() }}.").render(given)  # expect: LU301
    """,
)
def test_values_that_change(project, body):
    project.expect(continued(continued(MARKED, body), "return send(text, history)"))


@each(
    keys_sorted_by_hand="text = json.dumps({key: given[key] for key in sorted(given)})",
    orjsons_options_in_a_constant="text = orjson.dumps(given, option=SORTED).decode()",
    options_from_the_caller="text = json.dumps(given, **other)",
    a_key_that_is_deleted="""
        facts = {"tone": "dry", "run": str(uuid.uuid4())}
        del facts["run"]
        text = json.dumps(facts)
    """,
    a_key_that_is_popped="""
        facts = {"tone": "dry", "run": str(uuid.uuid4())}
        facts.pop("run")
        text = json.dumps(facts)
    """,
    a_key_that_is_filtered_out="""
        facts = {"tone": "dry", "pid": os.getpid()}
        text = json.dumps({key: value for key, value in facts.items() if key != "pid"})
    """,
    sorted_by_the_template="""
        template = jinja2.Template("{% for name in names | sort %}{{ name }}{% endfor %}")
        text = template.render(names=set(given))
    """,
)
def test_values_that_are_made_steady(project, body):
    project.expect(continued(continued(MARKED, body), "return send(text, history)"))


@each("switch", instructions="anthropic_cache_instructions", messages="anthropic_cache_messages")
def test_instructions_that_pydantic_ai_computes(project, switch):
    mark = "# expect: LU301" if "messages" in switch else ""
    project.expect(f"""
        from datetime import datetime

        from pydantic_ai import Agent

        def make(rules):
            parts = [rules, lambda: f"It is {{datetime.now()}}."]  {mark}
            return Agent("anthropic:claude-sonnet-4-5", instructions=parts, model_settings={{"{switch}": True}})
    """)
