import pytest


@pytest.fixture(scope="module")
def game(own_game):
    return own_game("sealed_bids")
