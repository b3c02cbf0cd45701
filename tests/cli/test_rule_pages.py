import re

import pytest
from cli_samples import REPOSITORY, codes

from lint_usage.rules import RULES


def test_the_list(project):
    assert [line.split()[0] for line in project.run("rule").stdout.splitlines()] == list(RULES)


def test_a_page_by_code_or_name(project):
    [page] = {project.run("rule", name).stdout for name in ("LU101", "lu101", "total-omits-cache")}
    assert page.startswith("# LU101 total-omits-cache\n")


def test_an_unknown_rule(project):
    result = project.run("rule", "clock-in-prompt")
    assert result.exit_code == 2
    assert "did you mean `clock-in-prefix`?" in result.stderr


@pytest.mark.parametrize("code", RULES)
def test_the_bad_example_fires_and_the_good_one_is_silent(project, code):
    page = project.run("rule", code).stdout
    assert re.findall(r"(?m)^## (.*)", page) == ["What it finds", "Why it matters", "Example", "Fix safety"]
    bad, good = re.findall(r"(?s)```python\n(.*?)```", page)
    project.write("app.py", bad)
    assert code in codes(
        project, "--extend-select", code, "--min-confidence", "medium" if RULES[code].on_by_default else "low"
    )
    project.write("app.py", good)
    assert codes(project, "--extend-select", code) == []


def test_the_reference_is_up_to_date(project):
    written = (REPOSITORY / "docs/rules.md").read_text(encoding="utf-8")
    assert written == project.run("rule", "--all").stdout, "run `lint-usage rule --all > docs/rules.md`"
