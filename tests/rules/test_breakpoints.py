"""LU303 to LU307 where the shape of the request decides: tools, history, users and the markers themselves."""

from snippets import confidences, continued, each, joined

START = """
    import json, uuid
    from pathlib import Path

    RULES = Path("rules.md").read_text()

    def marked(text, **options):
        return {"type": "text", "text": text, "cache_control": {"type": "ephemeral", **options}}

    def ask(client, history, documents, user, request_id, trace_id, session_id, language):
"""


def codes(project, body, *args):
    project.write("app.py", continued(START, body))
    return [finding["code"] for finding in project.findings(*args)]


def sending(blocks):
    return f'client.messages.create(model="m", system={blocks}, messages=history)'


@each(
    request_id=sending('[marked(f"{RULES} Request {request_id}")]'),
    trace_id=sending('[{"type": "text", "text": trace_id}, marked(RULES)]'),
    request_header=sending("[marked(RULES + user.headers['X-Request-ID'])]"),
    user_name=sending('[marked(f"You are helping {user.name}. {RULES}")]'),
    session_id=sending('[marked(f"{RULES} Session {session_id}")]'),
    loop_counter="for step in range(10):\n    " + sending('[marked(f"{RULES} Step {step}")]'),
    while_counter="turn = 0\nwhile user.active:\n    turn += 1\n    " + sending('[marked(f"{RULES} Turn {turn}")]'),
    enumerated="for n, _ in enumerate(documents):\n    " + sending('[marked(f"{RULES} Item {n + 1}")]'),
    tools_per_user="""
        tools = [tool for tool in documents if tool["name"] in user.permissions]
        client.messages.create(model="m", tools=tools, system=[marked(RULES)], messages=history)
    """,
)
def test_a_value_of_one_request_or_user_in_shared_text(project, body):
    assert codes(project, body) == ["LU305"]


@each(
    user_behind_the_shared_text=sending('[marked(RULES), marked(f"You are helping {user.name}.")]'),
    request_id_unmarked=sending('[marked(RULES), {"type": "text", "text": request_id}]'),
    configuration=sending('[marked(f"{RULES} Answer in {language}.")]'),
    numbered_list='text = "".join(f"{n}. {d}" for n, d in enumerate(documents))\n' + sending("[marked(text)]"),
    counter_of_an_earlier_loop="text = RULES\nfor n in range(3):\n    text += f'Rule {n}'\n"
    + sending("[marked(text)]"),
    tool_call_id="""
        history.append({"role": "assistant", "content": [{"type": "tool_use", "id": uuid.uuid4().hex, "input": {}}]})
        history.append({"role": "user", "content": [marked("Go on.")]})
        client.messages.create(model="m", messages=history)
    """,
    replayed_arguments="""
        call = {"function": {"name": "search", "arguments": json.dumps(documents)}}
        history.append({"role": "assistant", "tool_calls": [call]})
        client.chat.completions.create(model="m", messages=history)
    """,
    tool_result="""
        result = {"type": "tool_result", "content": json.dumps(documents)}
        history.append({"role": "user", "content": [result]})
        client.messages.create(model="m", messages=history, cache_control={"type": "ephemeral"})
    """,
    request_body='client.invoke_model(modelId="m", body=json.dumps({"system": [marked(RULES)], "messages": history}))',
)
def test_values_that_spoil_nothing_shared(project, body):
    assert codes(project, body) == []


@each(
    tool_list="tools = [documents[name] for name in set(user.wanted)]",
    tool_list_by_a_loop="tools = []\nfor name in set(language):\n    tools.append(documents[name])",
    enum='tools = [{"name": "pick", "input_schema": {"enum": list({d.kind for d in documents})}}]',
    required='tools = [{"name": "pick", "input_schema": {"required": list(set(documents) - {"self"})}}]',
)
def test_unordered_tools(project, body):
    assert codes(project, f'{body}\nclient.responses.create(model="m", tools=tools, input=history)') == ["LU304"]


def test_json_with_no_breakpoint_in_sight_is_low_unless_its_order_varies(project):
    body = 'client.responses.create(model="m", instructions=RULES + json.dumps({}), input=history)'
    assert confidences(project, continued(START, body.format("documents")), "LU303") == ["low"]
    assert codes(project, body.format("{name: 1 for name in set(documents)}")) in (["LU303"], ["LU304"])


FIVE = '[marked("a"), marked("b"), marked("c"), marked("d"), marked(RULES)]'
FOUR = '[marked("a"), marked("b"), marked("c"), marked(RULES)]'
SEND = '\nclient.messages.create(model="m", messages=history)'
MARK = '{"type": "ephemeral"}'


@each(
    five=sending(FIVE),
    four_and_automatic=f'client.messages.create(model="m", system={FOUR}, messages=history, cache_control={MARK})',
    across_sections=f'client.messages.create(model="m", system={FOUR}, tools=[{{"name": "a", "cache_control": {MARK}}}])',
    cache_points="""
        point = {"cachePoint": {"type": "default"}}
        system = [{"text": "a"}, point, {"text": "b"}, point, {"text": "c"}, point, {"text": "d"}, point, {"text": "e"}, point]
        client.converse(modelId="m", system=system)
    """,
    one_per_document=sending("[marked(document) for document in documents]"),
    every_message=f'for message in history:\n    message["content"][-1]["cache_control"] = {MARK}{SEND}',
    every_user_message=f'for m in history:\n    if m["role"] == "user":\n        m["content"][0]["cache_control"] = {MARK}{SEND}',
    piling_up='while True:\n    history.append({"role": "user", "content": [marked(input())]})\n    ' + SEND.strip(),
    default_before_an_hour=sending('[marked(RULES), marked(language, ttl="1h")]'),
    five_minutes_before_an_hour=sending('[marked(RULES, ttl="5m"), marked(language, ttl="1h")]'),
    tools_come_first=f"""client.messages.create(
        model="m", system=[marked(RULES, ttl="1h")], tools=[{{"name": "a", "cache_control": {MARK}}}])""",
    unknown_ttl=sending('[marked(RULES, ttl="30m")]'),
    ttl_in_seconds=sending("[marked(RULES, ttl=3600)]"),
)
def test_invalid_breakpoints_are_reported(project, body):
    assert codes(project, body) == ["LU306"]


@each(
    four=sending(FOUR),
    on_separate_branches=sending(f"{FOUR} if user else [marked(language), marked(RULES)]"),
    opposite_conditions=f"""
        blocks = [marked("a"), marked("b"), marked("c")]
        if language:
            blocks.append(marked(language))
        if not language:
            blocks.append(marked(RULES))
        {sending("blocks")}
    """,
    separate_requests=f"{sending(FOUR)}\n{sending(FOUR)}",
    an_hour_first=sending('[marked(RULES, ttl="1h"), marked(language)]'),
    one_setting_for_both=sending("[marked(RULES, ttl=client.ttl), marked(language, ttl=client.ttl)]"),
    slice=f'for message in history[-2:]:\n    message["cache_control"] = {MARK}{SEND}',
    last_index=f'for n, m in enumerate(history):\n    if n == len(history) - 1:\n        m["cache_control"] = {MARK}{SEND}',
    last_indexes=f'for n, m in enumerate(history):\n    if n >= len(history) - 2:\n        m["cache_control"] = {MARK}{SEND}',
    countdown=f'left = 3\nfor m in reversed(history):\n    if left:\n        left -= 1\n        m["cache_control"] = {MARK}{SEND}',
    first_match=f'for m in reversed(history):\n    if m["role"] == "user":\n        m["cache_control"] = {MARK}\n        break{SEND}',
    asked_for_by_the_item=f'for m in history:\n    if m.get("cache"):\n        m["cache_control"] = {MARK}{SEND}',
    earlier_ones_removed="""
        while True:
            for message in history:
                for block in message["content"]:
                    block.pop("cache_control", None)
            history.append({"role": "user", "content": [marked(input())]})
            client.messages.create(model="m", messages=history)
    """,
    a_request_per_document="for document in documents:\n    " + sending("[marked(document)]"),
    a_copy_per_turn="""
        while True:
            turn = {"role": "user", "content": [marked(input())]}
            client.messages.create(model="m", messages=history + [turn])
    """,
    openai="""
        parts = [{"type": "text", "text": d, "prompt_cache_breakpoint": {"mode": "explicit"}} for d in documents]
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": parts}])
    """,
)
def test_valid_breakpoints_are_left_alone(project, body):
    assert codes(project, body) == []


def test_a_short_prefix_is_reported_only_on_request(project):
    body = sending('[marked("Be brief.")]')
    assert codes(project, body) == []
    assert codes(project, body, "--select", "LU307", "--min-confidence", "low") == ["LU307"]


@each(
    loaded=sending("[marked(RULES)]"),
    long=sending(f"[marked({'Be brief and kind. ' * 400!r})]"),
    behind_unknown_tools='client.messages.create(model="m", tools=documents, system=[marked("Be brief.")])',
)
def test_a_prefix_that_may_be_long_enough_is_left_alone(project, body):
    assert codes(project, body, "--select", "LU307", "--min-confidence", "low") == []


TWO_AHEAD = """
    import anthropic

    def ask(tools, rules, history):
        tools[-1]["cache_control"] = {"type": "ephemeral"}
        system = [{"type": "text", "text": rules, "cache_control": {"type": "ephemeral"}}]
"""
SENT = "anthropic.Anthropic().messages.create(model='m', max_tokens=9, tools=tools, system=system, messages=history)"


@each(
    the_last_two="""
        for turn in history[-2:]:
            turn["content"][-1]["cache_control"] = {"type": "ephemeral"}
    """,
    the_last_three="""
        for turn in history[-3:]:
            turn["content"][-1]["cache_control"] = {"type": "ephemeral"}  # expect: LU306
    """,
    one_or_the_other="""
        history[-5]["content"][-1]["cache_control"] = {"type": "ephemeral"}
        if history[-1]["role"] == "user":
            history[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
        else:
            history[-2]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    """,
    each_index="""
        for index in range(len(history)):
            history[index]["content"][-1]["cache_control"] = {"type": "ephemeral"}  # expect: LU306
    """,
    the_last_index="""
        for index in range(len(history)):
            if index == len(history) - 1:
                history[index]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    """,
)
def test_markers_on_the_turns_of_an_unknown_history(project, body):
    project.expect(continued(TWO_AHEAD, joined(body, SENT)))


@each(
    kept='self.turns.append({"role": "user", "content": [block]})\nturns = self.turns',
    sent_only='turns = [*self.turns, {"role": "user", "content": [block]}]',
)
def test_a_marker_that_each_call_leaves_in_the_history(project, body):
    mark = "  # expect: LU306" * ("append" in body)
    start = f"""
        import anthropic

        class Chat:
            def __init__(self):
                self.turns = []

            def say(self, words):
                block = {{"type": "text", "text": words, "cache_control": {{"type": "ephemeral"}}}}{mark}
    """
    project.expect(continued(start, f"{body}\nanthropic.Anthropic().messages.create(model='m', messages=turns)"))


@each(
    "copying, expectation",
    deep=("copy.deepcopy(turns)", ""),
    through_json=("json.loads(json.dumps(turns))", ""),
    shallow=("list(turns)", "# expect: LU306"),
)
def test_marking_a_copy_of_turns_that_helpers_have_built(project, copying, expectation):
    project.expect(f"""
        import copy, json

        def turn(role, text):
            return {{"role": role, "content": [{{"type": "text", "text": text}}]}}

        def with_marker(turns):
            marked = {copying}
            if isinstance(marked[-1]["content"], str):
                marked[-1]["content"] = [{{"type": "text", "text": marked[-1]["content"]}}]
            marked[-1]["content"][-1]["cache_control"] = {{"type": "ephemeral"}}  {expectation}
            return marked

        def converse(client, question):
            turns = [turn("user", question)]
            while True:
                reply = client.messages.create(model="m", messages=with_marker(turns))
                turns.append(turn("assistant", reply.content[0].text))
    """)


def test_a_copy_of_a_history_that_is_made_from_itself(project):
    project.expect("""
        import copy

        class Chat:
            def trim(self):
                self.turns = [*self.turns, {"role": "user", "content": "Go on."}]

            def ask(self, client):
                self.turns.append({"role": "user", "content": "More."})
                marked = copy.deepcopy(self.turns)
                marked[-1]["cache_control"] = {"type": "ephemeral"}
                return client.messages.create(model="m", messages=marked)
    """)
