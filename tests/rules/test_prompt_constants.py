"""Prompts that are kept at the top of a module, and the ways from there to a request."""

from snippets import confidences, each, joined

SENDING = """
    import json, urllib.request
    from datetime import datetime
    from pathlib import Path

    from clients import client

    def send(text, history):
        block = {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}
        return client.messages.create(model="m", system=[block], messages=history)
"""
PROSE = "You review the invoices of a small bakery, and answer each question in one or two plain sentences."


@each(
    "source",
    default_of_a_parameter="""
        RULES = f"Be brief. {datetime.now()}"  # expect: LU301

        def ask(history, rules=RULES):
            return send(rules, history)
    """,
    default_of_a_constructor="""
        RULES = f"Be brief. {datetime.now()}"  # expect: LU301

        class Agent:
            def __init__(self, rules: str = RULES):
                self.rules = rules

            def ask(self, history):
                return send(self.rules, history)
    """,
    set_at_start_up="""
        rules = ""

        def start():
            global rules
            rules = f"Be brief. {datetime.now()}"  # expect: LU301

        def ask(history):
            return send(rules, history)
    """,
    time_of_an_event="""
        reloaded = None

        def reload():
            global reloaded
            reloaded = datetime.now()

        def ask(history):
            return send(f"The menu is as of {reloaded}.", history)
    """,
    filled_from_a_folder="""
        GUIDES = []

        def discover():
            for path in Path("guides").glob("*.md"):  # expect: LU304
                GUIDES.append(path.read_text())

        def ask(history):
            return send(" ".join(GUIDES), history)
    """,
    filled_in_order="""
        GUIDES = {}

        def discover():
            for path in sorted(Path("guides").glob("*.md")):
                GUIDES[path.stem] = path.read_text()

        def ask(history):
            return send(" ".join(GUIDES.values()), history)
    """,
    sorted_in_place="""
        GUIDES = [path.stem for path in Path("guides").iterdir()]
        GUIDES.sort()

        def ask(history):
            return send(" ".join(GUIDES), history)
    """,
    notes_that_are_kept="""
        NOTES = []

        def remember(fact):
            NOTES.append(f"{datetime.now()}: {fact}")

        def ask(history):
            return send(" ".join(NOTES), history)
    """,
    name_of_the_bot="""
        class Settings:
            bot_user_name: str = Field(default="helper")

        settings = Settings()

        def ask(manual, history):
            return send(f"{manual} You are {settings.bot_user_name}. {datetime.now().year}", history)
    """,
    sent_from_a_thread="""
        def ask(pool, history):
            text = f"Be brief. {datetime.now()}"  # expect: LU301
            return pool.submit(
                send,
                text,
                history,
            )
    """,
    body_as_bytes="""
        def ask(history):
            block = {"text": f"It is {datetime.now()}", "cache_control": {"type": "ephemeral"}}  # expect: LU301
            body = json.dumps({"system": [block], "messages": history}).encode()
            return urllib.request.Request("https://api.anthropic.com/v1/messages", data=body)
    """,
    role_by_position="""
        from chat import Message

        def ask(llm, history):
            return llm.chat([Message("system", f"{llm.manual} {datetime.now()}"), *history])  # expect: LU301
    """,
    users_role_by_position="""
        from chat import Message

        def ask(llm):
            return llm.chat([Message("system", llm.manual), Message("user", f"It is {datetime.now()}")])
    """,
)
def test_a_prompt_on_its_way(project, source):
    project.expect(joined(SENDING, source))


@each(
    "source, expected",
    bare=(f'SYSTEM = f"{PROSE} {{datetime.now()}}"', ["medium"]),
    filled=(f'AUDIT_SYSTEM = "{PROSE} {{at}}"\ndef text(): return AUDIT_SYSTEM.format(at=datetime.now())', ["medium"]),
    abbreviated=('AUDIT_SYS_PROMPT = f"Be brief. {datetime.now()}"', ["medium"]),
    no_prose=('FILE_SYSTEM = f"/mnt/backup-{datetime.now()}"', []),
)
def test_the_name_of_a_constant(project, source, expected):
    assert confidences(project, f"from datetime import datetime\n{source}\n", "LU301") == expected


def test_a_long_prompt_does_not_use_up_the_bound_on_callers(project):
    prompt = f"{PROSE}\n" * 200
    caller = f'def ask(history):\n    return send(f"""{{datetime.now()}} # expect: LU301\n{prompt}""", history)\n'
    project.expect(joined(SENDING) + caller)
