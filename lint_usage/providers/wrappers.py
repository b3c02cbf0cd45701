"""What a project declares about its own functions, in the same terms as the built-in tables."""

from collections.abc import Mapping
from typing import NamedTuple


class Wrappers(NamedTuple):
    """Each key is a dotted name, matched against the end of the name by which a function is called."""

    #: Functions that return usage, or a reply that holds it, with the name of its dialect.
    usage_sources: Mapping[str, str] = {}
    #: Functions with the name of an argument that is sent ahead of a breakpoint.
    cached_prompts: Mapping[str, str] = {}
    #: Keys, keywords and attributes that must hold the whole prompt.
    inclusive_sinks: frozenset[str] = frozenset()

    @property
    def last_steps(self) -> frozenset[str]:
        return frozenset(name.rpartition(".")[2] for name in (*self.usage_sources, *self.cached_prompts))


def declared(table: Mapping[str, str], steps: list[str]) -> str | None:
    """The entry whose name ends as the call's does. A method matches on its own name, as its object may be unknown."""
    for name, entry in table.items():
        wanted = name.split(".")
        shared = 1 if len(wanted) > 1 and wanted[-2][:1].isupper() else min(len(wanted), len(steps))
        if wanted[-shared:] == steps[-shared:]:
            return entry
    return None
