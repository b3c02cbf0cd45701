"""Reads and replaces files without losing anyone's work."""

import contextlib
import os
import stat
import tempfile
import time

from lint_usage.fixes.refusal import LeftAlone

_CHANGED = "it changed while it was being checked"


def read(path: str, checked_since: int, to_write: bool) -> bytes:
    """The bytes that a check which began at `checked_since` has seen."""
    try:
        with open(path, "rb") as stream:
            data, status = stream.read(), os.fstat(stream.fileno())
    except OSError as error:
        raise LeftAlone(f"it cannot be read: {error.strerror}") from error
    # A time in the future comes from another machine's clock, and says nothing.
    if any(checked_since < moment <= time.time_ns() for moment in (status.st_mtime_ns, status.st_ctime_ns)):
        raise LeftAlone(_CHANGED)
    # Renaming over a file needs no permission on the file, so ask first.
    if to_write and not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise LeftAlone("it is read-only")
    return data


def replace(path: str, old: bytes, new: bytes) -> None:
    """Swap the contents in one step, through any symbolic link, if they are still `old`."""
    target = os.path.realpath(path)
    try:
        with contextlib.ExitStack() as cleanup:
            handle, temporary = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".lint-usage-")
            cleanup.callback(os.unlink, temporary)
            with open(handle, "wb") as stream:
                stream.write(new)
            with open(target, "rb") as stream:
                current, status = stream.read(), os.fstat(stream.fileno())
            # It is `new` already if the run has also reached it under another name.
            if current not in (old, new):
                raise LeftAlone(_CHANGED)
            _copy_owner_and_mode(status, temporary)
            os.replace(temporary, target)
            cleanup.pop_all()
    except OSError as error:
        raise LeftAlone(f"it cannot be written: {error.strerror}") from error


def _copy_owner_and_mode(status: os.stat_result, path: str) -> None:
    own = os.stat(path)
    if (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
        # Only root may give a file away.
        with contextlib.suppress(PermissionError):
            os.chown(path, status.st_uid, status.st_gid)
    os.chmod(path, stat.S_IMODE(status.st_mode))
