import numpy as np
import pytest

import bidzoo
from bidzoo_training.planning import imagined, matrices, prospects, solve
from bidzoo_training.planning._matrix import thinned


def duel(first_wins):
    chances = np.array(first_wins, np.float32)
    return np.stack([chances, 1 - chances], axis=-1)[None]


def regrets(chances, mixes):
    found = []
    for seat in range(chances.shape[-1]):
        worth = prospects(chances, mixes, seat)[..., seat]
        found.append(worth.max(axis=1) - (worth * mixes[:, seat, : worth.shape[1]]).sum(axis=1))
    return np.array(found)


def test_lopsided_matching_pennies_has_its_known_mixes():
    # Seat 0 is indifferent where 0.9 q + 0.2 (1 - q) = 0.1 q + 0.4 (1 - q), so q = 0.2; p = 0.3.
    mixes = solve(duel([[0.9, 0.2], [0.1, 0.4]]))[0]
    assert mixes == pytest.approx(np.array([[0.3, 0.7], [0.2, 0.8]]), abs=0.01)


def test_a_dominated_choice_is_never_made_when_seats_have_unequal_choices():
    mixes = solve(duel([[1, 0], [0, 1], [0.3, 0.3]]))[0]
    assert mixes == pytest.approx(np.array([[0.5, 0.5, 0], [0.5, 0.5, 0]]), abs=0.01)


def test_prospects_average_over_the_rivals_mixes():
    chances = np.zeros((1, 2, 2, 2, 3), np.float32)
    chances[0, 1, 0, 1] = (0.2, 0.8, 0)
    mixes = np.array([[[0.25, 0.75], [1, 0], [0.6, 0.4]]], np.float32)
    expected = [[0.2 * 0.75 * 0.4, 0.8 * 0.75 * 0.4, 0], [0, 0, 0]]
    assert prospects(chances, mixes, 1)[0] == pytest.approx(np.array(expected))


def test_every_seat_finds_the_same_equilibrium_from_its_own_place():
    chances = np.random.default_rng(0).dirichlet([4] * 3, (20, 3, 3, 3)).astype(np.float32)
    from_next_seat = np.roll(np.moveaxis(chances, 1, 3), -1, axis=-1)
    mixes = solve(chances)
    assert solve(from_next_seat) == pytest.approx(np.roll(mixes, -1, axis=1), abs=0.02)
    assert regrets(chances, mixes).mean() < regrets(chances, np.full_like(mixes, 1 / 3)).mean() / 5


def test_thinning_keeps_each_seats_extremes_within_the_limit():
    choices = np.zeros((50, 6, 20), bool)
    choices[..., [2, 5, 7, 11, 19]] = True
    kept = thinned(choices, 1500, np.random.default_rng(0))
    assert (kept.sum(axis=2) == 3).all() and kept[..., [2, 19]].all()
    assert np.array_equal(kept.any(axis=(0, 1)), choices[0, 0])
    assert np.array_equal(thinned(choices, 5**6, np.random.default_rng(0)), choices)


def test_little_is_left_to_gain_in_the_long_sales_of_three_players():
    played = bidzoo.rollout("for_sale", "master", 32, seed=0, num_players=3, teacher="master")
    chances, mixes = played.teacher_chances, played.teacher_probabilities
    gains = np.nanmax(chances, axis=1) - np.nansum(chances * mixes, axis=1)
    assert gains.sum() / (32 * 3) < 0.003


def test_rounding_does_not_change_the_mixes_of_the_sales():
    game, rng = bidzoo.get_game("for_sale"), np.random.default_rng(0)
    master = bidzoo.load_policy("master", game)
    played = bidzoo.rollout(game, master, 16, seed=0, observation="recall")
    rows = np.flatnonzero((played.action_mask[:, 31:61].sum(axis=1) > 1) & (played.seat == 0))
    tables = imagined(
        game, master.options, played.observation[rows], played.action_mask[rows], rows
    )
    gaps = []
    for _, _, chances in matrices(tables, master.round_values):
        rounded = chances * rng.normal(1, 3e-7, chances.shape).astype(np.float32)
        gaps += list(np.abs(solve(rounded) - solve(chances)).max(axis=(1, 2)))
    assert len(gaps) == 64 and np.quantile(gaps, 0.9) < 1e-3
