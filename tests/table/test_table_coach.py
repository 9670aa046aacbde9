"""The coach's hints and reviews."""

import numpy as np
import pytest
from table_client import Guest, Habitual

import bidzoo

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
    # Before a card is bought, the best move is worth about a fair share, and all one's cash less.
    chances = [move["chance"] for move in hint["moves"]]
    assert 0.1 < max(chances) < 0.5
    assert chances[14] < max(chances) - hint["margin"]
    assert guest.post(table, "/hint", turn=1).status_code == 409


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


def test_a_review_names_at_most_three_decisions_the_costliest_first():
    guest = Guest(deal={"first_player": 0})
    table = guest.deal()
    guest.finish(table, choice=-1)
    mistakes = reviewed(guest, table)["mistakes"]
    costs = [mistake["cost"] for mistake in mistakes]
    assert costs == sorted(costs, reverse=True)
    assert len(costs) <= 3
    assert mistakes[0]["played"] == "Bid $14k"


def test_the_searching_champion_can_be_a_rival():
    guest = Guest(opponents=["champion-search"], num_players=3)
    state = guest.finish(guest.deal(options={"rounds": "2"}))
    assert (state["problem"], len(state["standings"])) == (None, 3)


def test_a_game_with_no_champion_has_no_coach_and_says_so(monkeypatch):
    monkeypatch.setattr("bidzoo_app._table._roster.list_policies", lambda _game: ["random"])
    guest = Guest(opponents=(), deal={"first_player": 0})
    entry = guest.http.get("/api/menu").json()["games"][0]
    answer = guest.post(guest.deal(), "/hint", turn=0)
    assert answer.json()["error"] == entry["no_coach"]
    assert entry["no_coach"] == "For Sale has no champion, so there is no coach."
    assert set(entry["usual_rivals"]) == {"random"}
