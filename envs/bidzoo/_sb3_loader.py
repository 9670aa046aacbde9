"""The `PolicyLoader` for saved Stable-Baselines3 models. It imports torch only to load one."""

import os
from pathlib import Path

from bidzoo.kit import Game
from bidzoo.policies import Policy


def names(game: Game) -> list[str]:
    return []


def load(source: str, game: Game) -> Policy | None:
    if not source.lower().endswith(".zip") or not os.path.isfile(source):
        return None
    from bidzoo.sb3._policy import load_model

    return load_model(Path(source), game)
