from cli_samples import TOTAL, commit_all

import lint_usage


def test_fix(project):
    path = project.write("meter.py", TOTAL)
    assert "(1 fixable with --fix)" in project.run().stdout
    result = project.run("--fix")
    assert (result.exit_code, result.stdout) == (0, "Fixed 1 problem. No problems left in 1 file.\n")
    assert "cache_read_input_tokens" in path.read_text()


def test_what_is_left_is_shown_in_the_fixed_file(project):
    project.write("meter.py", TOTAL.rstrip() + "  # lint-usage: ignore[LU301]\n")
    assert project.run("--fix", "-q").stdout == project.run("-q").stdout != ""


def test_diff_writes_nothing(project):
    path = project.write("meter.py", TOTAL)
    result = project.run("--diff")
    assert (result.exit_code, result.stderr, path.read_text()) == (1, "Would fix 1 problem.\n", TOTAL)
    assert result.stdout.startswith("--- meter.py\n+++ meter.py\n")


def test_fixed_stdin_goes_to_stdout_alone(project):
    path = project.write("meter.py", TOTAL)
    piped = project.run("--fix", "--stdin-filename", "meter.py", input=TOTAL)
    assert path.read_text() == TOTAL
    project.run("--fix")
    assert piped.stdout == path.read_text() != TOTAL


def test_what_is_not_reported_is_not_fixed(project):
    old = project.write("old.py", TOTAL)
    commit_all(project.root)
    new = project.write("new.py", TOTAL)
    project.run("--fix", "--since", "HEAD")
    assert old.read_text() == TOTAL != new.read_text()
    project.run("baseline")
    assert project.run("--fix").exit_code == 0
    assert old.read_text() == TOTAL


def test_the_python_api(project):
    path = project.write("meter.py", TOTAL)
    outcome = lint_usage.fix([path], write=False)
    assert (outcome.fixed, outcome.report.findings, path.read_text()) == (1, [], TOTAL)
    lint_usage.fix([path])
    assert path.read_bytes() == outcome.contents[str(path)]


def test_asking_for_a_fix_where_there_is_none_says_so(project):
    project.write("meter.py", "x = 1  # lint-usage: ignore[LU301]\n")
    closing = "Found 1 problem in 1 file. There is no automatic fix for it.\n"
    assert project.run("--fix").stdout.endswith(closing)
    assert project.run("--diff").stderr == closing
    assert "automatic" not in project.run().stdout


def test_a_diff_with_only_unsafe_fixes_names_the_flag(project):
    project.write(
        "meter.py",
        """
        from anthropic.types import Usage

        def row(usage: Usage):
            return {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
        """,
    )
    assert "1 fixable with --fix --unsafe-fixes" in project.run("--diff").stderr
    assert "does nothing without --fix" in project.run("--unsafe-fixes").stderr
