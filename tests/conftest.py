import json
import re
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner

from lint_usage.cli import main

EXPECTATION = re.compile(r"# expect: (.*)$")


class Sandbox:
    """A scratch project, driven through the command line."""

    def __init__(self, root: Path):
        self.root = root
        (root / "pyproject.toml").write_text('[project]\nname = "sample"\nversion = "0"\n')

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def run(self, *args, **options):
        return CliRunner().invoke(main, args, catch_exceptions=False, **options)

    def findings(self, *args):
        result = self.run("check", "--output-format", "json", *args)
        assert result.exit_code in (0, 1), result.output
        return json.loads(result.stdout)

    def expect(self, source=None, *args, **files):
        """Check `app.py` and other modules. Each `# expect: LU101` line must be reported, and no other."""
        for name, content in ({"app": source} if source else {}).items() | files.items():
            self.write(f"{name.replace('__', '/')}.py", content)
        wanted = sorted(
            (path.relative_to(self.root).as_posix(), row, code)
            for path in self.root.rglob("*.py")
            for row, line in enumerate(path.read_text().split("\n"), 1)
            if (mark := EXPECTATION.search(line))
            for code in mark[1].split(", ")
        )
        found = self.findings(*args)
        assert sorted((item["filename"], item["location"]["row"], item["code"]) for item in found) == wanted
        return found


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Sandbox(tmp_path)
