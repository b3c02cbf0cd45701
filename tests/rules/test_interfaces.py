"""Adapters that are called through an interface, by code that never names their class."""

from snippets import confidences, each, joined

CLAUDE = """
    class Claude:
        def answer(self, rules, question):
            block = {"type": "text", "text": rules, "cache_control": {"type": "ephemeral"}}
            turns = [{"role": "user", "content": question}]
            return self.sdk.messages.create(model="m", system=[block], messages=turns)
"""
ECHO = """
    class Echo:
        def answer(self, rules, question):
            return self.sdk.responses.create(model="m", instructions=rules, input=self.history)
"""
CLOCK = "from datetime import datetime\n"


@each("adapters", alone=CLAUDE, beside_another=joined(CLAUDE, ECHO))
@each(
    "caller",
    of_unknown_class="""
        def ask(provider, question):
            return provider.answer(f"Be brief. {datetime.now()}", question)  # expect: LU301
    """,
    from_a_factory="""
        from factory import chosen

        def ask(question):
            return chosen().answer(f"Be brief. {datetime.now()}", question)  # expect: LU301
    """,
    as_a_protocol="""
        from typing import Protocol

        class Answers(Protocol):
            def answer(self, rules, question): ...

        def ask(source: Answers, question):
            return source.answer(f"Be brief. {datetime.now()}", question)  # expect: LU301
    """,
    clock_in_the_question="""
        def ask(provider, question):
            return provider.answer("Be brief.", f"{question} {datetime.now()}")
    """,
    something_else_with_that_method="""
        def pick_up(phone, question):
            return phone.answer(f"Called at {datetime.now()}", question)
    """,
    class_that_takes_other_things="""
        class Queue:
            def answer(self, ticket, result): ...

        def close(client, result):
            return client.answer(f"Closed at {datetime.now()}", result)
    """,
    client_of_a_library="""
        import telephony

        def pick_up(question):
            return telephony.client.answer(f"Called at {datetime.now()}", question)
    """,
)
def test_a_clock_handed_to_an_adapter(project, adapters, caller):
    project.write("adapters.py", adapters)
    project.write("factory.py", "def chosen():\n    from adapters import Claude\n\n    return Claude()\n")
    project.expect(joined(CLOCK, caller))


def test_counts_that_an_adapter_hands_back(project):
    project.write(
        "adapters.py",
        """
        class Claude:
            def answer(self, turns):
                usage = self.sdk.messages.create(model="m", messages=turns).usage
                return usage.input_tokens, usage.output_tokens
        """,
    )
    project.expect("""
        def cost(provider, turns, rates):
            sent, said = provider.answer(turns)
            return sent * rates.input_price + said * rates.output_price  # expect: LU104
    """)


def test_one_adapter_that_caches_nothing_does_not_speak_for_the_others(project):
    project.write("other.py", "import openai\n")
    project.write(
        "adapters.py",
        """
        import anthropic

        class Claude:
            def answer(self, rules, turns):
                return anthropic.Anthropic().messages.create(model="m", system=rules, messages=turns)
        """,
    )
    source = """
        SYSTEM_PROMPT = "It is {now}. {manual}"

        def ask(provider, manual, turns):
            return provider.answer(SYSTEM_PROMPT.format(now=datetime.now(), manual=manual), turns)
    """
    assert confidences(project, joined(CLOCK, source), "LU301") == ["medium"]


def test_a_caller_of_any_adapter_leaves_the_finding_in_one_standing(project):
    project.write(
        "service.py",
        """
        def spend(provider, turns, ledger):
            counts = provider.answer(turns)
            ledger.thinking = counts["completion_tokens_details"]["reasoning_tokens"]
            return counts["prompt_tokens"] + ledger.thinking
        """,
    )
    project.expect("""
        class Gemini:
            def answer(self, turns):
                meta = self.sdk.models.generate_content(model="m", contents=turns).usage_metadata
                return {
                    "prompt_tokens": meta.prompt_token_count or 0,
                    "completion_tokens": meta.candidates_token_count or 0,  # expect: LU108
                    "completion_tokens_details": {"reasoning_tokens": meta.thoughts_token_count or 0},
                }
    """)
