"""What Python 3.14 and 3.15 added is followed like the older forms, whichever Python runs the check."""

import pytest

SEND = """
    import json

    lazy import anthropic

    def send(text, history):
        system = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
        return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=history)

"""


@pytest.mark.parametrize(
    ("taken", "call"),
    [("lazy import wording", "wording.opening()"), ("lazy from wording import opening", "opening()")],
)
@pytest.mark.parametrize(
    ("clock", "reading"), [("lazy import time", "time.time()"), ("lazy from time import time", "time()")]
)
def test_lazy_imports(project, taken, call, clock, reading):
    project.expect(
        f"{SEND}    {taken}\n\n    def ask(history):\n        return send({call}, history)\n",
        wording=f'{clock}\n\ndef opening():\n    return f"It is {{{reading}}}."  # expect: LU301\n',
    )


def test_a_lazily_imported_library_shows_whose_usage_it_may_be(project):
    project.expect("""
        lazy import openai

        def size(reply):
            return reply.usage.input_tokens + reply.usage.output_tokens
    """)


@pytest.mark.parametrize(
    "body",
    [
        'text = ", ".join([*group.names for group in set(groups)])  # expect: LU304',
        'text = ", ".join({*group.names for group in groups})  # expect: LU304',
        'text = ", ".join([*sorted(group.names) for group in groups])',
        "text = json.dumps({**group.limits for group in groups})  # expect: LU303",
        'text = json.dumps(frozendict(tone="dry", length="short"))',
    ],
)
def test_unpacking_in_comprehensions(project, body):
    project.expect(f"{SEND}    def ask(groups, history):\n        {body}\n        return send(text, history)\n")


def test_a_frozen_block(project):
    project.expect("""
        import time

        def ask(client, history):
            text = f"It is {time.time()}."  # expect: LU301
            block = frozendict({"type": "text", "text": text, "cache_control": frozendict(type="ephemeral")})
            return client.messages.create(model="claude-sonnet-4-5", system=[block], messages=history)
    """)


def test_exceptions_listed_without_brackets(project):
    project.expect("""
        from openai.types import CompletionUsage

        def cached(usage: CompletionUsage):
            try:
                return usage.prompt_tokens_details.cached_tokens + 1
            except AttributeError, TypeError:
                return 0
    """)
