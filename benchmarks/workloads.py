"""What the speed benchmark runs on, besides whole releases: single files chosen by rule, and generated projects."""

import re
from pathlib import Path

from benchmarks.releases import mark_as_project

_ABOUT_MODELS = re.compile(
    rb"token|usage|prompt|cache|system|llm|model|message|tool|anthropic|openai|instruct|agent|stream", re.IGNORECASE
)
_IMPORTS = "from datetime import datetime\n"
_FUNCTION = """

def ask_{number}(client, rules, history):
    block = {{"type": "text", "text": f"{{rules}} {{datetime.now()}}", "cache_control": {{"type": "ephemeral"}}}}
    usage = client.messages.create(model="claude", system=[block], messages=history).usage
    return usage.input_tokens + usage.output_tokens
"""


def _sources(release: Path) -> dict[str, bytes]:
    return {path.relative_to(release).as_posix(): path.read_bytes() for path in sorted(release.rglob("*.py"))}


def adapter_file(release: Path) -> str:
    """The file, preferably named for Anthropic, that says `input_tokens` most often."""
    counts = {name: source.count(b"input_tokens") for name, source in _sources(release).items()}
    return max(counts, key=lambda name: (bool(counts[name] and re.search("anthropic|claude", name)), counts[name]))


def unrelated_file(release: Path) -> str | None:
    """The file of median size among those that define a function and have no word to do with language models."""
    sources = _sources(release)
    names = [name for name, source in sources.items() if b"def " in source and not _ABOUT_MODELS.search(source)]
    return sorted(names, key=lambda name: len(sources[name]))[len(names) // 2] if names else None


def generate(folder: Path, files: int, functions: int) -> Path:
    """A project in which every function has two faults, so that none can be skipped."""
    folder.mkdir()
    mark_as_project(folder)
    for index in range(files):
        numbers = range(index * functions, (index + 1) * functions)
        (folder / f"module_{index}.py").write_text(_IMPORTS + "".join(_FUNCTION.format(number=n) for n in numbers))
    return folder


def generate_table(folder: Path, rows: int) -> Path:
    """A project with one long statement, which names a few classes many times, as generated data does."""
    folder.mkdir()
    mark_as_project(folder)
    entries = "".join(f'    Row(name="model {number}", field=Field("input_tokens")),\n' for number in range(rows))
    (folder / "data.py").write_text(f"from types_of_rows import *\n\nrows = [\n{entries}]\n")
    return folder
