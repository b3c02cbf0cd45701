"""What happens to the bytes of a file, and when a file is left alone."""

import json
import os
import stat
from dataclasses import replace

import pytest

from lint_usage import check
from lint_usage.fixes import fix_files
from lint_usage.pipeline import projects

SOURCE = """\
from anthropic.types import Usage

def total(u: Usage):
    return len("é") * 0, (
        u.input_tokens
        + u.output_tokens
    )
"""
ADDED = "        + (u.cache_read_input_tokens or 0)\n        + (u.cache_creation_input_tokens or 0)\n"
FIXED = SOURCE.replace("output_tokens\n", f"output_tokens\n{ADDED}")

ENCODINGS = {
    "plain": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "latin-1": lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    "no final newline": lambda text: text.rstrip().encode(),
    "form feed and line separator": lambda text: text.replace("\ndef", "# \u2028\n\f\ndef").encode(),
    "newer syntax": lambda text: f"{text}\ntype Count[T = int] = T\n".encode(),
}


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_every_other_byte_stays(project, encode):
    path = project.write("app.py", encode(SOURCE))
    assert project.run("check", "--fix").exit_code == 0
    assert path.read_bytes() == encode(FIXED)


def test_no_edit_is_made_at_a_position_that_libcst_has_shifted(project):
    source = SOURCE.replace(
        "    return", "    try:\n        pass\n    except OSError \\\n    :\n        pass\n    return"
    )
    path = project.write("app.py", source)
    project.run("check", "--fix")
    assert path.read_text() in (source, source.replace("output_tokens\n", f"output_tokens\n{ADDED}"))


def test_mode_and_symbolic_link_stay(project):
    real = project.write("real.py", SOURCE)
    real.chmod(0o751)
    (project.root / "app.py").symlink_to("real.py")
    assert project.run("check", "--fix", "app.py").exit_code == 0
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (FIXED, 0o751)
    assert os.readlink("app.py") == "real.py"
    assert sorted(os.listdir()) == ["app.py", "pyproject.toml", "real.py"]


@pytest.mark.parametrize("as_lines", [True, False])
@pytest.mark.parametrize("layout", [{"indent": 1, "ensure_ascii": False}, {}, {"indent": "\t"}])
def test_a_notebook_keeps_its_outputs_and_layout(project, as_lines, layout):
    def notebook(code):
        code = f'%pip install anthropic\n# \N{ROCKET} "go"\n{code}'
        output = {"output_type": "stream", "text": ["u.input_tokens + u.output_tokens"], "source": 1.50}
        cells = [
            {"cell_type": "markdown", "source": ["# Costs"]},
            {"cell_type": "code", "outputs": [output], "source": code.splitlines(True) if as_lines else code},
        ]
        return json.dumps({"metadata": {"cells": []}, "cells": cells, "nbformat": 4}, **layout).encode()

    path = project.write("costs.ipynb", notebook(SOURCE))
    assert project.run("check", "--fix").exit_code == 0
    assert path.read_bytes() == notebook(FIXED)


def test_a_diff_writes_nothing(project):
    path = project.write("app.py", SOURCE)
    result = project.run("check", "--diff")
    assert (result.exit_code, path.read_text()) == (1, SOURCE)
    assert result.stdout.startswith("--- app.py\n+++ app.py\n@@ -4,4 +4,6 @@\n")
    assert "\n+        + (u.cache_read_input_tokens or 0)\n" in result.stdout


def test_only_the_files_asked_for_are_written(project):
    source = "def modules():\n    return ', '.join({'json', 'math'})\n"
    helper = project.write("prompts.py", source)
    block = '{"type": "text", "text": modules(), "cache_control": {"type": "ephemeral"}}'
    project.write("app.py", f"from prompts import modules\n\ndef system():\n    return [{block}]\n")
    assert [item["filename"] for item in project.findings("--fix", "app.py")] == ["prompts.py"]
    assert helper.read_text() == source
    assert project.findings("--fix") == []
    assert "sorted(" in helper.read_text()


def test_a_suppressed_finding_is_not_fixed(project):
    source = SOURCE.replace("    )", "    )  # lint-usage: ignore[LU101] on purpose")
    path = project.write("app.py", source)
    assert project.run("check", "--fix").exit_code == 0
    assert path.read_text() == source


def test_a_read_only_file_is_left_alone_and_the_rest_is_fixed(project):
    locked, other = project.write("locked.py", SOURCE), project.write("other.py", SOURCE)
    locked.chmod(0o444)
    result = project.run("check", "--fix")
    assert (result.exit_code, locked.read_text(), other.read_text()) == (1, SOURCE, FIXED)
    assert "locked.py was not fixed, because it is read-only" in result.stderr


def test_a_file_that_would_not_parse_is_left_alone(project):
    path = project.write("app.py", f"{SOURCE}\ndef broken():\n    return 1 1\n")
    assert "would not parse" in project.run("check", "--fix").stderr
    assert path.read_text().startswith(SOURCE)


def test_a_failed_write_leaves_no_trace(project, monkeypatch):
    def refuse(*paths):
        raise OSError(28, "No space left on device")

    path = project.write("app.py", SOURCE)
    monkeypatch.setattr(os, "replace", refuse)
    result = project.run("check", "--fix")
    assert (result.exit_code, path.read_text()) == (1, SOURCE)
    assert "it cannot be written: No space left on device" in result.stderr
    assert sorted(os.listdir()) == ["app.py", "pyproject.toml"]


@pytest.mark.parametrize("during_round", [1, 2])
def test_a_file_that_changed_meanwhile_is_left_alone(project, during_round):
    path, rounds = project.write("app.py", SOURCE), []

    def run(unsaved, only):
        rounds.append(check(unsaved=unsaved, only=only))
        if len(rounds) == during_round:
            path.write_text(f"# saved\n{SOURCE}")
        return rounds[-1]

    outcome = fix_files(run, unsafe=False, write=True)
    assert path.read_text() == f"# saved\n{SOURCE}"
    assert (outcome.fixed, outcome.diff, [finding.code for finding in outcome.report.findings]) == (0, "", ["LU101"])
    assert outcome.left_alone == {str(path): "it changed while it was being checked"}


def test_later_rounds_check_only_what_changed(project):
    path, asked = project.write("app.py", SOURCE), []
    project.write("other.py", "def total(usage):\n    return usage.input_tokens + usage.output_tokens\n")

    def run(unsaved, only):
        asked.append(only)
        return check(unsaved=unsaved, only=only)

    outcome = fix_files(run, unsafe=False, write=False)
    assert asked == [None, [str(path)]]
    assert [os.path.basename(finding.span.path) for finding in outcome.report.findings] == ["other.py"]


def test_a_fix_that_does_not_clear_its_finding_is_taken_back(project):
    stubborn = "\ndef other(u: Usage):\n    return u.input_tokens + u.output_tokens\n"
    path = project.write("app.py", SOURCE + stubborn)

    def spoiled(finding):
        edit = finding.fix.edits[0]._replace(content=" + 0")
        is_stubborn = finding.span.row == finding.span.end_row
        return replace(finding, fix=finding.fix._replace(edits=(edit,))) if is_stubborn else finding

    def run(unsaved, only):
        report = check(unsaved=unsaved, only=only)
        return replace(report, findings=list(map(spoiled, report.findings)))

    assert fix_files(run, unsafe=False, write=True).fixed == 1
    assert path.read_text() == FIXED + stubborn


def test_every_source_of_a_fault_is_checked_again_once_one_is_fixed(project, monkeypatch):
    project.write("prices.py", 'def cost(sent, said, rates):\n    return sent * rates["in"] + said * rates["out"]\n')
    caller = """\
from google import genai
from prices import cost

def ask(rates):
    usage = genai.Client().models.generate_content(model="gemini-2.5-pro", contents="").usage_metadata
    said = usage.candidates_token_count or 0
    paid = cost(usage.prompt_token_count or 0, said, rates)
"""
    project.write("priced.py", f"{caller}    return paid\n")
    recorded = project.write("recorded.py", f'{caller}    return paid, {{"output_tokens": said}}\n')
    monkeypatch.setattr(projects, "_SMALL_PROJECT", (0, 0))
    for name in "abc":
        project.write(f"{name}.py", "")
    asked = []

    def run(unsaved, only):
        asked.append([os.path.basename(path) for path in only or ()])
        return check(unsaved=unsaved, only=only)

    outcome = fix_files(run, unsafe=True, write=True)
    assert "thoughts_token_count" in recorded.read_text()
    # priced.py has a finding of its own, and is reached as a caller of prices.py.
    assert asked[1] == ["prices.py", "recorded.py"]
    assert outcome.report.findings == check().findings
    assert [os.path.basename(finding.span.path) for finding in outcome.report.findings] == ["prices.py"]
