import pytest

from bidzoo.engine import _registry
from records.high_card import GAME


@pytest.fixture
def high_card(monkeypatch):
    """Registered for one test only, since other tests go through every registered game."""
    monkeypatch.setitem(_registry._GAMES, GAME.name, GAME)
    return GAME
