"""Games of one's own. Each is registered for one test file: others go through every known game."""

import copy
import functools
import importlib

import gymnasium
import pettingzoo
import pytest

import bidzoo
from bidzoo.engine import _registry


@pytest.fixture(scope="module")
def own_game():
    """A function that registers the game of a module, until the end of this test file."""
    theirs = [getattr(pettingzoo, f"{api}_registry", {}) for api in ("aec", "parallel")]
    registries = [_registry._GAMES, gymnasium.registry, *theirs]
    saved = list(map(copy.copy, registries))

    def register(module):
        game = importlib.import_module(module).GAME
        bidzoo.register(game)  # Only the first import does so.
        return game

    yield register
    for registry, before in zip(registries, saved, strict=True):
        registry.clear()
        registry.update(before)


@pytest.fixture(scope="module")
def goofspiel(own_game):
    return own_game("goofspiel")


@pytest.fixture(scope="module")
def exact_gains(goofspiel):
    """`exact_gains(policy, cards=4)` is what each seat of Goofspiel gains by a best response."""
    return lambda policy, cards=4, **more: _tree(goofspiel, cards=cards, **more).gains(policy)


@functools.cache
def _tree(game, **options):
    return bidzoo.openspiel.GameTree(bidzoo.openspiel.load_game(game, **options))
