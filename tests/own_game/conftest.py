import copy
import importlib

import gymnasium
import pettingzoo
import pytest

import bidzoo
from bidzoo.engine import _registry


@pytest.fixture(scope="module")
def game():
    """Sealed Bids, registered for one test file only: others go through every registered game."""
    theirs = [getattr(pettingzoo, f"{api}_registry", {}) for api in ("aec", "parallel")]
    registries = [_registry._GAMES, gymnasium.registry, *theirs]
    saved = list(map(copy.copy, registries))
    game = importlib.import_module("sealed_bids").GAME
    bidzoo.register(game)  # Only the first import does so.
    yield game
    for registry, before in zip(registries, saved, strict=True):
        registry.clear()
        registry.update(before)
