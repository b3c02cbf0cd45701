"""Small programs with known faults, and ways to check them."""

import json

TOTAL = """\
import anthropic

client = anthropic.Anthropic()


def spent(question):
    reply = client.messages.create(model="m", messages=question, cache_control={"type": "ephemeral"})
    usage = reply.usage
    return usage.input_tokens + usage.output_tokens
"""
TOTAL_AT = ("LU101", 9, 12)

ASK = """\
import anthropic
from datetime import datetime

client = anthropic.Anthropic()


def ask(question, kind):
    {body}
    system = [{{"type": "text", "text": prompt, "cache_control": {{"type": "ephemeral"}}}}]
    return client.messages.create(model="m", system=system, messages=question)
"""

AGENT = '''\
"""An agent."""
import functools
from datetime import datetime

import anthropic

RULES = ("Be brief. " "Be kind. ")

try:
    from fast import dumps
except ImportError:
    def dumps(value): return repr(value)


class Tokens: total: int = 0


class Agent(object):
    """Asks questions."""

    client = anthropic.Anthropic()
    limits = {"tokens": 100, "turns": [1, 2]}

    def __init__(self, name):
        self.name, self.total = name, 0

    @functools.cache
    @staticmethod
    def prompt():
        return RULES + "It is " + str(datetime.now())

    async def ask(self, question):
        system = [{"type": "text", "text": self.prompt(), "cache_control": {"type": "ephemeral"}}]
        reply = self.client.messages.create(model="m", system=system, messages=question)
        if not reply:
            return None
        elif self.name:
            self.total += total(reply.usage)
        return reply


def total(usage):
    return sum([usage.input_tokens, usage.output_tokens])


if __name__ == "__main__":
    last = Agent.client.messages.create(model="m", messages=[], cache_control={"type": "ephemeral"}).usage
    total_tokens = last.input_tokens + last.output_tokens
'''


def cell(source, kind="code", **more):
    return {"cell_type": kind, "metadata": {}, "source": source, "outputs": [], **more}


def notebook(*cells, **metadata):
    cells = [cell(one.splitlines(keepends=True)) if isinstance(one, str) else one for one in cells]
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1).encode()


def places(findings):
    return [(item["code"], item["location"]["row"], item["location"]["column"]) for item in findings]
