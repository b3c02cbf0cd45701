import json
import subprocess
import sys

import pytest
from cli_samples import AGENT, COMMAND, DATE_PROMPT, TOTAL, codes, write_both_faults

import lint_usage


@pytest.mark.parametrize("args", [(), ("check",), (".",), ("meter.py",), ("--select", "LU101", "meter.py")])
def test_check_is_the_default_command(project, args):
    project.write("meter.py", TOTAL)
    result = project.run(*args)
    assert (result.exit_code, result.stdout.split()[0]) == (1, "LU101")


def test_a_clean_run(project):
    project.write("app.py", "print(1)\n")
    result = project.run()
    assert (result.exit_code, result.output) == (0, "No problems found in 1 file.\n")


def test_nothing_to_check_is_a_warning(project):
    result = project.run("--output-format", "json")
    assert (result.exit_code, result.stdout) == (0, "[]\n")
    assert "warning: no Python files" in result.stderr


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ("missing.py", "does not exist"),
        ("basline", "Did you mean 'baseline'?"),
        ("--selcet LU101", "--select"),
        ("--select LU1O1", "did you mean `LU101`?"),
        ("--select=", "at least one rule"),
        ("--ignore total-omit-cache", "did you mean `total-omits-cache`?"),
        ("--min-confidence sure", "'low', 'medium', 'high'"),
        ("--isolated --config pyproject.toml", "cannot be used together"),
        ("--statistics --output-format sarif", "no sarif format"),
        ("--diff --output-format json", "--diff prints a diff"),
        ("- pyproject.toml", "together with other paths"),
        ("-o pyproject.toml/out.json", "cannot write"),
    ],
)
def test_a_mistake_exits_2_even_under_exit_zero(project, args, complaint):
    result = project.run(*args.split(), "--exit-zero")
    assert (result.exit_code, result.stdout) == (2, "")
    assert complaint in result.stderr


def test_an_internal_error_exits_2(project, monkeypatch):
    project.write("meter.py", TOTAL)
    monkeypatch.setattr(sys.modules["lint_usage.check"], "check_project", lambda *args: 1 / 0)
    result = project.run("--exit-zero")
    assert result.exit_code == 2
    assert "ZeroDivisionError" in result.stderr


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("--select LU3", ["LU301"]),
        ("--select total-omits-cache,LU301", ["LU101", "LU301"]),
        ("--select LU101 --extend-select LU3", ["LU101", "LU301"]),
        ("--select ALL --ignore LU1", ["LU301"]),
        ("--select LU101 --ignore LU1", ["LU101"]),
        ("--select LU101 --ignore LU101", []),
        ("--ignore LU1 --ignore clock-in-prefix", []),
    ],
)
def test_selection(project, args, expected):
    write_both_faults(project)
    assert codes(project, *args.split()) == expected


def test_an_ignored_fault_does_not_return_under_another_rule(project):
    project.write("meter.py", TOTAL)
    assert codes(project, "--ignore", "LU101") == []


def test_an_unreadable_file_is_reported_under_any_selection(project):
    project.write("broken.py", TOTAL.replace("Usage):", "Usage:"))
    assert codes(project, "--select", "LU3") == ["LU001"]
    assert codes(project, "--ignore", "LU001") == []


def test_hidden_findings_are_counted(project):
    project.write("agent.py", AGENT)
    project.write("prompts.py", DATE_PROMPT)
    result = project.run()
    assert result.exit_code == 0
    assert "1 low-confidence finding hidden; see --min-confidence low." in result.stdout
    assert codes(project, "--min-confidence", "low") == ["LU301"]


def test_exit_zero_and_quiet(project):
    project.write("meter.py", TOTAL)
    result = project.run("--exit-zero", "-q", "--output-format", "concise")
    assert (result.exit_code, result.output) == (
        0,
        "meter.py:5:12: LU101 total leaves out cache reads and cache writes\n",
    )


def test_output_file(project):
    project.write("meter.py", TOTAL)
    result = project.run("--output-format", "json", "-o", "reports/usage.json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert json.loads((project.root / "reports/usage.json").read_text()) == project.findings()


def test_statistics(project):
    write_both_faults(project)
    project.write("other.py", TOTAL)
    assert (
        project.run("--statistics", "-q").stdout == "    2  LU101  total-omits-cache\n    1  LU301  clock-in-prefix\n"
    )
    assert project.findings("--statistics")[0] == {"code": "LU101", "name": "total-omits-cache", "count": 2}


def test_hidden_flags_change_no_finding(project):
    write_both_faults(project)
    assert project.findings("--jobs", "2") == project.findings("--no-shortcuts") == project.findings()


def test_help_and_version(project):
    assert all(name in project.run("--help").stdout for name in ("check", "audit", "baseline", "rule"))
    assert project.run("--version").stdout.startswith("lint-usage 0.")


def modules_loaded_by(*arguments):
    command = [COMMAND[0], "-X", "importtime", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in imports.splitlines()}


def test_an_unrelated_file_imports_nothing_heavy(project):
    project.write("app.py", "print(1)\n")
    loaded = modules_loaded_by(*COMMAND[1:], "app.py")
    assert "click" in loaded
    assert not loaded & {"libcst", "tomllib", "json", "subprocess", "difflib"}


def test_the_python_api(project):
    path = project.write("meter.py", TOTAL)
    assert [(one.code, one.span.path) for one in lint_usage.check([path]).findings] == [("LU101", str(path))]
    assert not lint_usage.check(settings=lint_usage.Config({"ignore": ["LU1"]})).findings
    assert not lint_usage.check(settings=lint_usage.Settings(codes=frozenset({"LU301"}))).findings
    assert not lint_usage.check("meter.py", unsaved={"meter.py": b""}).findings
    with pytest.raises(FileNotFoundError):
        lint_usage.check(["missing.py"])


def test_a_named_file_in_another_language_does_not_pass_for_checked(project):
    project.write("app.ts", "const x = 1;\n")
    project.write("script", "x = 1\n")
    assert "app.ts is read as Python" in project.run("app.ts").stderr
    assert project.run("script").stderr == ""


def test_help_as_a_command(project):
    assert project.run("help", "audit").stdout == project.run("audit", "--help").stdout
    assert "Commands:" in project.run("help").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
@pytest.mark.parametrize("mishap", ["os._exit(9)", "1 / 0"])
def test_a_worker_that_fails_does_not_pass_for_clean(project, mishap):
    project.write("app.py", "def total(reply):\n    return reply.usage.input_tokens\n")
    program = f"""
import os
from lint_usage.__main__ import run
from lint_usage.source.project import Project

parent = os.getpid()
Project.failures = lambda self: [] if os.getpid() == parent else {mishap}
run()
"""
    done = subprocess.run([sys.executable, "-c", program, "--jobs", "2"], capture_output=True, text=True, check=False)
    assert (done.returncode, "the check is incomplete" in done.stderr) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_a_worker_does_not_outlast_a_parent_that_is_killed():
    program = """
import os
from lint_usage.pipeline.forking import forked

with forked(lambda: bytes(10_000_000)):
    os._exit(0)
"""
    # The worker shares the captured pipes, so this returns only once it has ended too.
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60).returncode == 0
