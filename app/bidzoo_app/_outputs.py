"""Checks the files that a command is to write, before its long work begins."""

from collections.abc import Iterable
from pathlib import Path

from bidzoo import BidzooError
from bidzoo.files import check_writable

STANDARD_OUTPUT = "-"
"""What `--json` takes in place of a file."""

_REPORTS = ("json", "plot", "html")


def check_outputs(policies: Iterable[str], **outputs: str | None) -> None:
    """Refuses what would fail, or destroy a file, at the end. The keywords are flags' names."""
    taken = {Path(source).resolve(): "a policy" for source in policies}
    for name, path in outputs.items():
        if path is None or (name, path) == ("json", STANDARD_OUTPUT):
            continue
        if not path:
            raise BidzooError(f"--{name} needs a name, and got an empty one.")
        check_writable(path, folder=name == "records")
        target = Path(path).resolve()
        if name in _REPORTS and target.suffix.lower() == ".safetensors":
            raise BidzooError(f"--{name} would put a report in {path}, a checkpoint's name.")
        if target in taken and not target.is_dir():
            raise BidzooError(f"{path} is both {taken[target]} and --{name}. Choose another name.")
        taken[target] = f"--{name}"
