"""The lock that keeps two runs out of one folder, also on a file system without `flock`."""

import socket
import sys
import tempfile
import warnings
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock


def lock_at(path: Path) -> BaseFileLock:
    """Without `flock` it is a file that names its holder, whose death only that machine can see."""
    try:
        if sys.platform != "win32":
            import fcntl

            with tempfile.TemporaryFile(dir=path.parent) as probe:
                fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return FileLock(path)
    except OSError:
        if path.exists() and socket.gethostname().encode() not in path.read_bytes().splitlines():
            text = f"Without flock, a run in {path.parents[1]} on another machine goes unnoticed."
            warnings.warn(text, stacklevel=1)
            path.unlink()
        return SoftFileLock(path)
