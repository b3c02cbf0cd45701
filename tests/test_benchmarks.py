"""The benchmark commands, on a small project that stands in for a cached release."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from benchmarks import accuracy, workloads
from benchmarks.tools import Finding, Span

pytestmark = pytest.mark.skipif(not hasattr(os, "wait4"), reason="the benchmarks need a POSIX system")


@pytest.fixture
def benchmark(tmp_path):
    (tmp_path / "lint-usage-corpus").mkdir()
    release = workloads.generate(tmp_path / "lint-usage-corpus/sample-1", files=2, functions=1)
    (release / "plain.py").write_text("def add(a, b):\n    return a + b\n")
    path = os.pathsep.join((sysconfig.get_path("scripts"), os.environ["PATH"]))
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path), "PATH": path}

    def run(name, *arguments):
        command = [sys.executable, "-m", f"benchmarks.{name}", "--release", "sample==1", *arguments]
        done = subprocess.run(command, cwd=Path(__file__).parents[1], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_speed_picks_its_files_by_rule(benchmark):
    output = benchmark("speed", "--peer=none", "--repeats=1", "--job=hook", "--job=unrelated")
    assert "sample==1 module_0.py" in output
    assert "sample==1 plain.py" in output
    assert "libcst was imported for: none of them" in output


def test_same_results_compares_findings(benchmark):
    assert benchmark("same_results").count("4 findings, the same as the 4 of --jobs=1") == 2


def test_a_bug_needs_an_accepted_code_from_us_and_only_the_family_from_a_peer():
    place, elsewhere = Span(Path("a.py"), 10, 20), Span(Path("b.py"), 12, 12)
    bug = accuracy.Site("sample==1", place, "accounting", "bug", "", ("LU101",))
    assert bug.is_flagged_by(Finding("accounting", elsewhere, "LU101", (place,)))
    assert not bug.is_flagged_by(Finding("accounting", place, "LU107"))
    assert bug.is_flagged_by(Finding("accounting", Span(place.path, 1, 1000)))
    assert not bug.is_flagged_by(Finding("prefix", place))
    assert not bug._replace(verdict="correct").is_flagged_by(Finding("accounting", elsewhere, "LU101", (place,)))


def test_every_labelled_site_is_distinct_and_every_bug_names_its_rules():
    sites = accuracy.read_sites()
    assert len(set(sites)) == len(sites)
    assert all(bool(site.codes) == (site.verdict == "bug") for site in sites)
