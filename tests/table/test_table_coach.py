"""The coach's hints and reviews, in positions whose answers hold for any champion."""

import itertools

import numpy as np
import pytest
from table_client import Guest, Habitual

import bidzoo
from bidzoo_app._table._roster import Roster

KEEP, PASS, BUY = 0, 3, 4


def reviewed(guest, table, seat=0):
    progress = [0]
    while (review := guest.post(table, "/review", seat=seat).json())["done"] < review["steps"]:
        assert review["done"] > progress[-1]
        progress.append(review["done"])
    return review


@pytest.fixture
def on_the_brink():
    """Blue owns token 9 and has $21 of the $33 needed. The person may now pay Blue $12 for it."""
    dice = [[[1, 1], [1, 2], [1, 1]], [[6, 6], [], [1, 1]]]
    deal = {"first_player": 0, "items": [9, 9], "dice": dice}
    guest = Guest("flea_market", opponents=[Habitual(KEEP, BUY)], num_players=3, deal=deal)
    table = guest.deal(options={"target_cash": "33"})
    for _ in range(2):
        guest.move(table, KEEP).raise_for_status()
    return guest, table


def test_a_hint_gives_the_champions_own_probabilities_for_each_legal_move():
    guest = Guest(deal={"first_player": 0})
    table = guest.deal()
    hint = guest.post(table, "/hint", turn=0).json()
    env = bidzoo.make_env("for_sale")
    env.reset(seed=1, options={"deal": {"first_player": 0}})
    seen, champion = env.last()[0], bidzoo.load_policy("champion", "for_sale")
    expected = champion.probabilities(seen["observation"][None], seen["action_mask"][None])[0]
    assert [move["action"] for move in hint["moves"]] == list(range(15))
    np.testing.assert_allclose([move["probability"] for move in hint["moves"]], expected[:15])
    assert guest.post(table, "/hint", turn=1).status_code == 409


def test_a_hint_finds_the_chances_that_can_be_counted():
    """In a game of one round, Blue has passed and Gold has bid $1k."""
    guest = Guest(opponents=[Habitual(), Habitual(1)], deal={"first_player": 1})
    hint = guest.post(guest.deal(options={"rounds": "1"}), "/hint", turn=2).json()
    chances = {move["label"]: move["chance"] for move in hint["moves"]}
    # A pass takes the middle check, and wins if Gold's is at most $1k better.
    draws = itertools.combinations(sorted([0, *range(2, 16)] * 2), 3)
    exact = np.mean([top - middle <= 1 for _, middle, top in draws])
    assert 0.02 < hint["margin"] < 0.1
    assert chances["Pass"] == pytest.approx(exact, abs=2 * hint["margin"])
    assert chances["Bid $14k"] < 0.02


def test_a_hint_sees_that_a_purchase_hands_over_the_win(on_the_brink):
    guest, table = on_the_brink
    hint = guest.post(table, "/hint", turn=guest.state(table)["turn"]).json()
    chances = {move["label"]: move["chance"] for move in hint["moves"]}
    assert chances["Buy for $12"] == 0 < chances["Pass"]
    assert "other rules" in hint["warning"]


def test_the_review_finds_the_move_that_threw_the_game_away(on_the_brink):
    guest, table = on_the_brink
    turn = guest.state(table)["turn"]
    assert guest.move(table, BUY).json()["verdict"] == "Blue won"
    review = reviewed(guest, table)
    assert [point["played"] for point in review["points"]] == ["Keep both"] * 2 + ["Buy for $12"]
    assert (review["points"][-1]["chance"], review["result"]) == (0, 0)
    worst = review["mistakes"][0]
    assert (worst["turn"], worst["played"], worst["better"]) == (turn, "Buy for $12", "Pass")
    assert worst["cost"] > worst["margin"] > 0
    assert reviewed(guest, table, seat=1)["result"] == 1


def test_a_review_names_the_three_costliest_decisions_in_order(monkeypatch):
    class LowerIsBetter:
        def win_chances(self, observations, masks, rng):
            return np.where(masks, 1 - np.arange(62) / 100, np.nan)

    monkeypatch.setattr(Roster, "search", lambda *_: LowerIsBetter())
    guest = Guest(opponents=[Habitual()], deal={"first_player": 0})
    table = guest.deal()
    state, gaps = guest.state(table), []
    while state["question"]:
        best, worst = (state["question"]["moves"][end] for end in (0, -1))
        gaps.append((worst["action"] - best["action"], worst["label"], best["label"]))
        state = guest.move(table, worst["action"]).json()
    mistakes = reviewed(guest, table)["mistakes"]
    found = [(round(100 * m["cost"]), m["played"], m["better"]) for m in mistakes]
    assert found == sorted(gaps, reverse=True)[:3]


def test_the_searching_champion_can_be_a_rival():
    guest = Guest(opponents=["champion-search"], num_players=3)
    state = guest.finish(guest.deal(options={"rounds": "2"}))
    assert (state["problem"], len(state["standings"])) == (None, 3)


def test_a_game_with_no_champion_has_no_coach_and_says_so(monkeypatch):
    monkeypatch.setattr("bidzoo_app._table._roster.list_policies", lambda _game: ["random"])
    guest = Guest(opponents=(), deal={"first_player": 0})
    entry = guest.menu()["games"][0]
    answer = guest.post(guest.deal(), "/hint", turn=0)
    assert answer.json()["error"] == entry["no_coach"]
    assert entry["no_coach"] == "For Sale has no champion, so there is no coach."
    assert set(entry["usual_rivals"]) == {"random"}
