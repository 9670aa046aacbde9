"""Finds the checkpoints and recipes that come with bidzoo. It needs no extra."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds both folders inside the package, and a checkout at its top.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent.parent


def recipes() -> dict[str, Path]:
    """Each shipped recipe by name, such as `for_sale` or `for_sale-champion`."""
    return {path.stem: path for path in sorted((_ROOT / "configs").glob("*.toml"))}


def checkpoints(game: str) -> dict[str, Path]:
    """Each shipped checkpoint of this game by name, such as `champion`."""
    paths = sorted((_ROOT / "checkpoints" / game).glob("*.safetensors"))
    return {path.stem: path for path in paths}
