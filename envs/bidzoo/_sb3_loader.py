"""The `PolicyLoader` for saved Stable-Baselines3 models. It imports torch only to load one."""

import os
import zipfile

from bidzoo.kit import Game
from bidzoo.policies import Policy


def names(game: Game) -> list[str]:
    return []


def load(source: str, game: Game) -> Policy | None:
    if not os.path.isfile(source) or not (source.lower().endswith(".zip") or _is_model(source)):
        return None
    from bidzoo.sb3 import load_model

    return load_model(source, game)


def _is_model(path: str) -> bool:
    """SB3 adds no `.zip` to a name with a dot in it, such as `ppo_lr0.001`."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "_stable_baselines3_version" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False
