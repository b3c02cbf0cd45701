"""What a run is told to do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from lint_usage.finding import Confidence
from lint_usage.globs import Globs
from lint_usage.providers.wrappers import Wrappers
from lint_usage.rules import DEFAULT_CODES

DEFAULT_EXCLUDE = Globs((
    ".bzr", ".direnv", ".eggs", ".git", ".git-rewrite", ".hg", ".ipynb_checkpoints", ".mypy_cache", ".nox", ".pants.d",
    ".pyenv", ".pytest_cache", ".pytype", ".ruff_cache", ".svn", ".tox", ".venv", ".vscode", "__pycache__",
    "__pypackages__", "_build", "buck-out", "dist", "node_modules", "site-packages", "venv",
))  # fmt: skip


class UsageError(Exception):
    """A mistake in the flags, the configuration or the baseline. The message is written for the user."""


@dataclass(frozen=True)
class Settings:
    codes: frozenset[str] = DEFAULT_CODES
    #: Ignored rules still run, unreported. Otherwise their faults would come back under the next rule that fits.
    ignored: frozenset[str] = frozenset()
    min_confidence: Confidence = Confidence.MEDIUM
    wrappers: Wrappers = field(default_factory=Wrappers)
    #: Files, with the codes that are not reported in them.
    per_file_ignores: tuple[tuple[Globs, frozenset[str]], ...] = ()
    exclude: tuple[Globs, ...] = (DEFAULT_EXCLUDE,)
    #: Leave out an excluded file even when it is named.
    force_exclude: bool = False
    #: For the audit: by model, then by kind of token, the dollars that a million cost.
    rates: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    #: Also list the requests, stream handlers and usage reads that were seen.
    inventory: bool = False
    #: Worker processes. None chooses by the amount of work.
    jobs: int | None = None
    #: False parses every file whole and evaluates every definition. It exists to test that this changes nothing.
    shortcuts: bool = True

    def excludes(self, path: str, name: str) -> bool:
        return any(globs.matches(path, name) for globs in self.exclude)

    def codes_for(self, path: str) -> frozenset[str]:
        return self.codes.difference(*(codes for globs, codes in self.per_file_ignores if globs.covers(path)))


#: Gives the settings of the files in a folder, from its absolute path.
SettingsByFolder = Callable[[str], Settings]
