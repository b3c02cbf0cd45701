"""Counts from a request with no breakpoint, in a project that sets one on another."""

from snippets import confidences, each, joined

CACHED_ELSEWHERE = """
    def chat(client, manual, turns):
        block = {"type": "text", "text": manual, "cache_control": {"type": "ephemeral"}}
        return client.messages.create(model="m", system=[block], messages=turns).content
"""
TURN = '[{"role": "user", "content": question}]'
WAITS = "right until caching is turned on"
REQUESTS = each(
    "call, is_never_cached",
    plain_strings=(f"client.messages.create(model='m', system=rules, messages={TURN})", True),
    literal_tool=(f"client.messages.create(model='m', tools=[{{'name': 'add'}}], messages={TURN})", True),
    history_from_elsewhere=("client.messages.create(model='m', system=rules, messages=turns)", False),
    options_from_elsewhere=(f"client.messages.create(model='m', messages={TURN}, **turns)", False),
)


def reading(call, result):
    return f"""
        def summarise(client, rules: str, question: str, turns):
            usage = {call}.usage
            return {result}
    """


@REQUESTS
def test_counts_that_are_always_zero_may_be_dropped(project, call, is_never_cached):
    source = reading(call, '{"sent": usage.input_tokens, "said": usage.output_tokens}')
    assert confidences(project, joined(CACHED_ELSEWHERE, source), "LU105") == ["low" if is_never_cached else "high"]


@REQUESTS
def test_a_total_says_whether_it_is_wrong_today(project, call, is_never_cached):
    project.write("app.py", joined(CACHED_ELSEWHERE, reading(call, "usage.input_tokens + usage.output_tokens")))
    [finding] = project.findings()
    assert finding["note"].startswith(WAITS) is is_never_cached


@each("caller, waits", unrelated=("", True), that_marks=("import app", False))
def test_a_breakpoint_counts_only_where_it_could_get_into_the_request(project, caller, waits):
    project.write("chat.py", joined(caller, CACHED_ELSEWHERE))
    call = "client.messages.create(model='m', messages=turns)"
    project.write("app.py", reading(call, "usage.input_tokens + usage.output_tokens"))
    [finding] = project.findings()
    assert finding["note"].startswith(WAITS) is waits


def test_a_subtraction_waits_for_caching_too(project):
    call = f"client.messages.create(model='m', messages={TURN})"
    project.write("app.py", reading(call, "usage.input_tokens - (usage.cache_read_input_tokens or 0)"))
    [finding] = project.findings()
    assert (finding["code"], finding["note"].startswith(WAITS)) == ("LU111", True)
