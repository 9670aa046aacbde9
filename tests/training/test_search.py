import numpy as np
import pytest
from training_runs import positions

import bidzoo
from bidzoo import BidzooError
from bidzoo_training import SearchPolicy


def searcher(game, rollouts=16, **options):
    return SearchPolicy(bidzoo.load_policy("champion-recall", game), rollouts, **options)


def question(env):
    seen = env.observe(env.agent_selection)
    return seen["observation"][None], seen["action_mask"][None], np.random.default_rng(1)


@pytest.mark.parametrize("game", ["for_sale", "flea_market"])
def test_the_choice_does_not_depend_on_the_true_hidden_state(game):
    env, search, secrets_differed = bidzoo.make_env(game, observation="recall"), searcher(game), 0
    env.reset(seed=3)
    while not any(env.terminations.values()):
        twin = env.determinize(env.agent_selection, seed=7)
        secrets_differed += not np.array_equal(env.state(), twin.state())
        chances = search.win_chances(*question(env))
        assert np.array_equal(chances, search.win_chances(*question(twin)), equal_nan=True)
        action = search.act(*question(env))
        assert action == search.act(*question(twin))
        env.step(action)
    assert secrets_differed > 3


@pytest.mark.parametrize("game", ["for_sale", "flea_market"])
def test_every_legal_move_gets_a_chance_and_the_choice_is_legal(game):
    (seen, masks), rng = positions(game, 24, observation="recall"), np.random.default_rng(0)
    search = searcher(game)
    chances = search.win_chances(seen, masks, rng)
    assert np.array_equal(np.isnan(chances), masks == 0)
    assert np.nanmin(chances) >= 0 and np.nanmax(chances) <= 1
    assert masks[np.arange(24), search.act(seen, masks, rng)].all()


def test_search_sees_a_certain_win_and_a_certain_loss():
    # One round, and no money: the first to pass gets the lowest card, and the last one left wins.
    env = bidzoo.make_env(
        "for_sale", num_players=3, rounds=1, starting_cash=0, observation="recall"
    )
    env.reset(
        options={"deal": {"first_player": 0, "properties": [3, 17, 29], "checks": [0, 8, 15]}}
    )
    search = searcher("for_sale", horizon=100)
    assert search.win_chances(*question(env))[0, 0] == 0
    for action in (0, 0, 33, 47):
        env.step(action)
    assert search.win_chances(*question(env))[0, 59] == 1


def test_search_does_not_buy_a_rival_the_game():
    env = bidzoo.make_env("flea_market", num_players=3, starting_cash=40, observation="recall")
    dice = [[[1, 1]] * 3, [[], [6, 6], [1, 1]]]
    env.reset(options={"deal": {"first_player": 0, "items": [10, 10], "dice": dice}})
    for action in (0, 0, 0, 3, 3, 3, 0, 0):  # The Agent gets the 10 free, and it comes up again.
        env.step(action)
    passing, buying = searcher("flea_market", 64).win_chances(*question(env))[0, 3:5]
    assert buying == 0 < passing


def test_the_budget_can_be_set_in_the_name_and_has_limits():
    assert bidzoo.load_policy("champion-search@7", "for_sale").rollouts == 7
    with pytest.raises(BidzooError, match="rollouts must be a whole number from 1 to 100,000"):
        bidzoo.load_policy("champion-search@0", "for_sale")
    with pytest.raises(BidzooError, match="needs a trained network"):
        SearchPolicy(bidzoo.load_policy("heuristic", "for_sale"))
