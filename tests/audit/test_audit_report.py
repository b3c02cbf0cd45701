"""The verdict, the order of the findings, the inventory and the formats."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from auditing import CLOCK, SHORT_TOTAL, audit, claude, log, rendered

EXAMPLE = Path(__file__).parents[2] / "examples" / "helpdesk"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")

RIGHT_TOTAL = """
    import openai

    def ask(**request):
        usage = openai.OpenAI().responses.create(**request).usage
        return usage.total_tokens if usage else 0
"""
UNKNOWN_PROVIDER = """
    import anthropic, openai

    def total(spent):
        return spent.input_tokens + spent.output_tokens
"""
WRONG_FIELD = """
    import anthropic

    def ask(**request):
        return anthropic.Anthropic().messages.create(**request).usage.prompt_tokens
"""
MARKUP = "</pre><b id=planted>``` \x1b[2J"


def test_the_shipped_example(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    report = audit(project, "--usage-log", "made-up-usage.jsonl")
    found = {one["code"]: one["consequence"] for one in report["findings"]}
    assert found.items() >= {"LU101": "undercount", "LU201": "undercount", "LU301": "lost-cache"}.items()
    assert [one["caching"] for one in report["inventory"]["requests"]] == ["breakpoint", "breakpoint"]
    assert len(report["inventory"]["stream_handlers"]) == 1
    assert [symptom["name"] for symptom in report["traffic"]["symptoms"]] == ["reads-fell-to-zero"]


def test_nothing_found_differs_from_nothing_understood(project):
    project.write("app.py", "print(1)\n")
    assert audit(project)["verdict"].startswith("Nothing understood")
    project.write("app.py", RIGHT_TOTAL)
    assert audit(project)["verdict"] == "Nothing found in the code."
    project.write("broken.py", "def total(usage:\n    return usage.input_tokens +\n")
    report = audit(project)
    assert "not all of it" in report["verdict"]
    assert ([one["filename"] for one in report["inventory"]["skipped"]], report["findings"]) == (["broken.py"], [])


def test_low_confidence_is_shown_whatever_the_config_hides(project):
    project.write("lint-usage.toml", 'min-confidence = "high"\n')
    project.write("app.py", UNKNOWN_PROVIDER)
    report = audit(project)
    assert [one["confidence"] for one in report["findings"]] == ["low"]
    assert (len(report["inventory"]["reads_not_understood"]), report["inventory"]["reads_understood"]) == (2, [])
    assert report["verdict"].startswith("Nothing certain")
    assert audit(project, "--min-confidence", "medium")["verdict"].startswith("Nothing at this confidence")


def test_a_read_that_one_caller_explains_is_understood_once(project):
    project.write("meter.py", UNKNOWN_PROVIDER)
    project.write(
        "app.py",
        """
        import anthropic
        from meter import total

        def ask(**request):
            return total(anthropic.Anthropic().messages.create(**request).usage)
        """,
    )
    seen = audit(project)["inventory"]
    assert ([one["provider"] for one in seen["reads_understood"]], seen["reads_not_understood"]) == (
        ["Anthropic"] * 2,
        [],
    )


def test_a_prefix_too_short_to_cache_is_audited(project):
    project.write("app.py", CLOCK.replace('f"It is {time.time()}."', '"Be brief."'))
    assert [one["code"] for one in audit(project)["findings"]] == ["LU307"]


def test_what_is_wrong_today_comes_before_what_waits_for_caching(project):
    project.write("a.py", SHORT_TOTAL)
    project.write("b.py", WRONG_FIELD)
    found = [(one["code"], one["consequence"], one["latent"]) for one in audit(project)["findings"]]
    assert found == [("LU106", "crash", False), ("LU101", "undercount", True)]
    marks = ["1 problem today", "Wrong today", "Crashes (1)", "Wrong once caching", "Undercounts (1)", "looked at"]
    text = rendered(project)
    assert sorted(marks, key=text.index) == marks


def test_a_long_report_starts_with_what_to_do(project):
    for number in range(6):
        project.write(f"app{number}.py", SHORT_TOTAL)
    first_screen = "\n".join(rendered(project).split("\n")[:24])
    assert "app0.py:6 LU101" in first_screen
    assert "Fix: add cache_read_input_tokens" in first_screen


def test_a_notebook_is_quoted_by_cell(project):
    cells = [{"cell_type": "code", "source": source} for source in ("1", SHORT_TOTAL.replace("\n    ", "\n"))]
    project.write("a.ipynb", json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}).encode())
    text = rendered(project)
    assert "a.ipynb:cell 2:6" in text
    assert "return usage.input_tokens + usage.output_tokens" in text


def test_the_report_goes_to_a_file_but_never_over_a_log(project):
    flag = log(project, claude(1), "oops")
    result = project.run("audit", flag, "--output-format=markdown", "-o", "report.md")
    assert (result.stdout, result.stderr) == ("", "warning: usage.jsonl:2: not valid JSON\n")
    assert (project.root / "report.md").read_text().startswith("# Token usage audit")
    assert project.run("audit", flag, "-o", "./usage.jsonl").exit_code == 2
    assert (project.root / "usage.jsonl").read_text().endswith("oops\n")


@pytest.mark.parametrize("args", [["--usage-log", "missing.jsonl"], ["--rates", "input=1"], ["missing.py"]])
def test_mistakes_exit_2(project, args):
    assert project.run("audit", *args).exit_code == 2


@pytest.fixture
def log_with_markup(project):
    project.write("app.py", f"{SHORT_TOTAL.rstrip()}  # {MARKUP}\n")
    return log(project, claude(10, 20, 30, 40, model="<b id=planted>|*x*"))


def test_users_text_stays_text_in_a_terminal_and_in_markdown(project, log_with_markup):
    assert "``` \\x1b[2J" in rendered(project, log_with_markup)
    markdown = rendered(project, log_with_markup, "--output-format=markdown")
    assert "\n`````python\n" in markdown
    assert r"| \<b id=planted\>\|\*x\* | 1 | 10 | 20 | 30 | 40 |" in markdown


def test_the_page_is_self_contained(project, log_with_markup):
    page = rendered(project, log_with_markup, "--output-format=html")
    assert "&lt;/pre&gt;&lt;b id=planted&gt;" in page
    assert not re.search(r"<script|<link|<img|src=|href=|url\(|@import|<b id", page)


PROBE = """<iframe src="report.html" width="420" onload="
    const page = this.contentDocument, width = element => element.getBoundingClientRect().width;
    const bar = page.querySelector('.bar');
    document.body.textContent = JSON.stringify({
        planted: page.querySelectorAll('#planted').length,
        faulty: page.querySelector('.faulty').textContent,
        shares: [...bar.children].map(part => Math.round(100 * width(part) / width(bar))),
        overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    }).replace(/[<>]/g, '^')"></iframe>"""


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
def test_the_page_in_a_browser(project, log_with_markup):
    rendered(project, log_with_markup, "--output-format=html", "-o", "report.html")
    offline = ("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND")
    flags = ("--headless", "--no-sandbox", "--allow-file-access-from-files", f"--user-data-dir={project.root}/profile")
    command = [CHROMIUM, *flags, *offline, "--dump-dom", project.write("probe.html", PROBE).as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout
    seen = json.loads(re.search(r"<body>(.*)</body>", dom)[1])
    assert "usage.output_tokens  # ^/pre^^b id=planted^" in seen.pop("faulty")
    assert seen == {"planted": 0, "shares": [10, 20, 30, 40], "overflows": False}


def test_a_baseline_hides_nothing_from_the_audit_but_a_suppression_does(project):
    project.write("old.py", SHORT_TOTAL)
    project.write("meant.py", f"{SHORT_TOTAL.rstrip()}  # lint-usage: ignore[LU101] on purpose\n")
    assert project.run("baseline").exit_code == 0
    assert project.findings() == []
    assert [one["filename"] for one in audit(project)["findings"]] == ["old.py"]


def test_the_suffix_of_the_output_file_chooses_the_format(project):
    project.write("app.py", "x = 1\n")
    project.run("audit", "-o", "report.html")
    assert "<html" in (project.root / "report.html").read_text(encoding="utf-8")
    project.run("audit", "-o", "report.html", "--output-format", "text")
    assert (project.root / "report.html").read_text(encoding="utf-8").startswith("Token usage audit")
