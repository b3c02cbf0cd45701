import pytest
from cli_samples import AGENT, CLOCK_PROMPT, DATE_PROMPT, TOTAL, codes, notebook, places

HEAD = "from anthropic.types import Usage\n\n\ndef total(usage: Usage):\n"
SUM = "usage.input_tokens + usage.output_tokens"
IGNORE = "# lint-usage: ignore[LU101] we never cache"


@pytest.mark.parametrize(
    "body",
    [
        f"    return {SUM}  {IGNORE}",
        f"    {IGNORE}\n    # and never will\n    return {SUM}",
        f"    return (\n        {SUM}\n    )  {IGNORE}",
        f"    return (\n        {IGNORE}\n        {SUM}\n    )",
        f"    return \\\n        {SUM}  {IGNORE}",
        f"    print(f'{{usage!r:{{'#'}}>9}}')\n    return {SUM}  {IGNORE}",
        f"    return {SUM}  # noqa: E501  #lint-usage:ignore[total-omits-cache]",
        f"    return {SUM}  # noqa: E501, LU101",
        f"    return {SUM}\n# lint-usage: file-ignore[LU101]",
    ],
)
def test_suppressed(project, body):
    project.write("meter.py", HEAD + body)
    assert codes(project, "--select", "LU0,LU101") == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"    return {SUM}  # noqa", [("LU101", 5)]),
        (f"    return {SUM}  # noqa: LU301", [("LU101", 5)]),
        (f"    # noqa: LU101\n    return {SUM}", [("LU101", 6)]),
        (f"    return {SUM}, '{IGNORE}'", [("LU101", 5)]),
        (f'    """\n    {IGNORE}\n    """\n    return {SUM}', [("LU101", 8)]),
        (f"    print()  {IGNORE}\n    return {SUM}", [("LU002", 5), ("LU101", 6)]),
        (f"    if usage:  {IGNORE}\n        return {SUM}", [("LU002", 5), ("LU101", 6)]),
        (f"    return {SUM}\n    {IGNORE}", [("LU101", 5), ("LU002", 6)]),
    ],
)
def test_not_suppressed(project, body, expected):
    project.write("meter.py", HEAD + body)
    assert places(project) == expected


def test_a_comment_above_a_decorator_covers_the_header(project):
    project.write("meter.py", TOTAL.replace("def total", f"{IGNORE}\n@cache\ndef total"))
    assert codes(project, "--select", "LU0,LU101") == []


@pytest.mark.parametrize("paths", [(), ("agent.py",), ("prompts.py",)])
def test_at_another_step_of_the_trace(project, paths):
    project.write("agent.py", AGENT.replace("    system =", "    # lint-usage: ignore[LU301] on purpose\n    system ="))
    project.write("prompts.py", CLOCK_PROMPT)
    assert codes(project, *paths) == []


@pytest.mark.parametrize(
    ("comment", "message", "advice"),
    [
        ("ignore[LU101]", "unused suppression of LU101", "remove the comment"),
        ("file-ignore[LU101, LU301]", "unused suppression of LU101, LU301", "remove the comment"),
        ("ignore[LU1011]", "suppression names unknown rule `LU1011`", "did you mean `LU101`?"),
        ("ignore", "malformed suppression", "ignore[LU101] reason"),
        ("ignore[]", "malformed suppression", "ignore[LU101] reason"),
        ("disable[LU101]", "malformed suppression", "ignore[LU101] reason"),
    ],
)
def test_bad_suppressions(project, comment, message, advice):
    project.write("app.py", f"print(1)  # lint-usage: {comment}\n")
    [found] = project.findings()
    assert (found["code"], found["message"], found["location"]) == ("LU002", message, {"row": 1, "column": 11})
    assert advice in found["help"]
    assert codes(project, "--ignore", "LU002") == []


def test_only_rules_that_ran_are_judged(project):
    project.write("app.py", f"print(1)  {IGNORE}\nprint(2)  # lint-usage: ignore[LU307]\n")
    assert codes(project, "--ignore", "LU101") == []


def test_a_suppression_of_a_hidden_finding_is_in_use(project):
    project.write("agent.py", AGENT)
    project.write("prompts.py", DATE_PROMPT.rstrip() + "  # lint-usage: ignore[LU301]\n")
    assert codes(project) == codes(project, "--min-confidence", "low") == []


def test_suppressions_in_an_unparsed_file_are_not_called_unused(project):
    project.write("meter.py", HEAD + f"    return {SUM} +  {IGNORE}\n")
    assert codes(project) == ["LU001"]


def test_in_a_notebook(project):
    project.write("demo.ipynb", notebook(f"!pip install anthropic\n{IGNORE}", HEAD + f"    return {SUM}  {IGNORE}"))
    assert [(item["code"], item["cell"], item["location"]["row"]) for item in project.findings()] == [("LU002", 2, 2)]
