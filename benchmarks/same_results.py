"""Check that neither the shortcuts nor the number of workers changes a finding. Exits with 1 if one does."""

from __future__ import annotations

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


@click.command(help=__doc__)
@release_option
def main(pins: tuple[str, ...]) -> None:
    differs = False
    for pin in pins:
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
