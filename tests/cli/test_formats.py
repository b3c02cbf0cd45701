import json
import os
from pathlib import Path

import click
import jsonschema
import pytest
from cli_samples import TOTAL, notebook, write_both_faults

from lint_usage import Confidence, Edit, Finding, Fix, Report, Span, Step
from lint_usage.report import full
from lint_usage.source.file import SourceFile


def output(project, output_format, *args):
    return project.run("-q", "--output-format", output_format, *args).stdout


def test_the_layout_of_a_full_finding(project):
    agent, prompts = (str(project.root / name) for name in ("agent.py", "prompts.py"))
    sources = {
        prompts: SourceFile(prompts, ("now = clock()\n" + "\n" * 8 + "\t名 = (now +\n\t\trest)\n").encode()),
        agent: SourceFile(agent, b"send(\n    prompt)\n"),
    }
    span = Span(prompts, 0, 10, 7, 11, 7)
    steps = Step(Span(prompts, 0, 1, 7, 1, 14), "made here"), Step(Span(agent, 0, 1, 1, 2, 12), "sent here")
    fix = Fix("move it", (Edit(span, ""),), safe=False)
    finding = Finding("LU301", "", Confidence.MEDIUM, "a clock", "move it", span, steps, "it costs", fix=fix)
    assert click.unstyle(full.render(Report([finding], sources=sources))).split("\n") == [
        "LU301 a clock [medium confidence]",
        "  --> prompts.py:10:7",
        "   |",
        " 1 | now = clock()",
        "   |       ------- made here",
        "10 |     名 = (now +",
        "   |           ^^^^^",
        "11 |         rest)",
        "   |         ^^^^",
        "  ::: agent.py:1:1",
        "   |",
        " 1 | send(",
        "   | ----- sent here",
        "   = it costs",
        "help: move it (unsafe fix)",
        "",
        "",
    ]


def test_a_long_line_is_cut_around_the_finding(project):
    project.write("meter.py", TOTAL.replace("return ", f"return '{'x' * 5000}', "))
    lines = output(project, "full").splitlines()
    assert max(map(len, lines)) < 200
    code = next(line for line in lines if "usage.input_tokens +" in line)
    assert next(line for line in lines if "^" in line).index("^") == code.index("usage")


def test_source_text_cannot_drive_the_terminal(project):
    project.write("meter\x1b[2J.py", TOTAL.rstrip() + "  # \x1b]0;title\x07 \u202e\n")
    shown = output(project, "full", "--color", "always")
    assert r"meter\x1b[2J.py" in shown
    assert r"# \x1b]0;title\x07 \u202e" in shown


def test_json(project):
    project.write("billing/meter.py", TOTAL)
    [found] = project.findings()
    expected = {
        "code": "LU101",
        "name": "total-omits-cache",
        "confidence": "high",
        "filename": "billing/meter.py",
        "cell": None,
        "location": {"row": 5, "column": 12},
        "end_location": {"row": 5, "column": 52},
    }
    assert {key: found[key] for key in expected} == expected
    assert found.keys() == {*expected, "message", "note", "help", "related", "fix", "fingerprint"}
    assert found["related"][0].keys() == {"message", "filename", "cell", "location", "end_location"}


def test_github(project, monkeypatch):
    project.write(".git/HEAD", "")
    project.write("src/a,b:100%.py", TOTAL)
    project.write("src/wrapped.py", TOTAL.replace(" + ", " + \\\n"))
    monkeypatch.chdir("src")
    first, second = output(project, "github").splitlines()
    assert first.startswith(
        "::error title=lint-usage (LU101),file=src/a%2Cb%3A100%25.py,line=5,col=12,endLine=5,endColumn=52"
        "::a,b:100%25.py:5:12: LU101 total leaves out"
    )
    assert "%0Ahelp: add" in first
    assert ",file=src/wrapped.py,line=5,endLine=6::" in second


def test_gitlab_numbers_equal_findings(project):
    project.write("meter.py", TOTAL * 2)
    first, second = json.loads(output(project, "gitlab"))
    assert first["fingerprint"] != second["fingerprint"]
    assert (first["check_name"], first["severity"]) == ("LU101", "major")
    assert first["description"].startswith("LU101: total leaves out")
    assert first["location"] == {"path": "meter.py", "lines": {"begin": 5, "end": 5}}


def test_code_hosts_get_line_1_of_a_notebook_and_the_cell_in_words(project):
    project.write("demo.ipynb", notebook(TOTAL))
    assert "line=1,endLine=1::demo.ipynb:cell 2:5:12:" in output(project, "github")
    assert "cell 2, line 5" in json.loads(output(project, "gitlab"))[0]["description"]
    [result] = json.loads(output(project, "sarif"))["runs"][0]["results"]
    assert result["message"]["text"].startswith("cell 2, line 5: ")
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 1
    assert "fixes" not in result


def test_sarif(project):
    write_both_faults(project)
    (project.root / "meter.py").rename("my meter.py")
    [run] = json.loads(output(project, "sarif"))["runs"]
    total, clock = run["results"]
    assert total["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20meter.py"},
        "region": {"startLine": 5, "startColumn": 12, "endLine": 5, "endColumn": 52},
    }
    rule = run["tool"]["driver"]["rules"][clock["ruleIndex"]]
    assert rule["id"] == "LU301"
    assert rule["fullDescription"]["text"]
    assert "## Example" in rule["help"]["markdown"]
    flow = clock["codeFlows"][0]["threadFlows"][0]["locations"]
    assert {step["location"]["physicalLocation"]["artifactLocation"]["uri"] for step in flow} == {
        "agent.py",
        "prompts.py",
    }
    assert all(f"]({place['id']})" in clock["message"]["text"] for place in clock["relatedLocations"])
    assert "cache_read_input_tokens" in json.dumps(total["fixes"][0]["artifactChanges"][0]["replacements"])


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA does not name the SARIF 2.1.0 schema")
def test_sarif_is_valid(project):
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text(encoding="utf-8"))
    jsonschema.validate(json.loads(output(project, "sarif")), schema)
    write_both_faults(project)
    project.write("demo é.ipynb", notebook(TOTAL))
    project.write("broken.py", TOTAL.replace("Usage):", "Usage:"))
    project.write("stale.py", "# lint-usage: ignore[LU101]\n")
    document = json.loads(output(project, "sarif"))
    assert len(document["runs"][0]["results"]) == 5
    jsonschema.validate(document, schema)
