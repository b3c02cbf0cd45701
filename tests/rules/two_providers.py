"""A project that has one module for calling Claude and one for calling GPT."""

CLAUDE = """
    import anthropic

    client = anthropic.Anthropic()

    def complete(messages, **options):
        return client.messages.create(model="claude-sonnet-4-5", max_tokens=1024, messages=messages, **options)
"""
GPT = """
    from openai import OpenAI

    def respond(text):
        return OpenAI().responses.create(model="gpt-5", input=text)
"""


def faults(project, source, **files):
    for name, content in {"app": source, "claude": CLAUDE, "gpt": GPT, **files}.items():
        project.write(f"{name}.py", content)
    return [finding["code"] for finding in project.findings()]
