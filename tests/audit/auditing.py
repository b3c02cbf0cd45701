"""What the audit's tests share."""

import json

RATES = "input=5,output=25,cache-read=0.5,cache-write=6.25"

SHORT_TOTAL = """
    import anthropic

    def ask(**request):
        usage = anthropic.Anthropic().messages.create(**request).usage
        return usage.input_tokens + usage.output_tokens
"""
CLOCK = """
    import time
    import anthropic

    def ask(messages):
        system = [{"type": "text", "text": f"It is {time.time()}.", "cache_control": {"type": "ephemeral"}}]
        return anthropic.Anthropic().messages.create(model="m", max_tokens=9, system=system, messages=messages)
"""


def claude(uncached=0, write=0, read=0, output=0, **beside):
    usage = {"input_tokens": uncached, "output_tokens": output}
    return {"usage": usage | {"cache_creation_input_tokens": write, "cache_read_input_tokens": read}, **beside}


def log(project, *lines, name="usage.jsonl"):
    """Write a log, and give the flag that names it."""
    project.write(name, "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines).encode())
    return f"--usage-log={name}"


def rendered(project, *args):
    result = project.run("audit", *args)
    assert result.exit_code == 0, result.output
    return result.stdout


def audit(project, *args):
    return json.loads(rendered(project, "--output-format", "json", *args))


def traffic(project, *lines, rates=None):
    return audit(project, log(project, *lines), *(["--rates", rates] if rates else []))["traffic"]


def split(volume):
    return tuple(volume["tokens"][kind] for kind in ("uncached", "cache_write", "cache_read", "output"))
