"""The turn loop, on four-player For Sale, whose last sale is forced."""

import numpy as np
import pytest

import bidzoo
from bidzoo.engine import NOBODY, Tables, Turns
from bidzoo.kit import deal_keys

GAME = bidzoo.get_game("for_sale")
EACH_SEAT = np.tile(range(4), (12, 1))


def dealt():
    tables = Tables(GAME, 12)
    tables.start(range(12), GAME.make_options(num_players=4), deal_keys(0, np.arange(12)))
    return tables


def play_lowest(tables, queues):
    """Passes in every auction, and returns `[game, player]`: the turns, and the forced ones."""
    counts = np.zeros((2, 12, 4), int)
    for player, rows in queues:
        assert (tables.movers[rows] == player).all()
        masks = tables.observe(rows, "table")[1]
        counts[0, rows, player] += 1
        counts[1, rows, player] += masks.sum(axis=1) == 1
        tables.play(rows, masks.argmax(axis=1))
    return counts


def test_forced_moves_are_played_for_all_but_those_who_ask_for_them():
    tables, plain = dealt(), dealt()
    turns, forced = play_lowest(tables, Turns(tables, EACH_SEAT, every_turn=[2]))
    assert (forced == [0, 0, 1, 0]).all()
    # Five auctions with three passes each, four free sales for each seat, and one forced sale.
    assert (turns.sum(axis=1) == 5 * 3 + 4 * 4 + 1).all()
    play_lowest(plain, Turns(plain, EACH_SEAT, every_turn=True).longest_first())
    assert tables.over.all()
    assert tables.states.tobytes() == plain.states.tobytes()


def test_games_stand_still_at_nobodys_turn_and_outside_the_rows():
    tables = dealt()
    play_lowest(tables, Turns(tables, np.tile([0, 1, NOBODY, 3], (12, 1)), range(8)))
    assert (tables.movers[:8] == 2).all()
    assert tables.states[8:].tobytes() == dealt().states[8:].tobytes()


def test_games_can_be_stopped_at_their_first_secret_round():
    tables, players = dealt(), EACH_SEAT.copy()
    turns = Turns(tables, players)
    for _, rows in turns:
        secret = tables.states["choosers"][rows] != 0
        turns.stop(rows[secret])
        tables.play(rows[~secret], np.zeros((~secret).sum()))
    assert (tables.states["choosers"] == 0b1111).all()
    assert (tables.observe(range(12), "table")[1].sum(axis=1) == 5).all()
    assert (players == EACH_SEAT).all()


def test_players_must_fill_every_seat():
    with pytest.raises(bidzoo.BidzooError, match=r"shape \(12, 4\), not \(12, 3\)"):
        Turns(dealt(), EACH_SEAT[:, :3])
