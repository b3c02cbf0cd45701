import json
import os
import random
import subprocess

import pytest
from cli_samples import AGENT, CLOCK_PROMPT, TOTAL, codes, environment, files, git, notebook, write_both_faults

import lint_usage


def write_totals(project, *names):
    for name in names:
        project.write(name, TOTAL)


def test_default_excludes_and_flags(project):
    write_totals(project, "build/a.py", ".venv/b.py", "src/node_modules/c.py", "src/d_pb2.py", "notes.txt")
    assert files(project) == ["build/a.py", "src/d_pb2.py"]
    assert files(project, "--extend-exclude", "*_pb2.py,{build,out}/*") == []
    assert files(project, "--exclude", "src") == [".venv/b.py", "build/a.py"]


def test_excludes_in_the_configuration(project):
    write_totals(project, "venv/a.py", "src/old/b.py", "old/c.py", "gen/d.py")
    project.write("lint-usage.toml", 'exclude = ["src/old"]\nextend-exclude = ["gen"]\n')
    assert files(project) == ["old/c.py", "venv/a.py"]
    assert files(project, "--extend-exclude", "old") == ["venv/a.py"]


def test_a_named_file_is_checked_unless_exclusion_is_forced(project):
    named = ["gen/deep/a.py", "ignored.py", "venv/b.py"]
    write_totals(project, *named)
    project.write(".gitignore", "ignored.py\n")
    project.write("lint-usage.toml", 'extend-exclude = ["gen"]')
    assert files(project, *named) == named
    assert files(project, "--force-exclude", *named, "gen") == ["ignored.py"]


def test_no_finding_stands_in_an_excluded_file(project):
    write_both_faults(project)
    assert codes(project, "--exclude", "prompts.py") == ["LU101"]


def test_ignore_files(project):
    write_totals(project, "a.py", "private.py", "out/b.py", "src/gen_c.py", "src/gen_kept.py", "src/local.py")
    project.write(".git/info/exclude", "private.py\n")
    project.write(".gitignore", b"# generated\r\n/out/\r\ngen_*.py\r\n!\r\nodd\\\r\n")
    project.write("src/.gitignore", "!gen_kept.py\n")
    project.write("src/.ignore", "local.py\n")
    assert files(project) == ["a.py", "src/gen_kept.py"]
    assert files(project, "src") == ["src/gen_kept.py"]
    assert files(project, "out") == ["out/b.py"]


def test_the_walk_agrees_with_git(project):
    for folder in ("", "a/", "a/b/", "a/b/a/", "b/", "c d/"):
        for name in ("x.py", "y.py", "xy.py", "#.py"):
            project.write(folder + name, "")
    git(project.root, "init")
    lines = ["*", "*/", "*.py", "a", "a/", "/a", "b/", "a/b", "a/*", "a/**", "**/b", "**/b/*.py", "x.py", "/x.py"]
    lines += [
        "x*",
        "?.py",
        "[xy].py",
        "[!x].py",
        r"\#.py",
        "c d/",
        "a/**/y.py",
        "y.py  ",
        "**",
        "/",
        "a/**/",
        "*/b",
        "[^y].py",
        r"x\*",
    ]
    chance = random.Random(6)
    for _ in range(100):
        chosen = {
            name: "\n".join(chance.choice(("", "", "!")) + line for line in chance.sample(lines, size))
            for name, size in ((".gitignore", 4), ("a/.gitignore", 2))
        }
        for name, text in chosen.items():
            project.write(name, text)
        command = ["git", "ls-files", "-z", "--others", "--exclude-standard", "*.py"]
        listed = subprocess.run(command, env=environment(), capture_output=True, text=True).stdout.split("\0")[:-1]
        assert sorted(map(os.path.relpath, lint_usage.check().files)) == sorted(listed), chosen


def test_links_and_pipes(project):
    write_totals(project, "src/a.py")
    os.symlink("..", "src/loop")
    os.symlink("src", "folder.py")
    os.symlink("itself.py", "itself.py")
    os.mkfifo("pipe.py")
    assert [(item["filename"], item["code"]) for item in project.findings()] == [
        ("itself.py", "LU001"),
        ("src/a.py", "LU101"),
    ]


def test_a_folder_that_cannot_be_listed_is_reported(project, monkeypatch):
    write_totals(project, "a.py", "locked/b.py")
    scandir = os.scandir

    def refuse(path):
        # Permissions do not stop root, who often runs CI.
        if path.endswith("locked"):
            raise PermissionError
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        assert files(project) == ["a.py", "locked"]


@pytest.mark.parametrize(
    "name", ["a b.py", "-x.py", "naïve [1].py", "new\nline.py", os.fsdecode(b"\xff.py"), "d.py/e.py"]
)
def test_odd_names(project, name):
    write_totals(project, name)
    assert files(project) == files(project, "--", name) == [name]
    for output_format in ("full", "concise", "github", "gitlab", "sarif"):
        assert project.run("--output-format", output_format).exit_code == 1
    project.run("baseline")
    assert files(project) == []


def test_notebooks_are_found(project):
    project.write("demo.ipynb", notebook("%pip install anthropic", TOTAL))
    project.write(".ipynb_checkpoints/demo.ipynb", notebook(TOTAL))
    assert project.run("-q", "--output-format", "concise").stdout.startswith("demo.ipynb:cell 3:5:12: LU101")
    assert len(project.findings()) == 1


def test_stdin(project):
    result = project.run("-", "--output-format", "concise", input=TOTAL)
    assert (result.exit_code, result.stdout.split()[0]) == (1, "-:5:12:")


def test_stdin_stands_in_for_a_file_of_the_project(project):
    project.write("agent.py", AGENT)
    project.write("prompts.py", "")
    args = ("--stdin-filename", "prompts.py", "--output-format", "json", "-")
    assert [item["filename"] for item in json.loads(project.run(*args, input=CLOCK_PROMPT).stdout)] == ["prompts.py"]
    assert project.run(*args, "--force-exclude", "--exclude", "prompts.py", input=CLOCK_PROMPT).exit_code == 0


def test_a_file_gets_the_same_findings_alone_as_in_any_batch(project):
    write_both_faults(project)
    total, clock = project.findings()
    assert project.findings("agent.py") == project.findings("prompts.py") == [clock]
    assert project.findings("agent.py", "meter.py", "prompts.py", ".") == [total, clock]
