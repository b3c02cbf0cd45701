import pytest
from samples import cell, notebook

from lint_usage.source.file import SourceFile

SETUP = "import anthropic\nclient = anthropic.Anthropic()"
CALL = 'usage = client.messages.create(model="m", cache_control={"type": "ephemeral"}).usage'
SUM = "total = usage.input_tokens + usage.output_tokens"


def check(project, *cells, **metadata):
    project.write("study.ipynb", notebook(*cells, **metadata))
    return [(item["code"], item["cell"], *item["location"].values()) for item in project.findings()]


def test_cells_are_one_module_and_markdown_counts_in_the_address(project):
    found = check(project, cell("# Title", "markdown"), SETUP, cell(CALL), "", f"\n# Add up.\n{SUM}\n")
    assert found == [("LU101", 5, 3, 9)]
    assert "study.ipynb:cell 5:3:9" in project.run("check", "--output-format", "concise").stdout


@pytest.mark.parametrize(
    "magic",
    [
        "%pip install anthropic  # it's (new",
        "!pip install \\\n    anthropic \\\n    rich",
        "%%time",
        "%%capture output",
        "files = !ls '''",
        "first, second = %env HOME",
        "client?",
        "client.messages.create??",
        "??client",
        "for name in names:\n    !echo {name}",
        "left = (7\n% 3\n!= 1)",
        "left = 7 \\\n% 3",
        'note = """\n%%bash\n!"""',
        "await client.close()",
        "ls = [1]",
        "time - 1",
    ],
)
def test_magics_and_their_lookalikes_move_nothing(project, magic):
    assert check(project, SETUP, f"{magic}\n{CALL}\n{SUM}") == [("LU101", 2, magic.count("\n") + 3, 9)]


@pytest.mark.parametrize(
    "other",
    [
        f"%%bash\necho '''\n{SUM}",
        f"#@title Save\n%%writefile app.py\n{SUM}",
        "pip install anthropic",
        "cd ..\nmake all",
        cell("const usage = {", metadata={"vscode": {"languageId": "javascript"}}),
        cell(SUM, "raw"),
        cell("print(1)", outputs=[{"output_type": "stream", "name": "stdout", "text": [SUM]}]),
    ],
)
def test_only_python_cells_are_read(project, other):
    assert check(project, SETUP, CALL, other, SUM) == [("LU101", 4, 1, 9)]


def test_columns_are_those_of_the_cell(project):
    assert check(project, SETUP, f"%time {CALL}", f"%time {SUM}") == [("LU101", 3, 1, 15)]
    assert check(project, SETUP, f"  {CALL}\r\n  {SUM}") == [("LU101", 2, 2, 11)]


@pytest.mark.parametrize("broken", ["print('a'", "def half(:", 'text = """open', "for name in names:", "@cache"])
def test_a_broken_cell_is_named_and_the_others_are_checked(project, broken):
    found = check(project, SETUP, f"x = 1\n{broken}", CALL, SUM, 'text = """closed"""')
    assert [place[:2] for place in found] == [("LU001", 2), ("LU101", 4)]


def test_another_kernel_is_not_python(project):
    assert check(project, "total <- usage$input_tokens + usage.output_tokens", language_info={"name": "R"}) == []


@pytest.mark.parametrize("form", ['{"cells": [{"source": "%s', '["%s"]', '{"worksheets": [{"input": "%s"}]}'])
def test_a_damaged_notebook_is_reported_only_if_it_is_needed(project, form):
    project.write("needed.ipynb", form % SUM)
    project.write("other.ipynb", form % "print(1)")
    assert [(item["code"], item["filename"]) for item in project.findings()] == [("LU001", "needed.ipynb")]


def test_a_notebook_imports_the_modules_beside_it(project):
    project.write("meter.py", "def spent(usage):\n    return usage.input_tokens + usage.output_tokens\n")
    assert check(project, SETUP, "from meter import spent", CALL, "print(spent(usage))") == [("LU101", None, 2, 12)]


def test_lines_and_rows_by_cell():
    data = notebook("a = 1\n", cell("prose", "markdown"), "%pip install b\nc = '\ud83d'")
    file = SourceFile("study.ipynb", data)
    assert (file.original, file.data) == (data, b"a = 1\n\npass\nc = '?'\n")
    assert (file.line(3, 1), file.line(3, 3), file.text_row(3, 2)) == ("%pip install b", "", 4)


def test_an_extension_in_capitals_is_a_notebook_too(project):
    project.write("STUDY.IPYNB", notebook(SETUP, CALL, SUM))
    assert [item["cell"] for item in project.findings("STUDY.IPYNB")] == [3]
