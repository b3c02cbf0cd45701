"""Shorthand for tests that vary a few lines of one program."""

from textwrap import dedent, indent

import pytest

#: A function in which `reply` is an Anthropic message and `usage` is its usage.
WITH_ANTHROPIC = """
    import anthropic

    client = anthropic.Anthropic()

    def ask(request, sink):
        reply = client.messages.create(model="claude-sonnet-4-5", **request)
        usage = reply.usage
"""
WITH_CHAT = """
    import openai

    client = openai.OpenAI()

    def ask(request, sink):
        reply = client.chat.completions.create(model="gpt-5", **request)
        usage = reply.usage
"""
WITH_RESPONSES = WITH_CHAT.replace("chat.completions", "responses")
WITH_BEDROCK = """
    import boto3

    client = boto3.client("bedrock-runtime")

    def ask(request, sink):
        reply = client.converse(modelId="model", **request)
        usage = reply["usage"]
"""
WITH_GEMINI = """
    from google import genai

    client = genai.Client()

    def ask(request, sink):
        reply = client.models.generate_content(model="gemini-2.5-pro", contents=request)
        usage = reply.usage_metadata
"""
WITH_LITELLM = """
    import litellm

    def ask(request, sink):
        reply = litellm.completion(model="anthropic/claude-sonnet-4-5", **request)
        usage = reply.usage
"""


def each(argument="body", /, **values):
    """Run a test once for each keyword, which names that run."""
    return pytest.mark.parametrize(argument, values.values(), ids=values)


def continued(start, body):
    """`start`, followed by `body` at the depth of its last line."""
    start = dedent(start).rstrip()
    last = start.rpartition("\n")[2]
    depth = len(last) - len(last.lstrip()) + 4 * last.endswith(":")
    return f"{start}\n{indent(dedent(body).strip(), ' ' * depth)}\n"


def joined(*parts):
    return "\n".join(map(dedent, parts))


def confidences(project, source, code):
    """How sure each finding of one rule is, the hidden ones included."""
    project.write("app.py", source)
    return [item["confidence"] for item in project.findings("--min-confidence", "low") if item["code"] == code]
