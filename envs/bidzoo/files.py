"""Writes files whole or not at all, and reads text as people really save it."""

import csv
import hashlib
import io
import json
import os
import time
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from bidzoo.errors import BidzooError

PathLike = str | os.PathLike[str]

DRAFTS = ".*.part"
"""The pattern of the files that a killed `write_atomically` can leave behind."""

_PAUSES = (0, 0.01, 0.03, 0.1, 0.3, 0.6, 1.0)
"""The seconds before each try to replace a file. A virus scanner lets go within them."""


class FileInUseError(BidzooError):
    """Another program keeps a file from being replaced, so its content has its `spare_name`."""


def spare_name(path: Path) -> Path:
    """Where the content of `path` goes while another program keeps that file open."""
    return path.with_name(f"{path.name}.new")


def write_atomically(path: PathLike, content: str | bytes, *, wait: bool = True) -> None:
    """Replaces a file in one step, so that a crash or a full disk leaves the old one intact.

    It makes the folder if need be. With `wait`, a program that has the file open gets two seconds
    to let go, before this raises `FileInUseError`.
    """
    data = content.encode() if isinstance(content, str) else content
    target = Path(path).resolve()
    draft = _draft_in(target.parent)
    try:
        if _is_stream(Path(path)):
            Path(path).write_bytes(data)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, target, _PAUSES if wait else (0,))
    except OSError as error:
        raise BidzooError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_csv(path: PathLike, rows: Iterable[Mapping[str, object]]) -> None:
    """Writes a table whose columns are the rows' keys. A missing cell, or `None`, is empty."""
    table = [{name: _as_text(cell) for name, cell in row.items()} for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(name for row in table for name in row))
    writer.writeheader()
    writer.writerows(table)
    write_atomically(path, text.getvalue())


def _as_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a `'` in front."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def _is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which must be written to and not replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


def _draft_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex[:12]}.part"


def _replace(draft: Path, target: Path, pauses: tuple[float, ...]) -> None:
    """Windows refuses to replace a file while any program has it open."""
    for pause in pauses:
        time.sleep(pause)
        try:
            draft.replace(target)
            return
        except PermissionError:
            if target.is_dir():
                raise
    kept = draft.replace(spare_name(target))
    raise FileInUseError(
        f"Cannot replace {target}, which is open in another program, or protected. "
        f"Its new content is in {kept}."
    )


def check_writable(path: PathLike, *, folder: bool = False) -> None:
    """Checks that `path` could be written, as a file or else as a `folder`. It makes nothing."""
    target = Path(path)
    try:
        if target.exists() and target.is_dir() != folder:
            kind, wanted = ("file", "folder") if folder else ("folder", "file")
            raise BidzooError(f"Cannot write {target}: it is a {kind}. Name a {wanted}.")
        if _is_stream(target):
            return
        target = target.resolve()
        above = (target, *target.parents) if folder else target.parents
        # Not through `tempfile`, which tries name after name in a protected folder on Windows.
        probe = _draft_in(next(each for each in above if each.exists()))
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise BidzooError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from error


def read_text(path: PathLike, *, limit: int) -> str:
    """Reads a text file of at most `limit` bytes."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BidzooError(f"Cannot read {path}: {error.strerror or error}.") from error
    return decode_text(data, name=str(path), limit=limit)


def decode_text(data: bytes, *, name: str, limit: int) -> str:
    """The text of the file `name`, with plain line endings and no byte order mark."""
    if len(data) > limit:
        raise BidzooError(f"{name} is larger than the limit of {limit:,} bytes.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        raise BidzooError(f"{name} is not text at byte {error.start}. Save it as UTF-8.") from None


def file_hash(path: PathLike) -> str:
    """The SHA-256 by which reports, runs and protocols know a checkpoint."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
