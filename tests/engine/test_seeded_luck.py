"""Luck that comes from the seed is fair, and belongs to the deal."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from engine_play import each_table, random_actions

import bidzoo

GAMES = 30_000
DIE = range(1, 7)


def fits(sample, population):
    """Pearson's test, at about one false alarm in a thousand, that `sample` has these odds."""
    seen, odds = Counter(sample), Counter(population)
    expected = {value: seen.total() * count / odds.total() for value, count in odds.items()}
    statistic = sum((seen[value] - count) ** 2 / count for value, count in expected.items())
    freedom = len(odds) - 1
    spread = 2 / (9 * freedom)  # Wilson and Hilferty's approximation to the chi-squared quantile.
    limit = freedom * (1 - spread + 3.1 * spread**0.5) ** 3
    return seen.keys() <= odds.keys() and statistic < limit


def sights(game, step):
    return bidzoo.get_game(game).fields.sights(step.observation)


def one_of_each_row(rows):
    """A market is shown sorted, so one card is taken from it at random."""
    return np.random.default_rng(0).permuted(rows, axis=1)[:, 0].tolist()


def test_the_test_of_fairness_notices_a_loaded_die():
    rng = np.random.default_rng(0)
    assert fits(rng.choice(DIE, GAMES), DIE)
    assert not fits(rng.choice(DIE, GAMES, p=[0.164] * 5 + [0.18]), DIE)


@each_table
def test_every_seat_is_as_likely_to_open(game, num_players):
    step = bidzoo.make_batch(game, GAMES, seed=0, num_players=num_players).reset()
    assert fits(step.player.tolist(), range(num_players))


def test_every_card_is_as_likely_in_every_round():
    batch = bidzoo.make_batch("for_sale", GAMES, seed=0, num_players=6)
    step = batch.reset()
    for deck, turns in [(range(1, 31), 5)] * 5 + [([0, *range(2, 16)], 6)] * 5:
        assert fits(one_of_each_row(sights("for_sale", step)["market"]), deck)
        for _ in range(turns):
            batch.step(step.action_mask.argmax(axis=1))
    assert step.done.all()


def test_items_are_the_sum_of_three_dice_and_all_dice_are_fair_and_independent():
    batch = bidzoo.make_batch("flea_market", GAMES, seed=0, num_players=3)
    step = batch.reset(options={"deal": {"first_player": 0}})
    first = sights("flea_market", step)
    second = sights("flea_market", batch.step(np.zeros(GAMES, int)))
    assert fits(first["item"].tolist(), map(sum, product(DIE, repeat=3)))
    pairs = [tuple(sorted(pair)) for pair in product(DIE, DIE)]
    both = zip(*(map(tuple, seen["dice"].tolist()) for seen in (first, second)), strict=True)
    assert fits(both, product(pairs, pairs))

    batch.step(np.ones(GAMES, int))  # The second seat rolls its lower die again.
    shown = sights("flea_market", batch.step(np.zeros(GAMES, int)))
    offers = shown["offers"][np.arange(GAMES), (1 - step.player) % 3]
    lower, higher = second["dice"].T
    rolled_again = zip(lower.tolist(), (offers - higher).tolist(), strict=True)
    assert fits(rolled_again, product([low for low, _ in pairs], DIE))


def test_rows_games_and_seeds_that_are_neighbours_have_unrelated_luck():
    batch = bidzoo.make_batch("for_sale", GAMES, num_players=6)
    first, next_game, next_seed = (batch.reset(seed).player.tolist() for seed in (0, None, 1))
    for one, other in [(first[::2], first[1::2]), (first, next_game), (first, next_seed)]:
        assert fits(zip(one, other, strict=True), product(range(6), repeat=2))


def luck_met(game, seed, habit):
    """The cards and first dice that each round of a game showed to players with this habit."""
    env, met = bidzoo.make_env(game), {}
    env.reset(seed=seed)
    number, phase = -1, None
    while not env.terminations[agent := env.agent_selection]:
        view = env.view(agent)
        if game == "for_sale":
            met.setdefault((view.phase, view.round), view.market)
        elif view.phase == "offers":
            number += phase != "offers"
            met[number, agent] = view.item, view.dice
        phase = view.phase
        env.step(random_actions(env.observe(agent)["action_mask"], habit))
    return met


@pytest.mark.parametrize("game", ["for_sale", "flea_market"])
@pytest.mark.parametrize("seed", range(3))
def test_choices_do_not_shift_later_luck(game, seed):
    one, other = (luck_met(game, seed, np.random.default_rng(habit)) for habit in (0, 1))
    common = one.keys() & other.keys()
    assert len(common) >= 10
    assert {key: one[key] for key in common} == {key: other[key] for key in common}


def test_a_die_rolled_again_falls_the_same_whoever_else_rolls_again():
    def last_seats_dice(others_action, seed):
        env = bidzoo.make_env("flea_market", num_players=3)
        env.reset(seed=seed, options={"deal": {"first_player": 0}})
        for action in (others_action, others_action, 1):
            env.step(action)
        return env.view("player_2").dice

    assert all(last_seats_dice(0, seed) == last_seats_dice(2, seed) for seed in range(10))
