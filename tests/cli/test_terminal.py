import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from cli_samples import COMMAND, TOTAL, environment

ESCAPE = "\x1b["


def on_a_terminal(*args, patience=3600, **variables):
    """What a terminal receives from a run whose progress bar waits so many seconds."""
    script = f"from lint_usage.cli import main, terminal; terminal.PATIENCE = {patience}; main()"
    ours, theirs = pty.openpty()
    settings = environment(**{"NO_COLOR": "", "FORCE_COLOR": "", "TERM": "xterm", **variables})
    with subprocess.Popen([sys.executable, "-c", script, *args], stdout=theirs, stderr=theirs, env=settings):
        os.close(theirs)
        received = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                received += chunk
    os.close(ours)
    return received.decode()


@pytest.fixture
def faulty(project):
    project.write("app.py", "# lint-usage: ignore[LU101]\n")
    return project


@pytest.mark.parametrize(("variables", "colored"), [({}, True), ({"NO_COLOR": "0"}, False), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(faulty, variables, colored):
    shown = on_a_terminal(**variables)
    assert "LU002" in shown
    assert (ESCAPE in shown) is colored


@pytest.mark.parametrize(
    ("args", "no_color", "force_color", "colored"),
    [
        ((), "", "", False),
        ((), "", "1", True),
        ((), "1", "1", False),
        (("--color", "always"), "1", "", True),
        (("--color", "never"), "", "1", False),
    ],
)
def test_colour_in_a_pipe(faulty, args, no_color, force_color, colored):
    assert (ESCAPE in faulty.run(*args, env={"NO_COLOR": no_color, "FORCE_COLOR": force_color}).stdout) is colored


def test_only_a_long_run_has_a_progress_bar(project):
    project.write("meter.py", TOTAL)
    assert "Checking [" not in on_a_terminal() + on_a_terminal("-q", patience=0)
    bar, _, after = on_a_terminal(patience=0).partition(" \r")
    assert "Checking [" in bar
    assert "LU101" in after


def test_a_terminal_that_lacks_a_character(project):
    project.write("名.py", "# lint-usage: ignore[LU101]\n")
    done = subprocess.run(COMMAND, env=environment(PYTHONIOENCODING="latin-1"), capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    assert rb"\u540d.py" in done.stdout


@pytest.mark.parametrize(("args", "status"), [((), 1), (("rule", "--all"), 0)])
def test_a_closed_pipe_is_quiet(faulty, args, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *args], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


def test_ctrl_c_is_quiet(project):
    # A runner that starts the tests in the background has them ignore the signal.
    script = "import signal; signal.signal(2, signal.default_int_handler); from lint_usage.cli import main; main()"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script, "-"], **pipes) as process:
        # This is more than a pipe holds, so the command is under way once it has been taken.
        process.stdin.write(b"\n" * 2**21)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"")
    assert process.returncode == 130
