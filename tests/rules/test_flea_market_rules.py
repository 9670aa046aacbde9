"""Flea Market's worked examples and decisions, as docs/reference/flea_market.md gives them."""

from functools import partial

import numpy as np
import pytest
from positions import each, infos, legal, mover, over, play, start
from referee_flea_market import BUY, KEEP, PASS, ROLL_HIGHER, ROLL_LOWER, TOKENS, WAIT

deal = partial(start, "flea_market")


def keep_all(env):
    while env.view("player_0").phase == "offers":
        env.step(KEEP)


def pass_rounds(env, rounds):
    """Nobody rolls again or buys, so each new item goes to that round's Agent."""
    for _ in range(rounds):
        keep_all(env)
        while env.view("player_0").phase == "sale":
            env.step(PASS)


def tokens(env):
    return list(env.view("player_0").tokens)


# Worked examples


def test_offers_choose_from_the_highest_down_and_the_bank_gets_the_price():
    env = deal(num_players=4, items=[9, 10], dice=[[[3, 4], [5, 5], [1, 2], [2, 6]]])
    keep_all(env)
    assert env.view("player_0").offers == (7, 10, 3, 8)
    assert play(env, PASS, PASS, BUY) == [1, 3, 0]
    assert each(env, "cash") == [17, 24, 24, 24]
    assert tokens(env) == [(9,), (), (), ()]


def test_bonus_of_four_and_a_sale_for_seven_make_the_owner_eleven_richer():
    env = deal(items=[3, 4, 5, 6, 7, 8, 3, 9], dice=[[]] * 6 + [[None, [3, 4], [1, 1]]])
    pass_rounds(env, 6)
    assert env.view("player_0").bonus == 4
    play(env, KEEP, KEEP, BUY)
    assert each(env, "cash") == [24 + 11, 24 - 7, 24]
    assert tokens(env) == [(6,), (3, 4, 7), (5, 8)]


# Decisions


@pytest.mark.parametrize(
    ("options", "track"),
    [
        ({}, [0, 1, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10]),
        ({"bonus_track": range(20, 36)}, list(range(20, 36))),
    ],
)
@pytest.mark.parametrize("items", [TOKENS, TOKENS[::-1]])
def test_with_k_tokens_off_the_board_the_bonus_is_the_kth_entry(options, track, items):
    env, bonuses = deal(items=items, **options), []
    for _ in items:
        bonuses.append(env.view("player_0").bonus)
        pass_rounds(env, 1)
    assert bonuses == track


@pytest.mark.parametrize(("cash", "choices"), [(6, [PASS]), (7, [PASS, BUY])])
def test_a_player_who_cannot_pay_can_only_pass(cash, choices):
    env = deal(starting_cash=cash, dice=[[[3, 4], [1, 1], [1, 1]]])
    keep_all(env)
    assert (mover(env), legal(env)) == (0, choices)


def test_everyone_starts_with_24_and_45_wins():
    env = deal()
    assert each(env, "cash") == [24] * 3
    assert each(env, "target_cash") == [45] * 3


def test_max_rounds_truncates_and_ranks_by_money_then_tokens_without_the_prize():
    env = deal(max_rounds=2, items=[3, 4, 3], dice=[[], [[1, 1], [1, 1], [6, 6]]])
    pass_rounds(env, 1)
    play(env, KEEP, KEEP, KEEP, BUY)
    assert all(env.truncations.values())
    assert not any(env.terminations.values())
    assert (infos(env, "score"), infos(env, "rank")) == ([24, 24, 12], [1, 2, 3])


def test_a_game_is_cut_short_after_500_rounds_by_default():
    env = deal(items=[7] * 501)  # With one token off the board the bonus stays 0.
    play(env, KEEP, KEEP, KEEP, PASS, PASS, PASS, *[KEEP, KEEP, PASS, PASS] * 498)
    assert not over(env)
    play(env, KEEP, KEEP, PASS, PASS)
    assert all(env.truncations.values())


# A round


def test_the_owner_gets_the_bonus_at_once_and_keeps_an_item_that_nobody_buys():
    env = deal(items=[3, 4, 3, 5])
    pass_rounds(env, 2)
    assert each(env, "cash") == [25, 24, 24]
    pass_rounds(env, 1)
    assert each(env, "cash") == [25, 24, 24]
    assert tokens(env) == [(3,), (4,), ()]


def test_offers_go_clockwise_from_the_agent_without_the_owner():
    env = deal(num_players=4, first_player=2, items=[3, 3])
    pass_rounds(env, 1)
    assert (env.view("player_2").dice, legal(env, "player_2")) == ((0, 0), [WAIT])
    assert play(env, KEEP, KEEP, KEEP) == [3, 0, 1]
    assert env.view("player_0").phase == "sale"


def test_a_player_keeps_both_dice_or_rolls_one_again_once():
    env = deal(dice=[[[5, 2, 3]] * 3])
    play(env, KEEP, ROLL_LOWER, ROLL_HIGHER)
    assert each(env, "dice") == [(2, 5), (3, 5), (2, 3)]
    assert legal(env) == [PASS, BUY]


def test_equal_dice_leave_all_three_choices_legal():
    assert legal(deal(dice=[[[4, 4]]])) == [KEEP, ROLL_LOWER, ROLL_HIGHER]


def test_offers_are_secret_until_all_have_decided():
    env = deal(dice=[[[1, 2], [3, 4], [5, 6]]])
    play(env, KEEP, KEEP)
    assert each(env, "offers") == [(0, 0, 0)] * 3
    play(env, KEEP)
    assert each(env, "offers") == [(3, 7, 11), (7, 11, 3), (11, 3, 7)]


def test_equal_offers_choose_clockwise_starting_with_the_agent():
    env = deal(num_players=5, first_player=2, dice=[[[3, 4], [6, 6], [2, 5], [1, 1], [1, 6]]])
    keep_all(env)
    assert play(env, *[PASS] * 5) == [1, 2, 4, 0, 3]


def test_an_unowned_item_that_nobody_buys_goes_free_to_the_agent():
    env = deal(first_player=1, items=[12, 13])
    pass_rounds(env, 1)
    assert (tokens(env), each(env, "cash")) == ([(), (12,), ()], [24, 24, 24])


def test_the_next_seat_becomes_the_agent():
    env = deal(first_player=2, items=[3, 4])
    pass_rounds(env, 1)
    assert each(env, "agent") == [0, 2, 1]


def test_recall_equals_table():
    table, recall = (deal(observation=name).observe("player_1") for name in ("table", "recall"))
    assert np.array_equal(table["observation"], recall["observation"])


# The end


@pytest.mark.parametrize(("starting_cash", "ends"), [(33, False), (34, True)])
def test_a_sale_that_reaches_45_wins_at_that_moment(starting_cash, ends):
    env = deal(starting_cash=starting_cash, items=[3, 3, 4], dice=[[], [None, [5, 6], [1, 1]]])
    pass_rounds(env, 1)
    play(env, KEEP, KEEP, BUY)
    assert all(env.terminations.values()) == ends
    assert infos(env, "win_share") == [ends, 0, 0]


def test_a_bonus_that_reaches_45_wins_before_any_offer():
    env = deal(starting_cash=44, items=[3, 4, 4])
    pass_rounds(env, 2)
    assert all(env.terminations.values())
    assert (infos(env, "score"), infos(env, "win_share")) == ([44, 45, 44], [0, 1, 0])


def test_special_ending_finishes_the_round_and_then_pays_ten_without_a_bonus():
    env = deal(items=[*TOKENS, 4])
    pass_rounds(env, 15)
    assert (over(env), env.view("player_0").item) == (False, 18)
    pass_rounds(env, 1)
    assert all(env.terminations.values())
    assert infos(env, "score") == [24, 34, 24]
    assert infos(env, "rank") == [2, 1, 3]  # `player_0` was the Agent six times, the others five.


def test_special_ending_is_shared_by_players_level_in_money_and_tokens():
    last_round = [[1, 1], [1, 1], [1, 1], [6, 6]]
    env = deal(num_players=4, items=[*TOKENS, 18], dice=[[]] * 15 + [last_round])
    pass_rounds(env, 15)
    keep_all(env)
    play(env, BUY)
    assert infos(env, "score") == [24, 24, 24, 24 - 12 + 10]
    assert infos(env, "win_share") == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0])


def test_special_ending_comes_before_truncation_in_the_same_round():
    env = deal(max_rounds=16, items=[*TOKENS, 3])
    pass_rounds(env, 16)
    assert all(env.terminations.values())
    assert infos(env, "score") == [34, 24, 24]
