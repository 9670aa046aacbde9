"""Every scripted style is legal, repeatable, and as strong as it is meant to be."""

from functools import cache

import numpy as np
import pytest
from player_games import GAMES, STYLE_IDS, STYLES, dealt, fair_shares, usual_tables

import bidzoo
from bidzoo.kit._compile import kernel
from bidzoo.policies._scripted import HABIT_LIMIT

EXTREMES = {
    "for_sale": [
        {"num_players": 3, "starting_cash": 0},
        {"num_players": 3, "starting_cash": 1, "rounds": 10},
        {"num_players": 3, "starting_cash": 30, "rounds": 1},
        {"num_players": 6, "starting_cash": 30, "rounds": 2, "pass_rounding": "up"},
    ],
    "flea_market": [
        {"num_players": 3, "starting_cash": 0, "target_cash": 1},
        {"num_players": 5, "starting_cash": 3, "bonus_track": [0] * 16, "max_rounds": 40},
        {"num_players": 4, "starting_cash": 44},
        {"num_players": 3, "target_cash": 10_000, "max_rounds": 40},
        {"num_players": 5, "starting_cash": 9_990, "target_cash": 10_000},
        {"num_players": 4, "bonus_track": [10_000] * 16},
    ],
}
every_style = pytest.mark.parametrize(("game", "style"), STYLES, ids=STYLE_IDS)
every_game = pytest.mark.parametrize("game", GAMES, ids=lambda game: game.name)


@cache
def positions(game):
    """Observations, masks and legal sets of real choices, from good and bad play at all tables."""
    rng, found = np.random.default_rng(1), []
    policies = [bidzoo.load_policy(name, game) for name in ("random", "steady", "heuristic")]
    for options in usual_tables(game) + EXTREMES[game.name]:
        tables = dealt(game, options, 30)
        while len(rows := np.flatnonzero(~tables.over)):
            seen, masks = tables.observe(rows, "table")
            free = masks.sum(axis=1) > 1
            found.append((seen[free], masks[free], tables.legal[rows][free]))
            tables.play(rows, np.choose(rows % 3, [p.act(seen, masks, rng) for p in policies]))
    return [np.concatenate(part) for part in zip(*found, strict=True)]


@cache
def wish_kernel(choose):
    """A style's own choices. A policy would replace an illegal one, and so hide it."""

    def wish(sights, legal, habits, keys, wishes):
        for row in range(len(sights)):
            wishes[row] = choose(sights[row], legal[row], habits[row], keys[row])

    return kernel(wish)


@every_style
def test_a_style_wishes_only_for_legal_actions(game, style):
    seen, masks, legal = positions(game)
    rng, policy, count = np.random.default_rng(2), bidzoo.load_policy(style.name, game), len(seen)
    absurd = np.repeat(policy.own, count)
    for name in style.habits:
        absurd[name] = rng.choice([-HABIT_LIMIT, -1, 0, 1, HABIT_LIMIT], count)
    sights, wishes = game.fields.sights(seen), np.empty(count, np.int64)
    for habits in (np.repeat(policy.own, count), policy._random_habits(count, rng), absurd):
        wish_kernel(style.choose)(
            sights, legal, habits, rng.bit_generator.random_raw(count), wishes
        )
        assert wishes.min() >= 0
        assert masks[np.arange(count), wishes].all()


@every_style
def test_the_seed_decides_a_styles_luck(game, style):
    seen, masks, _ = positions(game)
    noisy = {name: high for name, (_, high) in style.ranges.items() if "noise" in name}
    policy = bidzoo.load_policy(style.name, game, **noisy)
    first, again, other = (policy.act(seen, masks, np.random.default_rng(s)) for s in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@every_style
def test_every_habit_lies_in_its_range_and_matters(game, style):
    seen, masks, _ = (part[::3] for part in positions(game))
    policy = bidzoo.load_policy(style.name, game)
    assert list(style.ranges) == list(style.habits)
    for name, (low, high) in style.ranges.items():
        assert low <= style.habits[name] <= high, name
        habits, moves = policy._random_habits(len(seen), np.random.default_rng(5)), []
        for value in (low, high):
            habits[name] = value
            moves.append(policy.act_by(seen, masks, np.random.default_rng(5), habits))
        assert not np.array_equal(*moves), name


@every_game
def test_no_two_styles_play_alike(game):
    seen, masks, _ = positions(game)
    rng = np.random.default_rng(6)
    moves = [bidzoo.load_policy(style.name, game).act(seen, masks, rng) for style in game.styles]
    for index, own in enumerate(moves):
        assert all(np.mean(own != other) > 0.05 for other in moves[:index])


@every_game
def test_two_styles_of_their_own_design_are_held_out(game):
    trained_on = [style for style in game.styles if not style.held_out]
    held_out = {style.choose for style in game.styles if style.held_out}
    assert trained_on[0].name == "heuristic"
    assert len(trained_on) >= 4
    assert len(held_out - {style.choose for style in trained_on}) == 2


@every_game
def test_each_row_can_have_habits_of_its_own(game):
    seen, masks, _ = positions(game)
    policy = bidzoo.load_policy("steady", game)
    pair = policy._random_habits(2, np.random.default_rng(7))
    turns = np.arange(len(seen)) % 2
    mixed = policy.act_by(seen, masks, np.random.default_rng(8), pair[turns])
    for turn, habits in enumerate(pair):
        alone = bidzoo.load_policy("steady", game, **{n: habits[n] for n in pair.dtype.names})
        actions = alone.act(seen, masks, np.random.default_rng(8))
        assert np.array_equal(mixed[turns == turn], actions[turns == turn])


def interval(game, lone, field, tables, games):
    shares = np.concatenate(
        [fair_shares(game, lone, field, t, games // len(tables)) for t in tables]
    )
    margin = 1.96 * shares.std() / np.sqrt(len(shares))
    return shares.mean() - margin, shares.mean() + margin


@pytest.mark.parametrize(
    ("game", "opponent"),
    [(game, style.name) for game in GAMES for style in game.styles[1:] if not style.held_out],
    ids=lambda value: getattr(value, "name", value),
)
def test_heuristic_beats_the_training_styles_in_both_directions(game, opponent):
    assert interval(game, "heuristic", opponent, usual_tables(game), 4800)[0] > 1.05
    assert interval(game, opponent, "heuristic", usual_tables(game), 4800)[1] < 0.95


@every_game
def test_the_held_out_styles_are_strong_but_lose_among_heuristics(game):
    for style in (style for style in game.styles if style.held_out):
        low, high = interval(game, style.name, "heuristic", usual_tables(game), 4800)
        assert 0.6 < low < high < 0.95


@every_style
def test_every_style_beats_random(game, style):
    assert interval(game, style.name, "random", [{"num_players": 4}], 1000)[0] > 1.1


@pytest.mark.parametrize(
    ("game", "options"),
    [(game, options) for game in GAMES for options in usual_tables(game)]
    + [
        (GAMES[0], {"num_players": 3, "starting_cash": 0}),
        (GAMES[0], {"num_players": 6, "starting_cash": 30, "rounds": 2}),
        (GAMES[1], {"num_players": 4, "starting_cash": 10, "target_cash": 100}),
        (GAMES[1], {"num_players": 4, "starting_cash": 36}),
    ],
    ids=str,
)
def test_heuristic_beats_random_at_every_table(game, options):
    assert interval(game, "heuristic", "random", [options], 400)[0] > 1.25
