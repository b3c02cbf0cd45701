"""Seeded random changes must not crash the readers, or make them differ from a parse of the whole file."""

import ast
from random import Random

import pytest
from mutations import damaged, relaid
from oracle import assert_outline_is_right
from samples import AGENT, notebook

from lint_usage.check import check
from lint_usage.settings import Settings
from lint_usage.source.file import SourceFile

SEEDS = range(4)
MAGICS = ["%pip install a \\\n b", "!echo '''", "x = !ls (", "Agent?", "%%time", ""]


def findings(project, name, data, shortcuts=True):
    path = project.write(name, data)
    found = check([path], Settings(shortcuts=shortcuts)).findings
    return [(finding.code, finding.span, finding.confidence, finding.fingerprint) for finding in found]


def identities(found):
    return sorted((code, confidence, fingerprint) for code, _, confidence, fingerprint in found)


def flagged(found, data):
    file = SourceFile("app.ipynb", data)
    return [file.line(span.cell, span.row)[span.column - 1 : span.end_column - 1] for _, span, *_ in found]


def cells_of(source, random):
    lines = source.split("\n")
    rows = [node.lineno - 1 for node in ast.parse(source).body]
    edges = [0, *sorted(random.sample(rows[1:], 5)), len(lines)]
    return [f"{random.choice(MAGICS)}\n" + "\n".join(lines[edges[at] : edges[at + 1]]) for at in range(6)]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_outline_agrees_with_pythons_parser(seed):
    random = Random(seed)
    for _ in range(50):
        assert_outline_is_right(relaid(AGENT, random, random.choice([3, 20, 100])))


@pytest.mark.parametrize("seed", SEEDS)
def test_layout_changes_no_finding(project, seed):
    random = Random(seed)
    clean = identities(findings(project, "app.py", AGENT.encode()))
    assert [code for code, *_ in clean] == ["LU101", "LU101", "LU301"]
    for _ in range(5):
        source = relaid(AGENT, random, 12)
        found = findings(project, "app.py", source.encode())
        assert found == findings(project, "app.py", source.encode(), shortcuts=False), source
        assert identities(found) == clean, source


@pytest.mark.parametrize("seed", SEEDS)
def test_cutting_a_module_into_cells_changes_no_finding(project, seed):
    random = Random(seed)
    clean = findings(project, "app.ipynb", notebook(AGENT))
    assert len(clean) == 3
    for _ in range(5):
        data = notebook(*cells_of(AGENT, random))
        found = findings(project, "app.ipynb", data)
        assert found == findings(project, "app.ipynb", data, shortcuts=False), data
        assert identities(found) == identities(clean), data
        assert flagged(found, data) == flagged(clean, notebook(AGENT)), data


@pytest.mark.parametrize("seed", SEEDS)
def test_damage_makes_no_difference_unless_the_file_no_longer_parses(project, seed):
    random = Random(seed)
    for _ in range(8):
        cells = cells_of(AGENT, random)
        for name, data in (
            ("app.py", damaged(AGENT, random).encode()),
            ("app.ipynb", notebook(*(damaged(one, random) if random.random() < 0.3 else one for one in cells))),
            ("app.ipynb", damaged(notebook(*cells).decode(), random).encode()),
        ):
            found, whole = findings(project, name, data), findings(project, name, data, shortcuts=False)
            assert found == whole or any(code == "LU001" for code, *_ in whole), data
            (project.root / name).unlink()
