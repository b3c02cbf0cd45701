"""However a changing value is spelled, the search of the text must lead the evaluator to it."""

from snippets import each, joined

START = """
    import json, os, time, uuid
    from dataclasses import dataclass, field
    from datetime import datetime

    import anthropic, openai

    RULES = open("rules.md").read()

    def send(text, history):
        block = {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}
        return anthropic.Anthropic().messages.create(model="m", system=[block], messages=history)
"""


@each(
    "source",
    set_through_a_helper=r"""
        def bullets(xs):
            return "\n".join(f"- {x}" for x in xs)  # expect: LU304
        KINDS = {"a", "b", "c"}

        def ask(agent, history):
            return agent.run(system_prompt=RULES + bullets(KINDS))
    """,
    conditional_value="""
        def ask(agent, history, live):
            stamp = datetime.now().isoformat() if live else "n/a"
            return agent.run(system_prompt=f"{RULES} {stamp}")  # expect: LU301
    """,
    conditional_prompt="""
        def ask(agent, history, live):
            return agent.run(system_prompt=RULES if not live else RULES + time.ctime())  # expect: LU301
    """,
    one_line_if="""
        def ask(agent, live):
            text = RULES
            if live: text += time.ctime()  # expect: LU301
            return agent.run(system_prompt=text)
    """,
    walrus="""
        def ask(agent):
            if (stamp := time.ctime()):
                return agent.run(system_prompt=RULES + stamp)  # expect: LU301
    """,
    nested_targets="""
        def ask(agent):
            a, (stamp, b) = 1, (time.ctime(), 2)
            return agent.run(system_prompt=RULES + stamp)  # expect: LU301
    """,
    targets_on_several_lines="""
        def ask(agent):
            (
                a,
                stamp,
            ) = 1, time.ctime()
            return agent.run(system_prompt=RULES + stamp)  # expect: LU301
    """,
    chained_targets="""
        def ask(agent):
            a = stamp = time.ctime()
            return agent.run(system_prompt=RULES + stamp)  # expect: LU301
    """,
    no_spaces="""
        def ask(agent):
            stamp=time.ctime()
            return agent.run(system_prompt=RULES + stamp)  # expect: LU301
    """,
    call_on_two_lines="""
        def ask(agent):
            text="{} {}".format(RULES,  # expect: LU301
                time.ctime())
            return agent.run(system_prompt=text)
    """,
    list_on_two_lines="""
        def ask(agent):
            parts = [RULES]
            parts.extend([RULES,
                time.ctime()])
            return agent.run(system_prompt="".join(parts))  # expect: LU301
    """,
    long_string='''
        def ask(agent):
            text = f"""{RULES}
        Now: {datetime.now():%H:%M}  # expect: LU301
        if you can, say "hi"
        """
            return agent.run(system_prompt=text)
    ''',
    quotes_in_a_field="""
        def ask(agent):
            text = f"{RULES} {datetime.now().strftime("%H:%M")}"  # expect: LU301
            return agent.run(system_prompt=text)
    """,
    percent_format="""
        def ask(agent):
            return agent.run(system_prompt=RULES + "%s in %s" % (time.ctime(), "x"))  # expect: LU301
    """,
    module_alias="""
        from datetime import datetime as dt
        import time as _t

        def ask(agent):
            return agent.run(system_prompt=RULES + _t.strftime("%H:%M"))  # expect: LU301
    """,
    imported_from_random="""
        from random import choice

        def ask(agent):
            return agent.run(system_prompt=RULES + choice(["a", "b"]))  # expect: LU302
    """,
    imported_from_secrets="""
        from secrets import token_hex

        def ask(agent):
            return agent.run(system_prompt=RULES + token_hex(4))  # expect: LU302
    """,
    closure="""
        def make(agent):
            stamp = time.ctime()
            def go():
                return agent.run(system_prompt=RULES + stamp)  # expect: LU301
            return go
    """,
    helper_that_appends="""
        def add(parts):
            parts.append(time.ctime())

        def ask(agent):
            parts = [RULES]
            add(parts)
            return agent.run(system_prompt="".join(parts))  # expect: LU301
    """,
    attribute="""
        def ask(agent, cfg):
            cfg.stamp = time.ctime()
            return agent.run(system_prompt=RULES + cfg.stamp)  # expect: LU301
    """,
    constructor="""
        class P:
            def __init__(self):
                self.stamp = time.ctime()

        def ask(agent):
            p = P()
            return agent.run(system_prompt=RULES + p.stamp)  # expect: LU301
    """,
    dataclass_argument="""
        @dataclass
        class P:
            stamp: str

        def ask(agent):
            p = P(time.ctime())
            return agent.run(system_prompt=RULES + p.stamp)  # expect: LU301
    """,
    one_line_case="""
        def ask(agent, k):
            match k:
                case 1: text = RULES + time.ctime()  # expect: LU301
                case _: text = RULES
            return agent.run(system_prompt=text)
    """,
)
def test_a_prompt_whose_request_is_out_of_sight(project, source):
    project.expect(joined(START, source))


@each(
    "source",
    chain="""
        from langchain_core.prompts import ChatPromptTemplate
        from langchain_openai import ChatOpenAI
        prompt = ChatPromptTemplate.from_messages([("system", RULES + " Now: {now}"), ("human", "{q}")])
        chain = prompt | ChatOpenAI()

        def ask(q):
            return chain.invoke({"now": datetime.now().isoformat(), "q": q})  # expect: LU301
    """,
    chain_with_the_clock_in_the_question="""
        from langchain_core.prompts import ChatPromptTemplate
        from langchain_openai import ChatOpenAI
        prompt = ChatPromptTemplate.from_messages([("system", RULES), ("human", "{q} {now}")])
        chain = prompt | ChatOpenAI()

        def ask(q):
            return chain.invoke({"now": datetime.now().isoformat(), "q": q})
    """,
    formatted_messages="""
        from langchain_core.prompts import ChatPromptTemplate
        prompt = ChatPromptTemplate.from_messages([("system", RULES + " Now: {now}"), ("human", "{q}")])

        def ask(llm, q):
            return llm.invoke(prompt.format_messages(now=datetime.now(), q=q))  # expect: LU301
    """,
    factory_lambda="""
        @dataclass
        class Ctx:
            run: str = field(default_factory=lambda: str(uuid.uuid4()))

        def ask(history):
            c = Ctx()
            return send(f"{RULES} {c.run}", history)  # expect: LU302
    """,
    factory_function="""
        @dataclass
        class Ctx:
            at: datetime = field(default_factory=datetime.now)

        def ask(history):
            ctx = Ctx()
            return send(f"{RULES} {ctx.at}", history)  # expect: LU301
    """,
    dict_inside_a_literal="""
        def ask(profile: dict, history):
            return send(RULES + json.dumps({"profile": profile}), history)  # expect: LU303
    """,
    field_of_a_class="""
        class Bot:
            system_prompt: str = f"{RULES} {datetime.now()}"  # expect: LU301
    """,
    return_annotation="""
        def make() -> anthropic.types.Message:
            return external()

        def total():
            u = make().usage
            return u.input_tokens + u.output_tokens  # expect: LU101
    """,
    flag_named_after_a_system_prompt="""
        def describe(registry):
            registry.add(supports_system_message=time.time() > registry.launch, has_system_prompt=time.ctime())
    """,
    factory_of_a_stored_object="""
        @dataclass
        class Note:
            written: datetime = field(default_factory=datetime.now)

        def ask(note: Note, history):
            return send(f"{RULES} {note.written}", history)
    """,
)
def test_templates_and_declarations(project, source):
    project.expect(joined(START, source))
