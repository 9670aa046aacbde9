"""What holds in every game, whatever the options, the deal and the choices."""

import copy
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from positions import REFEREES, full_deal, infos, legal, over, random_habit, random_options, start
from referee_flea_market import BUY, TOKENS
from referee_for_sale import CHECKS

import bidzoo

GAMES = pytest.mark.parametrize("game", list(REFEREES))
RNG = st.integers(0, 2**32).map(random.Random)


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def turns(game, rng, **common):
    """Yields an unscripted game at each turn and at its end, with the action that led there."""
    env, choose = bidzoo.make_env(game, **random_options(game, rng), **common), random_habit(rng)
    env.reset(seed=rng.getrandbits(64))
    yield env, None
    while not over(env):
        env.step(action := choose(legal(env)))
        yield env, action


@seeded(30)
@given(RNG)
def test_for_sale_accounts_for_every_card_and_all_money(rng):
    sold, before = {}, None
    for env, _ in turns("for_sale", rng, observation="recall"):
        view = env.view("player_0")
        buying, n = view.phase == "buying", view.num_players
        if not buying and view.round:
            sold[view.round] = view.last_picks
        places = [view.properties, *view.rival_properties, *sold.values(), view.market * buying]
        assert sorted(card for cards in places for card in cards) == list(view.seen_properties)

        seen = Counter(dict(enumerate(view.seen_checks)))
        assert seen <= Counter(CHECKS)
        assert sum(seen.elements()) == sum(view.check_totals) + sum(view.market) * (not buying)
        assert seen.total() == n * len(sold) + len(view.market) * (not buying)

        assert infos(env, "score") == np.add(view.known_cash, view.check_totals).tolist()
        for seat in range(n if before else 0):
            paid = before.known_cash[seat] - view.known_cash[seat]
            took_a_property = view.property_sum[seat] > before.property_sum[seat]
            assert 0 <= paid <= before.bids[seat] * took_a_property <= before.known_cash[seat]
        before = view
    assert len(view.seen_properties) == n * len(sold) == n * view.rounds


@seeded(40)
@given(RNG)
def test_flea_market_accounts_for_every_token_and_all_money(rng):
    before = None
    for env, action in turns("flea_market", rng):
        view = env.view("player_0")
        held = [token for tokens in view.tokens for token in tokens]
        assert len(held) == len(set(held))
        if before:
            owned = {token for tokens in before.tokens for token in tokens}
            assert owned <= set(held) <= owned | {before.item}
            prices = [p for p, out in zip(before.offers, before.passed, strict=True) if not out]
            to_the_bank = max(prices) if action == BUY and before.owner is None else 0
            new_round = before.phase == "sale" and not any(view.offers)
            bonus = view.bonus if new_round and view.owner is not None else 0
            prize = 10 if len(held) == len(TOKENS) else 0
            assert sum(view.seat_cash) == sum(before.seat_cash) - to_the_bank + bonus + prize
        before = view


@GAMES
@seeded(25)
@given(RNG, st.sampled_from(["table", "recall"]), st.sampled_from(["win", "rank", "margin"]))
def test_masks_are_never_empty_and_observations_stay_in_their_space(game, rng, observation, reward):
    for env, _ in turns(game, rng, observation=observation, reward=reward):
        assert env.state() in env.state_space
        for agent in env.agents:
            seen = env.observe(agent)
            assert seen["observation"] in env.observation_space(agent)["observation"]
            *moves, wait = seen["action_mask"]
            to_move = agent == env.agent_selection and not over(env)
            assert (any(moves), wait) == (to_move, not to_move)
    assert sum(env.rewards.values()) == pytest.approx(0, abs=1e-9)
    assert sum(infos(env, "win_share")) == pytest.approx(1)


def shuffle_the_unseen_cards(referee, deal, _viewer, rng):
    def deck(name, rest):
        return deal[name][: 30 - len(rest)] + rng.sample(rest, len(rest))

    return deal | {
        "properties": deck("properties", referee.property_deck),
        "checks": deck("checks", referee.check_deck),
    }


def roll_the_unseen_dice(referee, deal, viewer, rng):
    twin, now = copy.deepcopy(deal), referee.round
    twin["items"][now + 1 :] = rng.choices(TOKENS, k=len(deal["items"]) - now - 1)
    for number in range(now, len(deal["dice"])):
        for seat in referee.seats:
            if number > now or (referee.phase == "offers" and seat != viewer):
                twin["dice"][number][seat] = rng.choices(range(1, 7), k=3)
    if referee.phase == "offers" and viewer in referee.queue:
        twin["dice"][now][viewer][2] = rng.randint(1, 6)
    return twin


def secret_choices(referee):
    """How many of the latest actions are still secret."""
    if referee.phase == "offers":
        return len(referee.bidders()) - len(referee.queue)
    return len(referee.picks) if referee.phase == "selling" else 0


def all_that_is_given_to(env, agent):
    info = {key: np.asarray(value).tolist() for key, value in env.infos[agent].items()}
    return env.observe(agent).tolist(), info, env.view(agent), env.agent_selection


@pytest.mark.parametrize(
    ("game", "redraw"),
    [("for_sale", shuffle_the_unseen_cards), ("flea_market", roll_the_unseen_dice)],
)
@seeded(150)
@given(RNG, st.sampled_from(["table", "recall"]))
def test_games_that_differ_only_in_secrets_look_the_same(game, redraw, rng, observation):
    options = random_options(game, rng)
    deal, choose, actions = full_deal(game, rng, options), random_habit(rng), []
    referee = REFEREES[game](deal, **options)
    while not referee.over:
        actions.append(choose(referee.choices()))
        referee.play(actions[-1])
    del actions[rng.randrange(len(actions)) :]
    referee = REFEREES[game](deal, **options)
    for action in actions:
        referee.play(action)

    agent = f"player_{(viewer := rng.choice(referee.seats))}"
    options |= {"observation": observation, "layout": "flat"}  # The mask is then in the info.
    env = start(game, **options, **deal)
    twin = start(game, **options, **redraw(referee, deal, viewer, rng))
    for number, action in enumerate(actions):
        env.step(action)
        if number >= len(actions) - secret_choices(referee) and twin.agent_selection != agent:
            action = rng.choice(twin.last()[-1]["action_mask"].nonzero()[0])
        twin.step(action)
    assert all_that_is_given_to(env, agent) == all_that_is_given_to(twin, agent)
