"""The engine against the referees, at every step and for every seat."""

import random
from collections import Counter

import numpy as np
import pytest
from positions import REFEREES, full_deal, infos, mover, over, random_habit, random_options

import bidzoo
from bidzoo.kit import Choice, Members

REWARDS = ("win", "rank", "margin")


class Spelling(dict):
    """The bytes that stand for each value of one field in an observation."""

    def __init__(self, field):
        self.field = field

    def __missing__(self, value):
        field = self.field
        cells = np.zeros((field.rows or 1, *field.row_shape), np.float32)
        for index, row in enumerate(value if field.rows else [value]):
            if isinstance(field, Members):
                held = [row] if isinstance(field, Choice) else row
                cells[index] = [member in held for member in field.of]
            else:
                cells[index] = row
        return self.setdefault(value, (cells / field.scale).tobytes())


class Comparison:
    """Plays games with these options on the engine and the referee side by side.

    `env.view` is too slow to call a million times, so the referee's views are spelled out as
    observations instead. That also checks the padding, which a view leaves out.
    """

    def __init__(self, game, options, reward):
        self.game, self.options, self.reward = game, options, reward
        self.env = bidzoo.make_env(game, observation="recall", reward=reward, **options)
        self.spellings = [(f.name, Spelling(f)) for f in bidzoo.get_game(game).fields.at["recall"]]

    def play(self, rng, *, by_name):
        deal, choose = full_deal(self.game, rng, self.options), random_habit(rng)
        env, referee = self.env, REFEREES[self.game](deal, **self.options)
        env.reset(seed=0, options={"deal": deal})
        actions = []
        try:
            while not referee.over:
                assert not over(env)
                assert mover(env) == referee.mover
                self.compare_seats(referee, by_name)
                actions.append(choose(referee.choices()))
                env.step(actions[-1])
                referee.play(actions[-1])
            self.compare_seats(referee, by_name=True)
            self.compare_endings(referee)
        except AssertionError as error:
            error.add_note(f"options={self.options}\ndeal={deal}\nactions={actions}")
            raise
        return referee

    def compare_seats(self, referee, by_name):
        env = self.env
        for seat, (agent, view) in enumerate(zip(env.agents, referee.views(), strict=True)):
            seen = env.observe(agent)
            spelled = b"".join([spelling[view[name]] for name, spelling in self.spellings])
            if by_name or seen["observation"].tobytes() != spelled:
                assert vars(env.view(agent)) == view
                assert seen["observation"].tobytes() == spelled
            assert seen["action_mask"].nonzero()[0].tolist() == referee.legal(seat)
        assert infos(env, "score") == referee.scores()
        if not referee.over:
            assert not any([*env.rewards.values(), *infos(env, "rank"), *infos(env, "win_share")])

    def compare_endings(self, referee):
        env = self.env
        assert list(env.truncations.values()) == [referee.truncated] * referee.n
        assert list(env.terminations.values()) == [not referee.truncated] * referee.n
        assert infos(env, "rank") == referee.ranks()
        assert infos(env, "win_share") == pytest.approx(referee.win_shares())
        assert list(env.rewards.values()) == pytest.approx(referee.rewards(self.reward))


def compare(game, options, rng, games_a_reward):
    for reward in REWARDS:
        comparison = Comparison(game, options, reward)
        for number in range(games_a_reward):
            yield comparison.play(rng, by_name=number == 0 and reward == "win")


def compare_overrides(game, games):
    rng = random.Random(game)
    for _ in range(games):
        comparison = Comparison(game, random_options(game, rng), rng.choice(REWARDS))
        yield comparison.play(rng, by_name=False)


def what_parts_the_leaders(referee):
    """The index of the first entry of the standings in which the best two differ, if any."""
    first, second = sorted(referee.standings(), reverse=True)[:2]
    return next((k for k in range(len(first)) if first[k] != second[k]), "nothing")


def how_it_ended(referee):
    if referee.truncated or referee.special_ending:
        return "truncated" if referee.truncated else "special ending"
    return "sale" if any(referee.prices) else "bonus"


@pytest.mark.parametrize("num_players", [3, 4, 5, 6])
@pytest.mark.parametrize("rules", ["base", "gryphon", "iello"])
def test_for_sale_agrees_with_the_referee(rules, num_players):
    options, rng = {"rules": rules, "num_players": num_players}, random.Random(rules * num_players)
    ends = list(compare("for_sale", options, rng, games_a_reward=30))
    assert any(sum(referee.cash) <= num_players for referee in ends), "no costly auctions"


def test_for_sale_agrees_under_overrides_and_at_every_kind_of_tie():
    ties = Counter(map(what_parts_the_leaders, compare_overrides("for_sale", 500)))
    assert ties.keys() == {0, 1, 2, "nothing"}  # Score, cash, best property, or a shared win.


@pytest.mark.parametrize("num_players", [3, 4, 5])
def test_flea_market_agrees_with_the_referee(num_players):
    options = {"num_players": num_players, "max_rounds": 60}  # Scripting 500 rounds is slow.
    ends = compare("flea_market", options, random.Random(num_players), games_a_reward=50)
    assert set(map(how_it_ended, ends)) >= {"sale", "bonus", "special ending"}


def test_flea_market_agrees_under_overrides_and_at_every_kind_of_ending():
    ends = list(compare_overrides("flea_market", 600))
    assert set(map(how_it_ended, ends)) == {"sale", "bonus", "special ending", "truncated"}
    assert set(map(what_parts_the_leaders, ends)) == {0, 1, "nothing"}  # Cash, tokens, or shared.


@pytest.mark.parametrize(
    ("game", "options", "twist"),
    [
        ("for_sale", {"num_players": 4}, {"pass_rounding": "up"}),
        ("flea_market", {"num_players": 4, "max_rounds": 60}, {"bonus_track": [1] * 16}),
    ],
)
def test_the_comparison_notices_an_engine_with_other_rules(game, options, twist):
    comparison = Comparison(game, options | twist, "win")
    comparison.options = options
    with pytest.raises(AssertionError):
        comparison.play(random.Random(0), by_name=False)
