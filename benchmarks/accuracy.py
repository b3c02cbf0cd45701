"""Score lint-usage and its peers on the model-labelled places in sites.jsonl."""

import json
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.releases import unpacked
from benchmarks.tables import print_table
from benchmarks.tools import OURS, Finding, Span, Tool, peer_option

SITES = Path(__file__).with_name("sites.jsonl")


class Site(NamedTuple):
    pin: str
    span: Span
    family: str
    #: `bug`, `fixed` (the same place after its maintainers' fix) or `correct` (right code that looks wrong).
    verdict: str
    why: str
    #: The codes that may name a bug, and whether the rules as written reach it at default confidence.
    codes: tuple[str, ...] = ()
    expected: bool = False

    def is_flagged_by(self, finding: Finding) -> bool:
        """Ours must name a bug by an accepted code. For a peer, any finding of the right family counts."""
        overlaps = self.span.holds(finding.span) or finding.span.holds(self.span)
        if finding.code is None:
            return finding.family == self.family and overlaps
        if self.verdict == "bug":
            return finding.code in self.codes and (overlaps or any(map(self.span.holds, finding.related)))
        return finding.family == self.family and self.span.holds(finding.span)

    def __str__(self) -> str:
        return f"{self.pin} {self.span.path}:{self.span.first}-{self.span.last}: {self.why}"


def read_sites() -> list[Site]:
    return [
        Site(
            f"{item['package']}=={item['version']}",
            Span(Path(item["path"]), *item["lines"]),
            item["family"],
            item["verdict"],
            item["why"],
            tuple(item.get("rules", ())),
            item.get("expected", False),
        )
        for item in map(json.loads, SITES.read_text(encoding="utf-8").splitlines())
    ]


def findings_in(tool: Tool, release: Path, paths: list[str]) -> list[Finding]:
    if tool is OURS:
        return tool.findings(release, *paths)
    # The peers judge file by file, and some take only one path. This folder holds just the labelled files.
    with tempfile.TemporaryDirectory() as scratch:
        for path in paths:
            Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(release / path, Path(scratch, path))
        return tool.findings(Path(scratch), ".")


def flagged_by(tool: Tool, sites: list[Site]) -> set[Site]:
    by_release = defaultdict(list)
    for site in sites:
        by_release[site.pin].append(site)
    flagged: set[Site] = set()
    with click.progressbar(by_release.items(), label=tool.name, file=sys.stderr) as releases:
        for pin, labelled in releases:
            found = findings_in(tool, unpacked(pin), sorted({str(site.span.path) for site in labelled}))
            flagged.update(site for site in labelled if any(map(site.is_flagged_by, found)))
    return flagged


@click.command(help=__doc__)
@click.option("--only", default="", metavar="REGEX", help='Keep the sites whose "NAME==VERSION FAMILY" matches.')
@peer_option
def main(only: str, peers: list[Tool]) -> None:
    sites = [site for site in read_sites() if re.search(only, f"{site.pin} {site.family}")]
    if not sites:
        raise click.BadParameter("no site matches", param_hint="--only")
    groups = {
        "Bugs": {site for site in sites if site.verdict == "bug"},
        "Bugs within the rules' reach": {site for site in sites if site.expected},
        "Fixed code": {site for site in sites if site.verdict == "fixed"},
        "Correct code": {site for site in sites if site.verdict == "correct"},
    }
    flagged = {tool.name: flagged_by(tool, sites) for tool in (OURS, *peers)}
    for site in sites:
        if site.expected and site not in flagged[OURS.name]:
            click.echo(f"missed: {site}")
        elif site.verdict != "bug" and site in flagged[OURS.name]:
            click.echo(f"false alarm: {site}")
    print_table(
        "Sites flagged",
        ["Tool", *(f"{name}, of {len(group)}" for name, group in groups.items())],
        [[name, *(str(len(found & group)) for group in groups.values())] for name, found in flagged.items()],
    )


if __name__ == "__main__":
    main()
