"""A folder of checkpoints, such as a training run's, as a list of policies."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

import bidzoo_training
from bidzoo import list_policies
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game


def as_folder(game: Game, source: object) -> Path | None:
    """The folder that `source` names, if any. In `game`, a policy's name goes before a folder's."""
    if isinstance(source, str) and source.strip().lower() in list_policies(game):
        return None
    return Path(source) if isinstance(source, str | os.PathLike) and os.path.isdir(source) else None


def distinct_labels(paths: Iterable[PathLike]) -> list[str]:
    """A short name for each of `paths`: the parts of it in which they differ.

    `a/lr1/seed-0/policy.safetensors` beside `a/lr2/seed-0/policy.safetensors` is `lr1`. A path
    that has no other to differ from gets its last part.
    """
    parts = [Path(os.path.abspath(path)).parts for path in paths]
    while len(set(parts)) > 1 and min(map(len, parts)) > 1:
        if len({each[0] for each in parts}) == 1:
            parts = [each[1:] for each in parts]
        elif len({each[-1] for each in parts}) == 1:
            parts = [each[:-1] for each in parts]
        else:
            break
    kept = parts if len(set(parts)) > 1 else [each[-1:] for each in parts]
    return [Path(*each).as_posix().removesuffix(".safetensors") for each in kept]


def checkpoints_in(folder: Path, most: int) -> tuple[list[Path], int]:
    """At most `most` checkpoints, evenly spread up to the last, and how many there were."""
    found = [*_files(folder / "snapshots"), *_files(folder)]
    if not found:
        raise BidzooError(
            f"{folder} holds no .safetensors checkpoint. Give a folder that bidzoo train wrote."
        )
    if (policy := folder / "policy.safetensors") in found:
        # A finished run's last snapshot is its policy.
        twin = f"step_{bidzoo_training.checkpoint_info(policy).steps:012}"
        found = [path for path in found if path.stem != twin]
    picks = np.linspace(len(found) - 1, 0, min(most, len(found))).round().astype(int)
    return [found[pick] for pick in picks[::-1]], len(found)


def _files(folder: Path) -> list[Path]:
    try:
        paths = list(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise BidzooError(f"Cannot read {folder}: {error.strerror or error}.") from error
    visible = (path for path in paths if not path.name.startswith("."))
    return sorted((path for path in visible if path.suffix.lower() == ".safetensors"), key=_order)


def _order(path: Path) -> list[Any]:
    """Puts step_9 before step_10."""
    parts = re.split("([0-9]+)", path.name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
