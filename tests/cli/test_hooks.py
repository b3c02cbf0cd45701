import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml
from cli_samples import AGENT, CLOCK_PROMPT, REPOSITORY, STEADY_PROMPT, TOTAL, commit_all, environment, git, notebook

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())


def run(*command, tools, **variables):
    path = os.pathsep.join((str(tools), sysconfig.get_path("scripts"), os.environ["PATH"]))
    settings = environment(PATH=path, PRE_COMMIT_HOME=str(tools / "cache"), **variables)
    return subprocess.run(command, env=settings, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@pytest.fixture
def tools(tmp_path_factory):
    return tmp_path_factory.mktemp("tools")


@pytest.fixture
def install(project, tools):
    """Commit the project with one of our hooks installed, and return a function that makes the next commit."""

    def commit():
        git(project.root, "add", "--all")
        return run("git", "commit", "--message", "Change", tools=tools)

    def install(hook):
        source = tools / "hooks"
        source.mkdir()
        shutil.copy(REPOSITORY / ".pre-commit-hooks.yaml", source)
        # `system` runs the copy under test, where `python` would have pip download the dependencies.
        repo = {"repo": str(source), "rev": commit_all(source), "hooks": [{"id": hook, "language": "system"}]}
        project.write(".pre-commit-config.yaml", yaml.safe_dump({"repos": [repo]}))
        commit_all(project.root)
        assert run(sys.executable, "-m", "pre_commit", "install", tools=tools).returncode == 0
        return commit

    return install


def test_a_commit_that_only_adds_a_clock_to_a_prompt_helper_fails(project, install):
    project.write("agent.py", AGENT)
    project.write("prompts.py", STEADY_PROMPT)
    project.write("legacy.py", TOTAL)
    commit = install("lint-usage")
    project.write("prompts.py", CLOCK_PROMPT)
    refused = commit()
    assert refused.returncode == 1
    assert all(part in refused.stdout for part in ("LU301", "prompts.py:5", "agent.py:", "Found 1 problem in 1 file"))
    project.write("prompts.py", STEADY_PROMPT.replace("helpful", "careful"))
    assert commit().returncode == 0


def test_the_hook_reads_notebooks_and_keeps_to_the_excludes(project, install):
    project.write("lint-usage.toml", 'extend-exclude = ["generated"]')
    commit = install("lint-usage")
    project.write("generated/meter.py", TOTAL)
    project.write("demo.ipynb", notebook(TOTAL))
    refused = commit()
    assert "demo.ipynb:cell 2" in refused.stdout
    assert "generated" not in refused.stdout


def test_the_fixing_hook(project, install):
    commit = install("lint-usage-fix")
    path = project.write("meter.py", TOTAL)
    assert "files were modified by this hook" in commit().stdout
    assert "cache_read_input_tokens" in path.read_text()
    assert commit().returncode == 0


@pytest.fixture
def action(tools):
    """Run the action's script as a runner would, with a `pipx` that starts the copy under test."""
    (tools / "pipx").write_text('#!/bin/sh\nshift 3\nexec "$@"\n')
    (tools / "pipx").chmod(0o755)
    step = ACTION["runs"]["steps"][-1]

    def action(inputs):
        given = {name: about["default"] for name, about in ACTION["inputs"].items()} | inputs
        given["python-path"] = sys.executable
        variables = {name: given[re.search(r"([\w-]+) }}", value)[1]] for name, value in step["env"].items()}
        return run("bash", "-eo", "pipefail", "-c", step["run"], tools=tools, **variables)

    return action


def test_the_action(project, action):
    project.write("old.py", TOTAL)
    commit_all(project.root)
    project.write("new $(code)/meter.py", TOTAL)
    whole = action({})
    assert (whole.returncode, whole.stdout.count("::error ")) == (1, 2)
    assert action({"paths": "new $(code)\n"}).stdout.count("::error ") == 1
    assert action({"since": "main", "sarif-file": "out.sarif", "args": "-q\n--exit-zero"}).returncode == 0
    assert len(json.loads((project.root / "out.sarif").read_text())["runs"][0]["results"]) == 1


@pytest.mark.skipif("ACTIONLINT" not in os.environ, reason="ACTIONLINT does not name the actionlint program")
def test_actionlint_accepts_the_action_and_the_recipes(project):
    git(project.root, "init")
    shutil.copy(REPOSITORY / "action.yml", project.root)
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/hooks-and-ci.md").read_text())
    recipes = [block.replace("OWNER/lint-usage@REV", "./") for block in blocks if "runs-on" in block]
    assert recipes
    # actionlint reads a composite action's inputs but not its steps, so those are also given as a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    recipes.append(yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"check": job}}))
    for number, recipe in enumerate(recipes):
        project.write(f".github/workflows/{number}.yml", recipe)
    program = os.environ["ACTIONLINT"]
    done = run(program, tools=REPOSITORY / os.path.dirname(program))
    assert (done.returncode, done.stdout) == (0, "")
