"""The model-labelled programs in `cases/`: each has a side with a fault, a side without, or both."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lint_usage.pipeline import projects

CASES = Path(__file__).parent / "cases"
MARK = re.compile(r"\s*# expect: (.*)$", re.MULTILINE)


def sides(pattern):
    return pytest.mark.parametrize(
        "side", sorted(CASES.glob(pattern)), ids=lambda side: f"{side.parent.parent.name}/{side.parent.name}"
    )


def rows_around(source, row):
    """The innermost function, or else the top-level statement, that holds a row."""
    module = ast.parse(source)
    functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    extents = [range(node.lineno, node.end_lineno + 1) for node in (*module.body, *functions)]
    return min((rows for rows in extents if row in rows), key=len)


def lay_out(project, side):
    """Copy a side into the project without its marks. Return each mark's file, rows and accepted codes."""
    if side.is_dir():
        shutil.copytree(side, project.root, dirs_exist_ok=True)
    else:
        shutil.copy(side, project.root / "app.py")
    marks = []
    for path in project.root.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        for mark in MARK.finditer(source):
            rows = rows_around(source, source.count("\n", 0, mark.end()) + 1)
            marks.append((path.relative_to(project.root).as_posix(), rows, mark[1].split(" or ")))
        path.write_text(MARK.sub("", source), encoding="utf-8")
    return marks


def explains(mark, finding):
    name, rows, codes = mark
    steps = (finding, *finding["related"])
    return finding["code"] in codes and any(
        step["filename"] == name and step["location"]["row"] in rows for step in steps
    )


@sides("*/*/bad*")
def test_each_fault_is_reported_once_and_nothing_else_is(project, side):
    marks = lay_out(project, side)
    found = project.findings()
    assert [mark for mark in marks if not any(explains(mark, finding) for finding in found)] == []
    assert [finding for finding in found if not any(explains(mark, finding) for mark in marks)] == []
    # A miscount that can also raise is two faults on one line.
    crashes = sum(finding["code"] == "LU107" for finding in found)
    assert 1 <= max(crashes, len(found) - crashes) <= len(marks)


@sides("*/*/good*")
def test_correct_code_is_silent(project, side):
    lay_out(project, side)
    assert project.findings() == []


@sides("*/*/bad")
def test_a_file_gets_the_same_findings_alone_as_in_a_whole_run(project, side, monkeypatch):
    monkeypatch.setattr(projects, "_SMALL_PROJECT", (0, 0))
    lay_out(project, side)
    whole = project.findings()
    for path in project.root.rglob("*.py"):
        name = path.relative_to(project.root).as_posix()
        passing_through = [item for item in whole if name in {step["filename"] for step in (item, *item["related"])}]
        assert project.findings(name) == passing_through


@pytest.mark.parametrize("command", [("check", "--output-format", "json"), ("check", "--diff", "--unsafe-fixes")])
def test_the_program_with_its_lean_libcst_agrees_with_the_library(project, command):
    shutil.copytree(CASES, project.root / "cases")
    project.write("broken.py", "def total(usage:\n    return usage.input_tokens\n")
    done = subprocess.run([sys.executable, "-m", "lint_usage", *command], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, project.run(*command).stdout)


def test_a_file_that_only_keeps_usage_is_checked_with_the_loop_that_calls_it(project, monkeypatch):
    monkeypatch.setattr(projects, "_SMALL_PROJECT", (0, 0))
    project.write("box.py", "class Box:\n    def take(self, reply):\n        self.spent = reply.usage_metadata\n")
    loop = "    for chunk in client.models.generate_content_stream(model='m', contents=''):\n        box.take(chunk)\n"
    project.write("app.py", f"from box import Box\n\ndef ask(client):\n    box = Box()\n{loop}    return box.spent\n")
    project.write("other.py", "")
    assert [item["code"] for item in project.findings("box.py")] == ["LU201"]
