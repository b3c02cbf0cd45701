"""Time lint-usage beside its peers: whole releases, the hook, --fix, audit, growth and peak memory."""

import os
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import click

from benchmarks import workloads
from benchmarks.releases import release_option, unpacked
from benchmarks.tables import print_table
from benchmarks.tools import OURS, PEERS, Run, Tool, peer_option

HOOK = "--force-exclude"
#: Each writes a project into a folder, at some multiple of its smallest size.
GROWTH: dict[str, Callable[[Path, int], Path]] = {
    "100 files, then 1,000": lambda folder, times: workloads.generate(folder, 100 * times, 2),
    "200 functions, then 2,000": lambda folder, times: workloads.generate(folder, 1, 200 * times),
    "1,000 rows in one statement, then 10,000": lambda folder, times: workloads.generate_table(folder, 1000 * times),
}

Rivals = dict[str, Callable[[], Run]]


class Measured(NamedTuple):
    seconds: float
    megabytes: float


class Bench(NamedTuple):
    releases: dict[str, Path]
    peers: list[Tool]
    repeats: int
    peer_repeats: int

    def race(self, rivals: Rivals, slow: Iterable[str] = ()) -> dict[str, Measured]:
        """The median time and the highest peak of each. They take turns, so that a busy spell slows all alike."""
        rounds = dict.fromkeys(rivals, self.repeats) | dict.fromkeys(slow, self.peer_repeats)
        runs: dict[str, list[Run]] = {name: [] for name in rivals}
        for turn in range(max(rounds.values())):
            for name, start in rivals.items():
                if turn < rounds[name]:
                    runs[name].append(start())
        return {
            name: Measured(median(run.seconds for run in done), max(run.megabytes for run in done))
            for name, done in runs.items()
        }

    @property
    def pcdlint(self) -> list[Tool]:
        """The peer that the hook is measured against, if it was chosen."""
        return [peer for peer in self.peers if peer is PEERS["pcdlint"]]


def print_times(title: str, results: dict[str, dict[str, Measured]]) -> None:
    """Each column's seconds, and how many times the first column's that is."""
    if not results:
        return
    first, *others = next(iter(results.values()))
    ratios = {name: {row: one[name].seconds / one[first].seconds for row, one in results.items()} for name in others}
    rows = [
        [row, f"{one[first].seconds:.3f}", *(f"{one[name].seconds:.3f} ({ratios[name][row]:.2f}x)" for name in others)]
        for row, one in results.items()
    ]
    means = ["Geometric mean", "", *(f"{geometric_mean(ratios[name].values()):.2f}x" for name in others)]
    print_table(f"{title}: seconds, and as a multiple of the first column", ["", first, *others], [*rows, means])


def whole_releases(bench: Bench) -> None:
    tools = (OURS, *bench.peers)
    slow = [peer.name for peer in bench.peers if peer is not PEERS["cachecheck"]]
    results = {
        pin: bench.race({tool.name: partial(tool.check, folder, ".") for tool in tools}, slow)
        for pin, folder in bench.releases.items()
    }
    print_times("A whole release", results)
    print_table(
        "Peak memory of the largest process, in MB",
        ["", *(tool.name for tool in tools)],
        [[pin, *(f"{one.megabytes:.0f}" for one in row.values())] for pin, row in results.items()],
    )


def hook_on_an_adapter(bench: Bench) -> None:
    results = {}
    for pin, folder in bench.releases.items():
        name = workloads.adapter_file(folder)
        rivals: Rivals = {peer.name: partial(peer.check, folder, name) for peer in bench.pcdlint}
        results[f"{pin} {name}"] = bench.race(rivals | {OURS.name: partial(OURS.check, folder, HOOK, name)})
    print_times("The hook on one adapter file", results)


def hook_on_unrelated_code(bench: Bench) -> None:
    results, imports_libcst = {}, []
    for pin, folder in bench.releases.items():
        name = workloads.unrelated_file(folder)
        if name is None:
            click.echo(f"\n{pin} has no file without a word to do with language models.")
            continue
        rivals: Rivals = {f"{peer.name} --version": partial(peer.run, folder, "--version") for peer in bench.pcdlint}
        results[f"{pin} {name}"] = bench.race(rivals | {OURS.name: partial(OURS.check, folder, HOOK, name)})
        if "libcst" in OURS.run(folder, "check", HOOK, name, PYTHONPROFILEIMPORTTIME="1").stderr:
            imports_libcst.append(pin)
    print_times("The hook on a file that has nothing to do with language models", results)
    if results:
        click.echo(f"\nlibcst was imported for: {', '.join(imports_libcst) or 'none of them'}")


def fix_a_copy(release: Path) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        return OURS.check(Path(shutil.copytree(release, Path(scratch, "copy"))), "--fix", ".")


def fix_and_audit(bench: Bench) -> None:
    results = {
        pin: bench.race(
            {
                "check": partial(OURS.check, folder, "."),
                "check --fix": partial(fix_a_copy, folder),
                "audit": partial(OURS.run, folder, "audit", "."),
            }
        )
        for pin, folder in bench.releases.items()
    }
    print_times("Fixing and auditing", results)


def growth(bench: Bench) -> None:
    results = {}
    for label, generate in GROWTH.items():
        with tempfile.TemporaryDirectory() as scratch:
            rivals: Rivals = {
                name: partial(OURS.check, generate(Path(scratch, name), times), ".")
                for name, times in (("small", 1), ("ten times", 10))
            }
            results[label] = bench.race(rivals)
    print_times("Generated projects", results)


JOBS = {
    "check": whole_releases,
    "hook": hook_on_an_adapter,
    "unrelated": hook_on_unrelated_code,
    "fix-audit": fix_and_audit,
    "growth": growth,
}


@click.command(help=__doc__)
@click.option("--job", "jobs", type=click.Choice(JOBS), multiple=True, default=tuple(JOBS), help="Repeatable.")
@release_option
@peer_option
@click.option("--repeats", type=click.IntRange(min=1), default=5, show_default=True, help="Runs for each median.")
@click.option(
    "--peer-repeats",
    type=click.IntRange(min=1),
    help="The same for cachedrift, pcdlint and spendlint on a whole release, which can take minutes.",
)
def main(
    jobs: tuple[str, ...], pins: tuple[str, ...], peers: list[Tool], repeats: int, peer_repeats: int | None
) -> None:
    bench = Bench({pin: unpacked(pin) for pin in pins}, peers, repeats, peer_repeats or repeats)
    click.echo(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    click.echo(f"Medians of {bench.repeats} runs ({bench.peer_repeats} for the slower peers on a whole release)")
    for job in jobs:
        JOBS[job](bench)


if __name__ == "__main__":
    main()
