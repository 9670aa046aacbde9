"""Adds trained players to `bidzoo.load_policy`. PyTorch is imported only when one is loaded."""

import re

from bidzoo import Policy
from bidzoo.extras import needs_extra
from bidzoo.kit import Game
from bidzoo_training import _shipped

_RECALL, _SEARCH = "champion-recall", "champion-search"


def names(game: Game) -> list[str]:
    found = list(_shipped.checkpoints(game.name))
    if "champion" in found:
        found += [_RECALL, _SEARCH] if game.rules.imagine else [_RECALL]
    return sorted(found)


def load(source: str, game: Game) -> Policy | None:
    name = source.strip().lower()
    rollouts = None
    if budgeted := re.fullmatch(rf"{_SEARCH}@(\d{{1,9}})", name):
        name, rollouts = _SEARCH, int(budgeted[1])
    if name not in names(game) and not name.endswith(".safetensors"):
        return None
    with needs_extra("train", "A trained player"):
        from bidzoo_training._policy import load_network_policy
        from bidzoo_training.planning._search import DEFAULT_ROLLOUTS, SearchPolicy

    if name not in names(game):
        return load_network_policy(source, game)
    shipped = _shipped.checkpoints(game.name)
    if name in shipped:
        return load_network_policy(shipped[name], game, name=name)
    recall = load_network_policy(shipped["champion"], game, name=_RECALL, observation="recall")
    if name == _RECALL:
        return recall
    budget = DEFAULT_ROLLOUTS if rollouts is None else rollouts
    return SearchPolicy(recall, budget, name=source.strip().lower())
