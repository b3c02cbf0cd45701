"""Check that no shortcut, number of workers or choice of file changes a finding. Exits with 1 if one does."""

import json
import sys

import click

from benchmarks.releases import release_option, unpacked
from benchmarks.tools import OURS

EVERYTHING = (*OURS.as_json, "--select", "ALL", "--min-confidence", "low", ".")
REFERENCE = "--jobs=1"
VARIANTS = ("--jobs=2", "--no-shortcuts")


def findings(pin: str, flag: str) -> list[str]:
    return [json.dumps(item) for item in json.loads(OURS.check(unpacked(pin), flag, *EVERYTHING).stdout)]


def missed_by_the_hook(pin: str) -> bool:
    """Check alone each file that a default finding passes through."""
    folder = unpacked(pin)
    wanted = {(span.path, one.span) for one in OURS.findings(folder, ".") for span in (one.span, *one.related)}
    seen = {
        (path, span)
        for path in {path for path, _ in wanted}
        for one in OURS.findings(folder, str(path))
        for span in (one.span, *one.related)
    }
    click.echo(f"{pin} file by file: {len(wanted & seen)} of {len(wanted)} pairs of a finding and a file on its trace")
    for path, span in sorted(wanted - seen):
        click.echo(f"  {path} does not lead to {span.path}:{span.first}")
    return not wanted <= seen


@click.command(help=__doc__)
@release_option
def main(pins: tuple[str, ...]) -> None:
    differs = False
    for pin in pins:
        differs |= missed_by_the_hook(pin)
        reference = findings(pin, REFERENCE)
        for flag in VARIANTS:
            found = findings(pin, flag)
            differs |= found != reference
            verdict = "the same as" if found == reference else "DIFFERENT from"
            click.echo(f"{pin} {flag}: {len(found)} findings, {verdict} the {len(reference)} of {REFERENCE}")
            for item in sorted(set(found) ^ set(reference)):
                click.echo(f"  only with {flag if item in found else REFERENCE}: {item}")
    sys.exit(differs)


if __name__ == "__main__":
    main()
