"""Writes files whole or not at all, and reads text as people really save it."""

import codecs
import csv
import hashlib
import io
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from bidzoo.errors import BidzooError

__all__ = [
    "DRAFTS", "FileInUseError", "PathLike", "check_writable", "decode_text", "read_text",
    "spare_name", "write_atomically", "write_csv",
]  # fmt: skip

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

    Args:
        path: The file. Its folder is made if need be.
        content: Bytes, or text for UTF-8.
        wait: Whether to give a program that has the file open two seconds to let go.

    Raises:
        BidzooError: If it cannot be written.
        FileInUseError: If another program keeps it from being replaced.
    """
    target = Path(path)
    data = content.encode() if isinstance(content, str) else content
    if target.exists() and not (target.is_file() or target.is_dir()):
        with _writing(path):
            target.write_bytes(data)  # A pipe or a device, which must not be replaced.
        return
    target = target.resolve()
    draft = _draft_in(target.parent)
    try:
        with _writing(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _replace(draft, target, _PAUSES if wait else (0,))
    finally:
        with suppress(OSError):
            draft.unlink()


def write_csv(path: PathLike, rows: Iterable[Mapping[str, object]]) -> None:
    """Writes a tidy table, whole or not at all.

    Args:
        path: The file.
        rows: Each key is a column, and a cell that is missing or `None` is empty. Text that a
            spreadsheet would run as a formula gets a `'` in front.

    Raises:
        BidzooError: If it cannot be written.
    """
    table = [{name: _as_text(cell) for name, cell in row.items()} for row in rows]
    writer = csv.DictWriter(text := io.StringIO(), {name: None for row in table for name in row})
    writer.writeheader()
    writer.writerows(table)
    write_atomically(path, text.getvalue())


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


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


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BidzooError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_writable(path: PathLike, *, folder: bool = False) -> None:
    """Checks that `path` could be written, as a file or else as a `folder`. It makes nothing.

    Raises:
        BidzooError: If it could not.
    """
    target = Path(path)
    try:
        if target.exists() and target.is_dir() != folder:
            kind, wanted = ("file", "folder") if folder else ("folder", "file")
            raise BidzooError(f"Cannot write {target}: it is a {kind}. Name a {wanted}.")
        if target.exists() and not (folder or target.is_file()):
            return  # A pipe or a device.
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
    """Reads a file of UTF-8, or of UTF-16 with a byte order mark.

    Args:
        path: The file.
        limit: The most bytes that it may have.

    Returns:
        Its text, with plain line endings.

    Raises:
        BidzooError: If it cannot be read, is too large, or is not text.
    """
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BidzooError(f"Cannot read {path}: {error.strerror or error}.") from error
    if len(data) > limit:
        raise BidzooError(f"{path} is larger than the limit of {limit:,} bytes.")
    return decode_text(data, name=str(path))


def decode_text(data: bytes, *, name: str) -> str:
    """Decodes a text file's bytes, with any byte order mark and any kind of line ending.

    Args:
        data: The bytes.
        name: What a message calls the file.

    Returns:
        The text, with plain line endings.

    Raises:
        BidzooError: If they are not text.
    """
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise BidzooError(f"{name} is not text at byte {error.start}. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def file_hash(path: PathLike) -> str:
    """The SHA-256 by which reports, runs and protocols know a checkpoint."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
