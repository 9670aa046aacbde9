"""The scripted population, which the trainer and the shark learn from."""

import pickle

import numpy as np
import pytest

import bidzoo
from bidzoo.policies import Population, ScriptedPolicy
from bidzoo.policies._population import BASELINE

both_games = pytest.mark.parametrize("game", bidzoo.list_games())


@both_games
def test_a_member_with_a_styles_usual_habits_plays_as_that_style(game):
    population = Population(game)
    played = bidzoo.rollout(game, "gambler", 20, seed=0, observation="recall")
    sizes = population.game.fields.sizes

    def seen_by(policy):
        return played.observation[:, : sizes[policy.observation]], played.action_mask

    for style in population.styles[:-1]:  # The last is `random`, which has no habits.
        is_usual = [population.members[habit] == usual for habit, usual in style.habits.items()]
        member = np.flatnonzero(np.all(is_usual, axis=0))[0]
        assert (member == BASELINE) == (style is population.game.styles[0])
        memory = np.full(len(played.action), member)
        found, _ = population.act_with_memory(
            *seen_by(population), memory, np.random.default_rng(1)
        )
        alone = ScriptedPolicy(population.game, style)
        assert (found == alone.act(*seen_by(alone), np.random.default_rng(1))).all()


def test_a_seat_keeps_the_member_that_it_draws():
    population, rng = Population("for_sale"), np.random.default_rng(0)
    played = bidzoo.rollout("for_sale", population, 4, seed=0, observation=population.observation)
    turns = played.observation, played.action_mask
    _, drawn = population.act_with_memory(*turns, population.new_memory(len(turns[0])), rng)
    assert len(set(drawn)) > 0.9 * len(drawn)
    assert (population.act_with_memory(*turns, drawn, rng)[1] == drawn).all()


def test_tables_are_of_the_baseline_of_one_member_or_mixed_in_their_shares():
    members = Population("for_sale").seated(20_000, 0.2, np.random.default_rng(0))
    assert (members == BASELINE).all(axis=1).mean() == pytest.approx(0.2, abs=0.01)
    assert (members != members[:, :1]).any(axis=1).mean() == pytest.approx(0.8 * 0.35, abs=0.01)


def test_a_pickled_population_plays_alike():
    population = Population("for_sale")
    copied = pickle.loads(pickle.dumps(population))
    one, other = (bidzoo.rollout("for_sale", each, 4, seed=0) for each in (population, copied))
    assert (one.action == other.action).all()
