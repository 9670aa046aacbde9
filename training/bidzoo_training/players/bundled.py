"""Finds the checkpoints and recipes that come with bidzoo. It needs no extra."""

import re
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel holds both folders inside the package, and a checkout at its top.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent.parent
_SUFFIX = re.compile(r"-(?:recall|(?P<search>search)(?:@(?P<rollouts>\d{1,9}))?)$", re.IGNORECASE)


def recipes(*folders: str) -> dict[str, Path]:
    """The shipped recipes by name: by default those for users, and those of the shipped players."""
    paths = (
        path
        for folder in folders or ("", "shipped")
        for path in sorted((_ROOT / "configs" / folder).glob("*.toml"))
    )
    return {path.stem: path for path in paths}


def checkpoints(game: str) -> dict[str, Path]:
    """Each shipped checkpoint of this `game` by name, such as `champion`."""
    paths = sorted((_ROOT / "checkpoints" / game).glob("*.safetensors"))
    return {path.stem: path for path in paths}


def protocols(game: str) -> dict[str, Path]:
    """Each protocol of the benchmark of this `game` by name, such as `for_sale-2`, oldest first."""
    paths = (_ROOT / "checkpoints" / game / "benchmark").glob("*.json")
    return {path.stem: path for path in sorted(paths, key=lambda path: (len(path.name), path))}


def split_suffix(source: str) -> tuple[str, re.Match[str] | None]:
    """The name or path in `source`, and any `-recall`, `-search` or `-search@N` that follows it."""
    suffix = _SUFFIX.search(source.rstrip())
    return source[: suffix.start()] if suffix else source, suffix
