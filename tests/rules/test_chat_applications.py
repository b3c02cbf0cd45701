"""Chat applications, in which the prompt is built far from the request that sends it."""

from snippets import each, joined

LLM = """
    import anthropic

    class Llm:
        def __init__(self):
            self.client = anthropic.AsyncAnthropic()

        async def chat(self, system, messages, tools=None):
            request = {"model": "claude-sonnet-4-5", "max_tokens": 1024, "messages": messages}
            if system:
                request["system"] = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
            if tools:
                request["tools"] = tools
            return await self.client.messages.create(**request)

    llm = Llm()
"""
IMPORTS = """
    import json, logging, time, uuid
    from dataclasses import dataclass
    from datetime import datetime, timezone
    from pathlib import Path

    from llm import Llm, llm

    RULES = Path("rules.md").read_text()
"""


@each(
    "source",
    route="""
        async def route(body):
            now = datetime.now(timezone.utc).isoformat()
            return await llm.chat(f"{RULES} Now: {now}", body.messages)  # expect: LU301
    """,
    injected_client="""
        class Bot:
            def __init__(self, model: Llm):
                self.model = model

            @property
            def preamble(self):
                return f"{RULES} Now: {time.ctime()}"  # expect: LU301

            async def answer(self, history):
                return await self.model.chat(messages=history, system=self.preamble)
    """,
    subclass_hook="""
        class Agent:
            def preamble(self):
                raise NotImplementedError

            async def answer(self, history):
                return await llm.chat(self.preamble(), history)

        class Planner(Agent):
            def preamble(self):
                return f"{RULES} Now: {time.ctime()}"  # expect: LU301
    """,
    constant_before_a_keyword="""
        PREAMBLE = f"{RULES} Started: {time.ctime()}"  # expect: LU301

        async def answer(history):
            return await llm.chat(system=PREAMBLE, messages=history)
    """,
    list_of_sections="""
        def rules():
            return RULES

        def environment():
            return f"Now: {time.ctime()}"  # expect: LU301

        SECTIONS = [rules, environment]

        async def answer(history):
            return await llm.chat("".join(section() for section in SECTIONS), history)
    """,
    placeholders_in_a_loop="""
        def fill(template, **values):
            for name, value in values.items():
                template = template.replace("{" + name + "}", str(value))  # expect: LU301
            return template

        async def answer(history):
            return await llm.chat(fill(RULES, now=datetime.now()), history)
    """,
    injected_clock="""
        def preamble(now=None):
            now = now or datetime.now()
            return f"{RULES} Now: {now:%d %B %Y, %H:%M}"  # expect: LU301

        async def answer(history):
            return await llm.chat(preamble(), history)
    """,
    registry_of_tools="""
        class Registry:
            def __init__(self):
                self.enabled = set()

            def enable(self, name):
                self.enabled.add(name)

            def schemas(self):
                return [{"name": name, "input_schema": {}} for name in self.enabled]  # expect: LU304

        async def answer(history, registry: Registry):
            return await llm.chat(RULES, history, registry.schemas())
    """,
    profile="""
        async def answer(history, profile: dict):
            return await llm.chat(RULES + json.dumps(profile), history)  # expect: LU303
    """,
    one_clock_for_two_requests="""
        def preamble():
            return f"{RULES} Now: {time.ctime()}"  # expect: LU301

        async def answer(history):
            return await llm.chat(preamble(), history)

        async def summarise(history):
            return await llm.chat(preamble() + " Summarise.", history)
    """,
)
def test_a_changing_value_is_followed_to_a_distant_breakpoint(project, source):
    project.expect(joined(IMPORTS, source), llm=LLM)


@each(
    "source",
    timed_and_logged="""
        async def answer(history):
            started, request_id = time.monotonic(), uuid.uuid4()
            reply = await llm.chat(RULES, history)
            logging.info("%s took %.1fs", request_id, time.monotonic() - started)
            return reply
    """,
    refreshed_by_age="""
        class Prompts:
            def __init__(self):
                self.cache = {}

            def get(self, name):
                entry = self.cache.get(name)
                if not entry or time.time() - entry["at"] > 60:
                    entry = self.cache[name] = {"at": time.time(), "text": Path(name).read_text()}
                return entry["text"]

        async def answer(history):
            return await llm.chat(Prompts().get("rules.md"), history)
    """,
    other_field_of_the_record="""
        @dataclass
        class Chat:
            id: str
            preamble: str
            made: datetime

        async def answer(history):
            chat = Chat(uuid.uuid4().hex, RULES, datetime.now())
            return await llm.chat(chat.preamble, history)
    """,
    looked_up_by_a_changing_key="""
        async def answer(history, store, request_id):
            return await llm.chat(await store.load_rules(as_of=datetime.now(), request_id=request_id), history)
    """,
    fetched_with_a_nonce="""
        async def answer(history, http):
            response = await http.get(f"https://example.com/rules?t={time.time()}")
            return await llm.chat(response.text, history)
    """,
    read_from_a_temporary_file="""
        async def answer(history):
            path = Path(f"rules-{uuid.uuid4()}.md")
            return await llm.chat(path.read_text(), history)
    """,
    moved_to_the_user_turn="""
        def stamped(text):
            return f"[{datetime.now():%H:%M}] {text}"

        async def answer(history, text):
            return await llm.chat(RULES, [*history, {"role": "user", "content": stamped(text)}])
    """,
    one_helper_for_both_turns="""
        def section(title, body):
            return f"## {title} {body}"

        async def answer(history):
            turn = {"role": "user", "content": section("Time", datetime.now())}
            return await llm.chat(section("Rules", RULES), history + [turn])
    """,
    clock_switched_off="""
        def preamble(with_time=False):
            return f"{RULES} {datetime.now()}" if with_time else RULES

        async def answer(history):
            return await llm.chat(preamble(), history)
    """,
    sorted_by_the_caller="""
        def skills():
            return {path.stem for path in Path("skills").glob("*.md")}

        async def answer(history):
            return await llm.chat(RULES + ", ".join(sorted(skills(), key=str.lower)), history)
    """,
    saved_beside_the_history="""
        async def answer(history, db):
            db.insert({"role": "system", "content": RULES, "created_at": datetime.now(), "id": str(uuid.uuid4())})
            return await llm.chat(RULES, history)
    """,
    notice_for_the_screen="""
        def announce(room, name):
            room.broadcast({"type": "system", "text": f"{name} joined at {datetime.now()}"})
    """,
)
def test_a_changing_value_that_stays_out_of_the_prefix_is_silent(project, source):
    project.expect(joined(IMPORTS, source), llm=LLM)
