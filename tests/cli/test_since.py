import pytest
from cli_samples import AGENT, TOTAL, codes, commit_all, files, git, notebook, places, write_both_faults

SINCE = ("--since", "main")


@pytest.fixture
def branch(project):
    write_both_faults(project)
    commit_all(project.root)
    git(project.root, "switch", "--create", "work")
    return project


def test_old_findings_are_left_out_though_their_lines_move(branch):
    branch.write("meter.py", ("import os\n" + TOTAL).replace("\n", "\r\n").encode())
    result = branch.run(*SINCE)
    assert result.exit_code == 0
    assert "2 findings on unchanged lines left out." in result.stdout


def test_committed_staged_and_untracked_files(branch, monkeypatch):
    branch.write("src/committed.py", TOTAL)
    commit_all(branch.root)
    branch.write("src/staged.py", TOTAL)
    git(branch.root, "add", ".")
    branch.write("src/un tracked é.py", TOTAL)
    monkeypatch.chdir("src")
    assert files(branch, "..", *SINCE) == ["committed.py", "staged.py", "un tracked é.py"]


def test_a_change_at_another_step_of_the_trace(branch):
    branch.write("agent.py", AGENT.replace('"ephemeral"', '"ephemeral", "ttl": "1h"'))
    assert files(branch, *SINCE) == ["prompts.py"]


def test_a_renamed_file_is_not_new(branch):
    git(branch.root, "mv", "meter.py", "billing.py")
    assert files(branch, *SINCE) == []


def test_later_work_on_the_other_branch_does_not_count(branch):
    git(branch.root, "switch", "main")
    branch.write("meter.py", "")
    commit_all(branch.root)
    git(branch.root, "switch", "work")
    assert files(branch, *SINCE) == []


def test_deleting_a_line_of_a_statement_changes_it(project):
    term = "        + (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)\n"
    right = TOTAL.replace("return ", "return (\n        ") + term + "    )\n"
    project.write("meter.py", right)
    commit_all(project.root)
    project.write("meter.py", right.replace(term, ""))
    assert codes(project, *SINCE) == ["LU101"]


def test_a_deletion_that_breaks_a_file(project):
    project.write("meter.py", TOTAL + "    if usage:\n        pass\n")
    commit_all(project.root)
    project.write("meter.py", TOTAL + "    if usage:\n")
    assert codes(project, *SINCE) == ["LU001"]


def test_notebooks_are_compared_by_their_code(project):
    project.write("demo.ipynb", notebook(TOTAL))
    commit_all(project.root)
    project.write("demo.ipynb", notebook("print(1)", TOTAL, TOTAL.replace("usage", "spent").replace("total", "more")))
    assert [item["cell"] for item in project.findings(*SINCE)] == [4]


def test_with_a_baseline_the_copy_on_changed_lines_is_the_new_one(branch):
    branch.run("baseline")
    copy = TOTAL.replace("output_tokens", "output_tokens  # new").replace("Usage):", "Usage):  # new")
    branch.write("meter.py", copy + TOTAL)
    assert places(branch, *SINCE) == [("LU101", 5)]


@pytest.mark.parametrize("ref", ["mian", "--all", ""])
def test_an_unknown_ref_exits_2_even_with_no_finding(project, ref):
    commit_all(project.root)
    result = project.run(f"--since={ref}")
    assert result.exit_code == 2
    assert "fetch the whole history" in result.stderr


def test_outside_a_repository(project):
    result = project.run(*SINCE)
    assert result.exit_code == 2
    assert "not in a git repository" in result.stderr
