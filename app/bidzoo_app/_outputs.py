"""The files that a command writes: checked before its long work, and saved however that ends."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console

from bidzoo import BidzooError
from bidzoo.files import check_writable, write_atomically
from bidzoo_training.arena import plot_format

STANDARD_OUTPUT = "-"
"""What `--json` takes in place of a file."""

_REPORTS = ("json", "csv", "plot", "html")

Result = TypeVar("Result")


def check_outputs(policies: Iterable[str], **outputs: str | None) -> None:
    """Refuses what would fail, or destroy a file, at the end. The keywords are flags' names."""
    taken = {Path(source).resolve(): "an input" for source in policies}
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
        if name == "plot":
            plot_format(path)
        taken[target] = f"--{name}"


def deliver(
    work: Callable[[], Result], show: Callable[[Result, Console], None], args: argparse.Namespace
) -> Result:
    """Does the work, saves its result where the flags of `_REPORTS` say, and shows it.

    An error that carries a `report` or a game's `record` has these delivered before it goes on.
    """
    try:
        result = work()
    except KeyboardInterrupt:
        _tell("interrupted before there were games to report.")
        raise
    except Exception as error:
        if record := getattr(error, "record", None):
            saved = _rescue("failed_game", record, getattr(args, "records", None))
            _tell(f"the game in which the policy failed {saved}, for bidzoo replay.")
        if report := getattr(error, "report", None):
            _hand_over(report, show, args)
        raise
    if not _hand_over(result, show, args):
        raise BidzooError("Not every output could be written.")
    return result


def _hand_over(result: Any, show: Callable[[Any, Console], None], args: argparse.Namespace) -> bool:
    """Tries every output, whatever becomes of the others, and says whether all were written."""
    paths = {name: path for name in _REPORTS if (path := getattr(args, name, None))}
    piped, unwritten = paths.get("json") == STANDARD_OUTPUT, []
    for name, path in paths.items():
        try:
            if name != "json":
                getattr(result, f"save_{name}")(path)
            elif not piped:
                write_atomically(path, _json_text(result.to_json()))
        except BidzooError as error:
            _tell(str(error))
            unwritten.append(name)
    if unwritten and ("json" in unwritten or "json" not in paths):
        _tell(f"the result {_rescue('result', result.to_json())}.")
    try:
        show(result, Console(stderr=piped))
    finally:
        if piped:
            sys.stdout.write(_json_text(result.to_json()))
    return not unwritten


def _rescue(what: str, content: Any, folder: str | None = None) -> str:
    """Saves it in `folder`, or else in a new temporary one, and says how that went."""
    try:
        path = Path(folder or tempfile.mkdtemp(prefix="bidzoo-")) / f"{what}.json"
        write_atomically(path, _json_text(content))
    except (BidzooError, OSError) as error:
        return f"could not be saved ({error})"
    return f"is saved as {path}"


def _json_text(content: Any) -> str:
    return json.dumps(content, indent=2, allow_nan=False) + "\n"


def _tell(line: str) -> None:
    print(f"bidzoo: {line}", file=sys.stderr)
