import ast
import textwrap
from typing import NamedTuple

import pytest
from anthropic.types import Message, MessageDeltaUsage, RawMessageDeltaEvent, RawMessageStartEvent, Usage
from anthropic.types.raw_message_delta_event import Delta


class Tokens(NamedTuple):
    """One request with 25 uncached and 40 output tokens, as the Anthropic SDK's own types carry it."""

    read: int | None
    write: int | None

    @property
    def prompt(self):
        return 25 + (self.read or 0) + (self.write or 0)

    @property
    def total(self):
        return self.prompt + 40

    @property
    def is_cached(self):
        return self.prompt > 25

    @property
    def raw(self):
        cache = {"cache_read_input_tokens": self.read, "cache_creation_input_tokens": self.write}
        return {"input_tokens": 25, "output_tokens": 40} | {key: n for key, n in cache.items() if n is not None}

    @property
    def usage(self):
        return Usage(**self.raw)

    @property
    def message(self):
        return Message(id="msg_1", type="message", role="assistant", model="claude", content=[], usage=self.usage)

    def events(self, repeats):
        """The direct API repeats every count on the delta. Bedrock sends only the output."""
        start = self.message
        start.usage.output_tokens = 1
        usage = MessageDeltaUsage(**(self.raw if repeats else {"output_tokens": 40}))
        return [
            RawMessageStartEvent(type="message_start", message=start),
            RawMessageDeltaEvent(type="message_delta", delta=Delta(), usage=usage),
        ]


@pytest.fixture
def samples():
    """Cache counts absent, zero and positive."""
    return [Tokens(None, None), Tokens(0, 0), Tokens(700, None), Tokens(700, 3000)]


class Fixed(NamedTuple):
    source: str
    result: str
    #: Each finding's code, with "safe", "unsafe" or None for its fix.
    offers: list
    #: The codes that are left afterwards.
    left: list

    @property
    def before(self):
        return _load(self.source)

    @property
    def after(self):
        return _load(self.result)


def _load(source):
    namespace = {}
    exec(source, namespace)
    return namespace.get("main")


@pytest.fixture
def fix(project):
    """Fix a module through the command line, and require that a second run changes nothing."""

    def run(source, *flags, unsafe=False):
        source = textwrap.dedent(source).lstrip("\n")
        path = project.write("app.py", source.encode())
        offers = [(item["code"], item["fix"] and item["fix"]["applicability"]) for item in project.findings(*flags)]
        fixing = ("--fix", *(["--unsafe-fixes"] if unsafe else []), *flags)
        left = project.findings(*fixing)
        result = path.read_text()
        ast.parse(result, feature_version=(3, 10))
        assert project.findings(*fixing) == left
        assert path.read_text() == result
        return Fixed(source, result, offers, [item["code"] for item in left])

    return run
