"""A policy's `probabilities` count only as far as its `act` bears them out."""

import numpy as np
import pytest

import bidzoo
from bidzoo.policies import CheckedProbabilities

GAME = bidzoo.get_game("for_sale")


@pytest.fixture(scope="module")
def positions():
    played = bidzoo.rollout(GAME, "random", 60, seed=0)
    free = played.action_mask.sum(axis=1) > 1
    return played.observation[free], played.action_mask[free]


def shared(weights):
    return weights / weights.sum(axis=1, keepdims=True)


def uniform(seen, masks):
    return shared(masks)


def soft(seen, masks):
    """Its favourites differ from position to position."""
    mixing = np.random.default_rng(0).normal(size=(seen.shape[1], masks.shape[1]))
    return shared(masks * np.exp(np.sin(9 * seen @ mixing) * 2))


def greedy(seen, masks):
    return np.eye(masks.shape[1])[soft(seen, masks).argmax(axis=1)]


class Bot:
    observation = "table"

    def __init__(self, acts, states):
        self.acts, self.probabilities = acts, states

    def act(self, seen, masks, rng):
        bounds = self.acts(seen, masks).cumsum(axis=1)
        return (bounds > bounds[:, -1:] * rng.random((len(masks), 1))).argmax(axis=1)


@pytest.mark.parametrize("chances", [uniform, soft, greedy])
def test_true_chances_are_believed_and_cost_the_caller_no_luck(positions, chances):
    asked = CheckedProbabilities(Bot(chances, chances), GAME)
    for rows in np.array_split(np.arange(len(positions[0])), 40):
        seen, masks = (each[rows] for each in positions)
        assert asked(seen, masks, rng=None) == pytest.approx(chances(seen, masks))


@pytest.mark.parametrize(
    ("acts", "states"),
    [
        (soft, uniform),
        (uniform, soft),
        (greedy, soft),
        (soft, greedy),
        (lambda *asked: shared(soft(*asked) ** 1.5), soft),
        (lambda *asked: 0.98 * greedy(*asked) + 0.02 * uniform(*asked), greedy),
        (lambda s, m: np.where(m.sum(1)[:, None] == 3, greedy(s, m), uniform(s, m)), uniform),
    ],
)
def test_untrue_chances_give_way_to_what_act_does(positions, acts, states):
    asked = CheckedProbabilities(Bot(acts, states), GAME)
    with pytest.warns(UserWarning, match="Bot does not choose by its `probabilities`"):
        found = asked(*positions, np.random.default_rng(0))
    assert asked.stated(*positions) is None
    # The squared error of a share of 32 draws.
    wanted = acts(*positions)
    noise = (wanted * (1 - wanted)).sum() / 32
    assert ((found - wanted) ** 2).sum() == pytest.approx(noise, rel=0.15)


@pytest.mark.parametrize(
    ("states", "message"),
    [
        (lambda seen, masks: shared(np.ones(masks.shape)), "among the legal actions"),
        (lambda seen, masks: masks, "add up to 1 in each row"),
        (lambda seen, masks: masks * np.nan, "not to nan"),
        (lambda seen, masks: 2 * uniform(seen, masks) - greedy(seen, masks), "0 or more"),
        (lambda seen, masks: uniform(seen, masks)[:1], r"not \(1, "),
        (lambda seen, masks: {}, "an array of numbers"),
    ],
)
def test_chances_that_are_no_distribution_are_refused(positions, states, message):
    with pytest.raises(bidzoo.BidzooError, match=message):
        CheckedProbabilities(Bot(uniform, states), GAME).stated(*positions)


def test_estimates_come_from_legal_actions_only(positions):
    lawless = Bot(lambda seen, masks: shared(np.ones(masks.shape)), None)
    with pytest.raises(bidzoo.BidzooError, match="illegal for the policy"):
        CheckedProbabilities(lawless, GAME)(*positions, np.random.default_rng(0))
