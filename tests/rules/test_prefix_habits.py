"""What applications commonly do around a prompt: the habits that spoil the cache, and those that only look so."""

from snippets import confidences, each, joined

START = """
    import json, os, time, uuid
    from datetime import datetime
    from pathlib import Path

    from clients import client

    RULES = Path("rules.md").read_text()
    MARK = {"type": "ephemeral"}

    def marked(text):
        return {"type": "text", "text": text, "cache_control": MARK}

    def send(text, history):
        return client.messages.create(model="m", system=[marked(text)], messages=history)
"""


@each(
    "source",
    inserted_first="""
        def ask(history):
            msgs = list(history)
            msgs.insert(0, {"role": "system", "content": f"{RULES} {datetime.now()}"})  # expect: LU301
            return client.chat.completions.create(messages=msgs)
    """,
    beside_a_date="""
        DAYS = ["a","b","c","d","e","f","g"]
        def ask(history):
            now = datetime.now()
            return send(f"{RULES} {DAYS[now.weekday()]} {now:%H:%M}", history)  # expect: LU301
    """,
    partial_template="""
        from langchain_core.prompts import ChatPromptTemplate
        P = ChatPromptTemplate.from_messages([("system", "Help. Current time: {time}."), ("placeholder", "{messages}")]).partial(time=datetime.now)  # expect: LU301
    """,
    langgraph_prompt="""
        from langgraph.prebuilt import create_react_agent
        def ask(llm, tools):
            return create_react_agent(llm, tools, prompt=f"{RULES} {datetime.now()}")  # expect: LU301
    """,
    yaml_dump="""
        import yaml
        def ask(history):
            return send(RULES + yaml.dump({"now": datetime.now().isoformat()}), history)  # expect: LU301
    """,
    dict_by_listing="""
        def ask(history, d):
            docs = {}
            for p in Path(d).glob("*.md"):  # expect: LU304
                docs[p.stem] = p.read_text()
            return send("".join(docs.values()), history)
    """,
    finest_field="""
        def ask(history):
            now = datetime.now()
            return send(f"{RULES} {now.year} {now.day} {now.minute}", history)  # expect: LU301
    """,
    optional_block="""
        def ask(history):
            blocks = []
            if history:
                blocks.append({"type": "text", "text": time.ctime()})  # expect: LU301
            return client.messages.create(system=[*blocks, marked(RULES)], messages=history)
    """,
    blocks_with_no_request_in_sight="""
        def blocks():
            now = {"type": "text", "text": time.ctime()}  # expect: LU301
            return [now, {"type": "text", "text": RULES, "cache_control": MARK}]
    """,
    message_template="""
        from langchain_core.prompts import SystemMessagePromptTemplate
        def messages(history):
            return [SystemMessagePromptTemplate.from_template(RULES + time.ctime()), *history]  # expect: LU301
    """,
)
def test_a_changing_prefix_is_reported(project, source):
    project.expect(joined(START, source))


@each(
    "source",
    reminder="""
        class B:
            def remind(self):
                self.history.append({"role": "system", "content": f"Compacted at {datetime.now()}"})
    """,
    notice="""
        def note(chat):
            chat.add(Message(role="system", content=f"Saved at {datetime.now():%H:%M}"))
    """,
    another_kind_of_system="""
        def info(report):
            report.add(system=f"up since {datetime.now()}")
    """,
    short_one_shot="""
        def ask(q, tz):
            return client.chat.completions.create(messages=[{"role": "system", "content": f"Parse the date in {tz}. Now: {datetime.now()}"}, {"role": "user", "content": q}])
    """,
    cut_at_a_marker="""
        def ask(history):
            full = f"{RULES}<<>>{datetime.now()}"
            head, tail = full.split("<<>>", 1)
            return client.messages.create(system=[marked(head), {"type": "text", "text": tail}], messages=history)
    """,
    json_without_keys="""
        def ask(history, name: str, names: list[str]):
            return send(RULES + json.dumps(name) + json.dumps(names), history)
    """,
    walk_sorted="""
        def ask(history, d):
            out = []
            for root, dirs, files in os.walk(d):
                dirs.sort()
                for n in sorted(files):
                    out.append(n)
            return send("".join(out), history)
    """,
    stored_entries="""
        class A:
            def __init__(self):
                self.notes = []
            def add(self, t):
                self.notes.append({"id": str(uuid.uuid4()), "at": datetime.now().isoformat(), "text": t})
            def run(self, history):
                return send(RULES + "".join(f"{n['at']} {n['id']} {n['text']}" for n in self.notes), history)
    """,
    last_updated="""
        class A:
            def __init__(self):
                self.updated = None
            def save(self, t):
                self.text = t
                self.updated = datetime.now()
            def run(self, history):
                return send(f"{RULES} {self.text} as of {self.updated}", history)
    """,
    fallback_for_a_stored_id="""
        def ask(history, row):
            return send(RULES + row.get("id", str(uuid.uuid4())), history)
    """,
    user_turn_under_a_misleading_name="""
        def heartbeat_system_message():
            return {"role": "user", "content": f"{RULES} {time.ctime()}"}
    """,
    sum_over_a_listing="""
        def ask(history):
            size = 0
            for name in os.listdir("docs"):
                size += len(name)
            return send(f"{RULES} {size}", history)
    """,
    switch_handed_on="""
        from agno.agent import Agent
        def make(wanted):
            return Agent(instructions=f"{RULES} {datetime.now().year}", add_datetime_to_context=wanted)
    """,
    options_of_a_request="""
        def options():
            return {"session": str(uuid.uuid4()), "cache_control": MARK}
    """,
    record_with_a_schema="""
        def describe(flow):
            return {"name": str(uuid.uuid4()), "input_schema": flow.schema}
    """,
    list_that_holds_itself="""
        def ask(history):
            history.extend(history)
            return send(history[0], history)
    """,
)
def test_a_steady_prefix_is_left_alone(project, source):
    project.expect(joined(START, source))


@each(
    "source",
    mark_each_turn="""
        def ask(history):
            while True:
                history[-1]["content"][-1]["cache_control"] = MARK  # expect: LU306
                r = client.messages.create(messages=history)
                history.append({"role": "assistant", "content": r.content})
                if r.stop_reason != "tool_use":
                    break
    """,
    mark_results="""
        def ask(history):
            while True:
                r = client.messages.create(messages=history)
                if r.stop_reason != "tool_use":
                    return r
                history.append({"role": "user", "content": [{"type": "tool_result", "content": "x", "cache_control": MARK}]})  # expect: LU306
    """,
    every_tool="""
        TOOLS = [{"name": "a"}, {"name": "b"}, {"name": "c"}, {"name": "d"}, {"name": "e"}, {"name": "f"}]
        def ask(history):
            return client.messages.create(tools=[{**t, "cache_control": MARK} for t in TOOLS], messages=history)  # expect: LU306
    """,
)
def test_breakpoints_that_pile_up_are_reported(project, source):
    project.expect(joined(START, source))


@each(
    "source",
    last_two_messages="""
        def mark(msg):
            c = msg["content"]
            if isinstance(c, str):
                c = [marked(c)]
            else:
                c = [*c[:-1], {**c[-1], "cache_control": MARK}]
            return {**msg, "content": c}
        def ask(history, tools):
            msgs = list(history)
            msgs[-1] = mark(msgs[-1])
            if len(msgs) > 2:
                msgs[-3] = mark(msgs[-3])
            tools = [*tools[:-1], {**tools[-1], "cache_control": MARK}]
            return client.messages.create(tools=tools, system=[marked(RULES)], messages=msgs)
    """,
    last_tool="""
        TOOLS = [{"name": "a"}, {"name": "b"}, {"name": "c"}, {"name": "d"}, {"name": "e"}, {"name": "f"}]
        def ask(history):
            tools = [{**t, "cache_control": MARK} if i == len(TOOLS) - 1 else t for i, t in enumerate(TOOLS)]
            return client.messages.create(tools=tools, messages=history)
    """,
    budget="""
        def ask(history, parts):
            blocks, used = [], 0
            for p in (parts.a, parts.b, parts.c, parts.d, parts.e):
                b = {"type": "text", "text": p}
                if len(p) > 4000 and used < 3:
                    b["cache_control"] = MARK
                    used += 1
                blocks.append(b)
            return client.messages.create(system=blocks, messages=history)
    """,
    copy_each_turn="""
        import copy
        def ask(history):
            while True:
                sent = copy.deepcopy(history)
                sent[-1]["content"][-1]["cache_control"] = MARK
                r = client.messages.create(messages=sent)
                history.append({"role": "assistant", "content": r.content})
                if r.stop_reason != "tool_use":
                    break
    """,
    first_turn_only="""
        def ask(q):
            history = []
            for turn in range(10):
                if not history:
                    history.append({"role": "user", "content": [marked(q)]})
                r = client.messages.create(messages=history)
                history.append({"role": "assistant", "content": r.content})
                if r.stop_reason != "tool_use":
                    break
    """,
    list_of_conversations="""
        def ask(qs):
            reqs = []
            for q in qs:
                reqs.append([{"role": "system", "content": [marked(RULES)]}, {"role": "user", "content": q}])
            return reqs
    """,
    returns_once_marked="""
        def mark(blocks):
            for block in reversed(blocks):
                if block["text"]:
                    block["cache_control"] = MARK
                    return
    """,
    asked_for_by_a_parsed_item="""
        def convert(entries):
            blocks = []
            for name, entry in zip(client.names(), entries):
                if client.parse(entry).get("cache_control") is not None:
                    blocks.append({"cachePoint": {"type": "default"}})
            return blocks
    """,
    system_messages_only="""
        def mark(messages):
            for message in messages:
                if message["role"] == "system":
                    message["content"] = [{"type": "text", "text": message["content"], "cache_control": MARK}]
    """,
)
def test_breakpoints_within_the_limit_are_left_alone(project, source):
    project.expect(joined(START, source))


def test_json_with_the_time_in_it_is_faulted_for_the_time_alone(project):
    body = """
        def ask(history, rows):
            return send(json.dumps({"at": time.ctime(), "tags": list(set(rows)), **rows}), history)
    """
    project.write("app.py", joined(START, body))
    assert [finding["code"] for finding in project.findings()] == ["LU301"]


def test_a_value_made_up_by_a_test_is_low(project):
    body = """
        def test_a_miss():
            client.messages.create(model="m", system=[{"text": f"{uuid.uuid4()}!", "cache_control": MARK}])
    """
    project.write("tests/test_app.py", joined(START, body))
    assert confidences(project, "", "LU302") == ["low"]


def test_a_clock_is_found_at_the_end_of_a_very_long_list(project):
    parts = "'rule', " * 600
    project.expect(joined(START, f"send(''.join([{parts} time.ctime()]), [])  # expect: LU301"))
