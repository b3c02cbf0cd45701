import json

import pytest
from cli_samples import TOTAL, codes, files, places, write_both_faults

NAME = ".lint-usage-baseline.json"


def entries(project):
    return [(item["path"], item["code"]) for item in json.loads((project.root / NAME).read_text())["findings"]]


@pytest.fixture
def legacy(project):
    write_both_faults(project)
    result = project.run("baseline")
    assert (result.exit_code, result.stdout) == (0, f"Wrote 2 findings to {NAME}. Commit that file.\n")
    return project


def test_check_uses_it_unasked(legacy):
    result = legacy.run()
    assert result.exit_code == 0
    assert result.stdout == "No problems found in 3 files. The baseline holds back 2 findings; see --no-baseline.\n"
    assert codes(legacy, "agent.py") == []
    assert codes(legacy, "--no-baseline") == ["LU101", "LU301"]


def test_it_is_versioned_sorted_and_stable(legacy):
    before = (legacy.root / NAME).read_text()
    assert json.loads(before)["version"] == 1
    assert entries(legacy) == [("meter.py", "LU101"), ("prompts.py", "LU301")]
    reformatted = "return (\n        usage.input_tokens  # sent\n        + usage.output_tokens\n    )"
    legacy.write(
        "meter.py", "import os\n" + TOTAL.replace("return usage.input_tokens + usage.output_tokens", reformatted)
    )
    assert codes(legacy) == []
    legacy.run("baseline")
    assert (legacy.root / NAME).read_text() == before


@pytest.mark.parametrize("name", ["total", "another"])
def test_a_copy_of_an_old_finding_is_new(legacy, name):
    legacy.write("meter.py", TOTAL + TOTAL.replace("def total", f"def {name}"))
    assert places(legacy) == [("LU101", 10)]


def test_stale_entries_are_counted_only_where_they_were_looked_for(legacy):
    legacy.write("meter.py", "")
    assert "1 baseline entry is stale" in legacy.run().stdout
    assert "stale" not in legacy.run("prompts.py").stdout + legacy.run("--select", "LU3").stdout
    (legacy.root / "prompts.py").unlink()
    assert "2 baseline entries are stale" in legacy.run().stdout
    assert len(entries(legacy)) == 2
    legacy.run("baseline")
    assert entries(legacy) == []


@pytest.mark.parametrize("args", [("agent.py",), ("--select", "LU3")])
def test_a_partial_update_keeps_the_rest(legacy, args):
    before = (legacy.root / NAME).read_text()
    legacy.run("baseline", *args)
    assert (legacy.root / NAME).read_text() == before


def test_a_file_that_does_not_parse_keeps_its_entries(legacy):
    legacy.write("meter.py", TOTAL.replace("Usage):", "Usage:"))
    assert "meter.py stays unchecked" in legacy.run("baseline").stderr
    assert ("meter.py", "LU101") in entries(legacy)


def test_one_baseline_serves_the_projects_below_it(project, monkeypatch):
    project.write("service/pyproject.toml", "")
    project.write("service/meter.py", TOTAL)
    project.run("baseline")
    assert entries(project) == [("service/meter.py", "LU101")]
    monkeypatch.chdir("service")
    assert files(project) == []


def test_in_a_folder_that_is_no_project(project):
    (project.root / "pyproject.toml").unlink()
    project.write("scripts/meter.py", TOTAL)
    project.run("baseline")
    assert files(project) == files(project, "scripts/meter.py") == []


@pytest.mark.parametrize("text", ["<<<<<<< HEAD", "[]", '{"version": 2}', '{"version": 1, "findings": [{}]}'])
@pytest.mark.parametrize("command", ["check", "baseline"])
def test_a_damaged_baseline_exits_2(project, command, text):
    project.write("app.py", "")
    path = project.write(NAME, text)
    result = project.run(command)
    assert (result.exit_code, path.read_text()) == (2, text)
    assert f"cannot read {NAME}" in result.stderr
