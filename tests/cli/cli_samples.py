"""Faulty programs, and ways to drive a scratch project, that the command-line tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "lint_usage"]

#: LU101 on line 5.
TOTAL = """\
from anthropic.types import Usage


def total(usage: Usage):
    return usage.input_tokens + usage.output_tokens
"""
AGENT = """\
from prompts import system_prompt


def ask(client, messages):
    system = [{"type": "text", "text": system_prompt(), "cache_control": {"type": "ephemeral"}}]
    return client.messages.create(model="claude-opus-5", system=system, messages=messages)
"""
STEADY_PROMPT = """\
from datetime import datetime


def system_prompt():
    return "You are a helpful assistant."
"""
#: With `AGENT`, LU301 on line 5.
CLOCK_PROMPT = STEADY_PROMPT.replace('"You are a helpful assistant."', 'f"It is {datetime.now()}."')
#: LU301 at low confidence.
DATE_PROMPT = CLOCK_PROMPT.replace("now()", "now().date()")


def notebook(*sources):
    """A Markdown cell, then these code cells."""
    cells = [{"cell_type": "markdown", "metadata": {}, "source": "# Title"}]
    cells += ({"cell_type": "code", "metadata": {}, "outputs": [], "source": source} for source in sources)
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1).encode()


def write_both_faults(project):
    project.write("meter.py", TOTAL)
    project.write("agent.py", AGENT)
    project.write("prompts.py", CLOCK_PROMPT)


def codes(project, *args):
    return [item["code"] for item in project.findings(*args)]


def files(project, *args):
    return [item["filename"] for item in project.findings(*args)]


def places(project, *args):
    return [(item["code"], item["location"]["row"]) for item in project.findings(*args)]


def environment(**extra):
    """Without what a surrounding git hook or the developer's own git settings would bring in."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    who = {f"GIT_{role}_{part}": "tester" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    return inherited | who | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | extra


def git(folder, *args):
    done = subprocess.run(["git", *args], cwd=folder, env=environment(), check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit_all(folder):
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch", "main")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Work")
    return git(folder, "rev-parse", "HEAD")
