"""Users' own search: `Worlds`, its guide and its example."""

import dataclasses

import numpy as np
import pytest
from ismcts import Ismcts

import bidzoo
from bidzoo import BidzooError, IllegalActionError, Worlds
from frameworks.helpers import same
from records.random_games import GAMES, played
from test_docs import run_python

WAIT = bidzoo.get_game("for_sale").wait


def opening(game="for_sale", moves=0, observation="recall", **options):
    return played(game, moves, observation=observation, **options).last()[0]["observation"]


def play_out(worlds):
    while not worlds.over.all():
        worlds.play(worlds.observe()[1].argmax(axis=1))
    return worlds


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("num_players", [3, 5])
def test_worlds_look_alike_to_the_mover_and_end_apart(game, num_players):
    env = played(game, 6, num_players=num_players, observation="history")
    worlds = Worlds(game, env.last()[0]["observation"], 50, rng=0)
    assert not worlds.movers.any()
    for kind in ("recall", "features"):
        true = bidzoo.replay(env.record(), observation=kind).last()[0].values()
        same(worlds.observe(kind), [np.tile(each, (50, 1)) for each in true])
    shares = play_out(worlds).win_shares
    assert shares.shape == (50, num_players)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert len(np.unique(shares, axis=0)) > 1


def test_copies_keep_their_luck_and_go_their_own_way():
    worlds = Worlds("for_sale", opening(), 20, rng=0)
    rows = [3, 3, *range(20)]
    ends = play_out(worlds.copy(rows)).observe("recall")[0]
    assert not worlds.over.any()
    same(ends, play_out(worlds).observe("recall")[0][rows])


def test_a_bid_beyond_the_cash_is_refused_and_changes_no_world():
    worlds = Worlds("for_sale", opening(), 2, rng=0)
    before = worlds.observe("recall")
    with pytest.raises(IllegalActionError, match=r"\(bid 29\) is illegal .* row 1 .* \(bid 14\)"):
        worlds.play([3, 29])
    for actions in ([3], [3, 99], [3, -1], [3, WAIT], [3.0, 3.0], None):
        with pytest.raises(BidzooError):
            worlds.play(actions)
    same(worlds.observe("recall"), before)


def test_a_finished_world_only_waits():
    worlds = play_out(Worlds("for_sale", opening(rounds=1), 1, rng=0))
    worlds.play([WAIT])
    with pytest.raises(IllegalActionError, match=r"legal ones are 61 \(wait\)"):
        worlds.play([0])


def test_bad_input_is_named():
    seen, game = opening(), bidzoo.get_game("for_sale")
    blind = dataclasses.replace(game, rules=dataclasses.replace(game.rules, imagine=None))
    env = played("for_sale", 0, deal={"first_player": 0}, observation="recall")
    for arguments, message in [
        ((game, opening(observation="table")), 'one "recall" observation of For Sale'),
        ((game, seen[None]), r"with shape \(1, 304\)"),
        ((game, "seen"), "which is 304 floats"),
        ((game, seen * 9), "outside the bounds"),
        ((game, seen * np.nan), "outside the bounds"),
        ((game, seen * 0), "to a player who is to move"),
        ((game, env.observe("player_1")["observation"]), "to a player who is to move"),
        ((game, opening(moves=999)), "to a player who is to move"),
        ((game, seen, 0), "count must be a whole number from 1 to 65,536"),
        ((game, seen, 1, -1), "rng must be a whole number"),
        ((blind, seen), "has no `imagine` rule"),
    ]:
        with pytest.raises(BidzooError, match=message):
            Worlds(*arguments)
    for rows in ([2], [[0], [0, 1]]):
        with pytest.raises(BidzooError, match="Cannot copy the worlds"):
            Worlds(game, seen, 2).copy(rows)
    for kind in ("full", "history"):
        with pytest.raises(BidzooError, match="observation must be"):
            Worlds(game, seen).observe(kind)


def test_the_guides_search_beats_random_players():
    seats = [run_python("docs/guides/search.md")["MonteCarlo"](), "random", "random"]
    games = bidzoo.rollout("for_sale", seats, 60, seed=0, rounds=2)
    assert (games.final_scores.argmax(axis=1) == 0).mean() > 0.5  # A third is fair.


def test_ismcts_beats_the_players_of_its_own_playouts():
    seats = [Ismcts(waves=4, playout="random"), "random", "random"]
    games = bidzoo.rollout("for_sale", seats, 30, seed=0, rounds=2)
    assert (games.final_scores.argmax(axis=1) == 0).mean() > 0.6
