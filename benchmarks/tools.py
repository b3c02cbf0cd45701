"""How each linter is run, and how its findings are read."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

FAMILIES = {"LU1": "accounting", "LU2": "streaming", "LU3": "prefix"}
_SPENDLINT_FAMILIES = {"token_accounting_bug": "accounting", "missing_cache": "prefix"}


class Span(NamedTuple):
    path: Path
    first: int
    last: int

    def holds(self, other: Span) -> bool:
        return self.path == other.path and self.first <= other.first <= self.last


class Finding(NamedTuple):
    family: str | None
    span: Span
    #: Only ours have a code that the labels know, and a trace.
    code: str | None = None
    related: tuple[Span, ...] = ()


class Run(NamedTuple):
    seconds: float
    #: The peak of the largest process, workers included.
    megabytes: float
    stdout: str
    stderr: str


class Tool(NamedTuple):
    name: str
    subcommand: tuple[str, ...]
    as_json: tuple[str, ...]
    read: Callable[[str], Iterator[Finding]]
    #: The exit codes of a run that finished.
    exits: tuple[int, ...] = (0, 1)

    def check(self, folder: Path, *arguments: str) -> Run:
        return self.run(folder, *self.subcommand, *arguments)

    def findings(self, folder: Path, *paths: str) -> list[Finding]:
        return list(self.read(self.check(folder, *self.as_json, *paths).stdout))

    def run(self, folder: Path, *arguments: str, **variables: str) -> Run:
        """A run that fails is an error, never a fast or an empty result."""
        program = shutil.which(self.name)
        if not program:
            raise click.ClickException(f"{self.name} is not on PATH: pip install . -r benchmarks/requirements.txt")
        # Without DO_NOT_TRACK, spendlint sends telemetry.
        environment = {**os.environ, "DO_NOT_TRACK": "1", **variables}
        with (
            tempfile.TemporaryFile("w+", encoding="utf-8") as out,
            tempfile.TemporaryFile("w+", encoding="utf-8") as err,
        ):
            started = time.perf_counter()
            process = subprocess.Popen([program, *arguments], cwd=folder, env=environment, stdout=out, stderr=err)
            _, status, resources = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            err.seek(0)
            peak_bytes = resources.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            run = Run(seconds, peak_bytes / 1e6, out.read(), err.read())
        if process.returncode not in self.exits or "Traceback (most recent call last)" in run.stderr:
            command = " ".join((self.name, *arguments))
            raise click.ClickException(f"{command} exited with {process.returncode} in {folder}:\n{run.stderr}")
        return run


def _read_ours(output: str) -> Iterator[Finding]:
    for item in json.loads(output):
        own, *related = (
            Span(Path(step["filename"]), step["location"]["row"], step["end_location"]["row"])
            for step in (item, *item["related"])
        )
        yield Finding(FAMILIES.get(item["code"][:3]), own, item["code"], tuple(related))


def _read_cachecheck(output: str) -> Iterator[Finding]:
    # It judges a file as a whole, so its finding stands for every line.
    for item in json.loads(output)["findings"]:
        yield Finding("accounting", Span(Path(item["path"]), 1, sys.maxsize))


def _read_cachedrift(output: str) -> Iterator[Finding]:
    for item in json.loads(output)["findings"]:
        yield Finding("prefix", Span(Path(item["file"]), item["line"], item["line"]))


def _read_pcdlint(output: str) -> Iterator[Finding]:
    for item in json.loads(output):
        yield Finding("prefix", Span(Path(item["file_path"]), item["lineno"], item["end_lineno"] or item["lineno"]))


def _read_spendlint(output: str) -> Iterator[Finding]:
    for item in map(json.loads, output.splitlines()):
        yield Finding(
            _SPENDLINT_FAMILIES.get(item["category"]), Span(Path(item["path"]), item["line"], item["end_line"])
        )


OURS = Tool("lint-usage", ("check",), ("--output-format", "json"), _read_ours)
PEERS = {
    tool.name: tool
    for tool in (
        Tool("cachecheck", (), ("--json",), _read_cachecheck),
        Tool("cachedrift", (), ("--format", "json"), _read_cachedrift, exits=(0, 1, 2)),
        # It exits with 2 when one file does not parse, having checked the rest.
        Tool("pcdlint", ("check",), ("--format", "json"), _read_pcdlint, exits=(0, 1, 2)),
        Tool("spendlint", ("scan",), ("--format", "jsonl"), _read_spendlint),
    )
}

peer_option = click.option(
    "--peer",
    "peers",
    type=click.Choice([*PEERS, "none"]),
    multiple=True,
    default=tuple(PEERS),
    callback=lambda _context, _option, names: [PEERS[name] for name in names if name in PEERS],
    help="Repeatable. All of them by default.",
)
