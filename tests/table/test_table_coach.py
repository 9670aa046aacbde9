"""The coach's hints and reviews, in positions whose answers hold for any master."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from table_client import Guest, Habitual, serve

import bidzoo
from bidzoo_app._table import _roster
from bidzoo_training.grading import _judges
from bidzoo_training.networks import new_network
from bidzoo_training.players import policy_for
from bidzoo_training.portable import Architecture
from fake_master import FakeMaster

KEEP, PASS, BUY = 0, 3, 4
SELL = 30


class Oracle(FakeMaster):
    """A master with given probabilities and chances."""

    observation, name = "recall", "oracle"

    def __init__(self, likes, chances):
        self.likes, self.chances = likes, chances

    def act(self, observations, masks, rng):
        return self.probabilities(observations, masks).argmax(axis=1)

    def probabilities(self, observations, masks):
        likes = masks * np.array([self.likes.get(action, 1e-4) for action in range(masks.shape[1])])
        return likes / likes.sum(axis=1, keepdims=True)

    def win_chances(self, observations, masks, rng):
        chances = np.array([self.chances.get(action, 0.1) for action in range(masks.shape[1])])
        return np.where(masks, chances, np.nan)


def coached_by(oracle):
    """Sets a table of two rounds, at which the person gets 3 and 23 if everybody passes."""
    deal = {"first_player": 0, "properties": [3, 17, 29, 5, 23, 30]}
    guest = Guest(opponents=[Habitual()], num_players=3, deal=deal, master=oracle)
    return guest, guest.deal(options={"rounds": "2"})


def hint_at(guest, table):
    return guest.post(table, "/hint", turn=guest.state(table)["turn"]).json()


def graded(hint, grade):
    return [move["label"] for move in hint["moves"] if move["grade"] == grade]


def reviewed(guest, table, seat=0):
    progress = [0]
    while True:
        review = guest.post(table, "/review", seat=seat).json()
        assert len(review["decisions"]) > progress[-1]
        progress.append(len(review["decisions"]))
        if progress[-1] == review["steps"]:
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


def test_a_hint_gives_the_coachs_own_probabilities_for_each_legal_move():
    guest = Guest(deal={"first_player": 0})
    table = guest.deal()
    hint = guest.post(table, "/hint", turn=0).json()
    env = bidzoo.make_env("for_sale", observation="recall")
    env.reset(seed=1, options={"deal": {"first_player": 0}})
    seen, coach = env.last()[0], bidzoo.load_policy("master", "for_sale")
    expected = coach.probabilities(seen["observation"][None], seen["action_mask"][None])[0]
    assert hint["moment"].startswith("Buying, round 1 of 5: ")
    assert [move["action"] for move in hint["moves"]] == list(range(15))
    np.testing.assert_allclose([move["probability"] for move in hint["moves"]], expected[:15])
    assert guest.post(table, "/hint", turn=1).status_code == 409


def test_a_hint_sees_that_a_purchase_hands_over_the_win(on_the_brink):
    guest, table = on_the_brink
    hint = guest.post(table, "/hint", turn=guest.state(table)["turn"]).json()
    chances = {move["label"]: move["chance"] for move in hint["moves"]}
    assert chances["Buy for $12"] == 0 < chances["Pass"]
    assert hint["advice"] == "Pass, because paying $12 would give Blue the win."
    assert (
        hint["moment"] == "Token 9 from Blue, price $12, with you $9 and Blue $12 from the target"
    )


def test_a_small_gap_is_about_as_good():
    hint = hint_at(*coached_by(Oracle({2: 1}, {2: 0.504, 3: 0.5, 0: 0.404})))
    assert (graded(hint, "advised"), graded(hint, "equal")) == (["Bid $2k"], ["Bid $3k"])
    assert hint["advice"] == "Bid $2k, because staying in may bring 17 or 29, where a pass takes 3."
    assert hint["comparison"] == (
        'That wins 10.0 more games in 100 than "Pass". "Bid $3k" is about as good.'
    )


def test_a_hint_says_when_nothing_can_change_the_result():
    likes = {SELL + 3: 0.4, SELL + 23: 0.6}
    guest, table = coached_by(Oracle(likes, dict.fromkeys(likes, 0.001)))
    for _ in range(2):
        guest.move(table, 0)
    hint = hint_at(guest, table)
    assert sorted(graded(hint, "advised") + graded(hint, "equal")) == ["Sell 23", "Sell 3"]
    assert hint["comparison"].startswith("The game is all but decided: ")


def test_no_reason_is_given_where_no_fact_speaks_for_the_advice():
    """In the last auction, a bid of $1k could bring 29 for 3, and would cost nothing if topped."""
    deal = {"first_player": 0, "properties": [3, 17, 29]}
    oracle = Oracle({0: 1000}, {0: 0.56, 1: 0.5})
    guest = Guest(opponents=[Habitual()], num_players=3, deal=deal, master=oracle)
    hint = hint_at(guest, guest.deal(options={"rounds": "1"}))
    assert (hint["advice"], graded(hint, "equal")) == ("Pass.", [])
    assert hint["comparison"] == 'That wins 6.0 more games in 100 than "Bid $1k".'


def test_who_is_far_behind_is_still_told_not_to_hand_over_the_win():
    """The gap is a fifth of a point, but it is all that is left."""
    dice = [[[1, 1], [1, 2], [1, 1]], [[6, 6], [], [1, 1]]]
    guest = Guest(
        "flea_market",
        opponents=[Habitual(KEEP, BUY)],
        num_players=3,
        deal={"first_player": 0, "items": [9, 9], "dice": dice},
        master=Oracle({PASS: 1}, {PASS: 0.002, BUY: 0}),
    )
    table = guest.deal(options={"target_cash": "33"})
    for _ in range(2):
        guest.move(table, KEEP)
    assert hint_at(guest, table)["advice"] == "Pass, because paying $12 would give Blue the win."


def test_either_of_two_equal_dice_is_one_move():
    oracle = Oracle({1: 0.45, 2: 0.55}, {KEEP: 0.2, 1: 0.3, 2: 0.301})
    deal = {"first_player": 0, "items": [10], "dice": [[[1, 1]]]}
    guest = Guest("flea_market", opponents=[Habitual()], deal=deal, master=oracle)
    hint = hint_at(guest, guest.deal())
    assert [move["label"] for move in hint["moves"]] == ["Keep both", "Roll the 1 again"]
    assert hint["moves"][1]["probability"] == pytest.approx(1, abs=0.001)
    assert hint["comparison"] == 'That wins 10.1 more games in 100 than "Keep both".'


@pytest.mark.parametrize("reroll", [1, 2])
def test_two_equal_dice_share_the_button_that_the_hint_marks(browser, reroll):
    deal = {"first_player": 0, "items": [10], "dice": [[[1, 1]]]}
    oracle = Oracle({reroll: 1}, {reroll: 0.3})
    server = serve("flea_market", opponents=Habitual(), deal=deal, master=oracle)
    try:
        with browser.new_page() as page:
            page.goto(server.url)
            page.get_by_role("button", name="Deal").click()
            page.locator(".ask").dispatch_event("click")
            expect(page.locator(".move.advised")).to_contain_text("Roll the 1 again")
            expect(page.locator(".move")).to_have_count(2)
    finally:
        server.stop()


def test_a_reason_must_speak_for_every_move_that_is_as_good():
    """$14k cannot be topped, but that is not why it is good if $2k is too."""
    alone = hint_at(*coached_by(Oracle({14: 1}, {14: 0.5, 0: 0.4})))
    tied = hint_at(*coached_by(Oracle({14: 1}, {14: 0.5, 2: 0.499, 0: 0.4})))
    assert alone["advice"].startswith("Bid $14k, because nobody can top that bid")
    assert tied["advice"] == "Bid $14k."
    assert tied["comparison"] == 'It is a close call: "Bid $2k" is about as good.'


def test_the_coach_knows_the_last_round_and_that_a_purchase_then_loses():
    """All have $24, and only the person has a token. If all pass, Gold gets one too, and ties."""
    dice = [[[1, 1]] * 3, [[], [1, 1], [1, 1]], [[3, 3], [1, 1], [1, 1]]]
    deal = {"first_player": 0, "items": [3, 3, 10], "dice": dice}
    guest = Guest("flea_market", opponents=[Habitual(KEEP, PASS)], num_players=3, deal=deal)
    table = guest.deal(options={"max_rounds": "3"})
    for action in (KEEP, PASS, KEEP):
        state = guest.move(table, action).json()
    assert state["frames"][-1]["centre"]["detail"].endswith("This is the last round.")
    assert state["terms"].endswith("If nobody has won after round 3, most money wins.")
    hint = hint_at(guest, table)
    chances = {move["label"]: move["chance"] for move in hint["moves"]}
    assert chances["Buy for $6"] == 0
    assert chances["Pass"] > 0.3
    assert hint["advice"].startswith("Pass, because this is the last round")
    assert guest.move(table, PASS).json()["verdict"]
    assert state["turn"] not in [mistake["turn"] for mistake in reviewed(guest, table)["mistakes"]]


def test_under_rules_that_the_master_does_not_cover_there_is_no_hint(monkeypatch):
    monkeypatch.undo()
    guest = Guest("flea_market", opponents=[Habitual()])
    table = guest.deal(options={"target_cash": "60"})
    refusal = guest.post(table, "/hint", turn=guest.state(table)["turn"])
    assert refusal.status_code >= 400
    assert "bidzoo train flea_market-judge --target-cash 60 --players 4" in refusal.text
    assert "advice" in hint_at(guest, guest.deal())


def test_the_review_finds_the_move_that_threw_the_game_away(on_the_brink):
    guest, table = on_the_brink
    turn = guest.state(table)["turn"]
    assert guest.move(table, BUY).json()["verdict"] == "Blue won"
    review = reviewed(guest, table)
    assert [made["played"] for made in review["decisions"]] == ["Keep both"] * 2 + ["Buy for $12"]
    assert (review["decisions"][-1]["chance"], review["result"]) == (0, 0)
    worst = review["mistakes"][0]
    assert (worst["turn"], worst["played"], worst["better"]) == (turn, "Buy for $12", "Pass")
    assert worst["moment"].startswith("Round 2: Token 9 from Blue, price $12")
    assert worst["cost"] > 0
    assert reviewed(guest, table, seat=1)["result"] == 1


@pytest.mark.parametrize(
    ("bid", "summary"),
    [
        (5, "to 100%, no move was a clear mistake. The deal and the opponents added 66.7 points."),
        (2, "to 100%, mistakes cost 12.0 points. The deal and the opponents added 78.7 points."),
    ],
)
def test_the_review_takes_a_seats_play_from_its_grades(bid, summary):
    deal = {"first_player": 0, "properties": [3, 17, 29], "checks": [0, 2, 15]}
    oracle = Oracle({5: 1000}, {5: 0.5, 2: 0.38})
    guest = Guest(opponents=[Habitual()], num_players=3, deal=deal, master=oracle)
    table = guest.deal(options={"rounds": "1"})
    guest.move(table, bid)
    guest.finish(table)
    assert reviewed(guest, table)["summary"] == f"On the way from a fair chance of 33% {summary}"


def test_a_review_names_the_three_costliest_decisions_in_order():
    likes = {action: 1000.0**-action for action in range(62)}
    guest, _ = coached_by(Oracle(likes, {action: 1 - action / 100 for action in range(62)}))
    table = guest.deal()
    state, gaps = guest.state(table), []
    while state["question"]:
        best, worst = (state["question"]["moves"][end] for end in (0, -1))
        gaps.append((worst["action"] - best["action"], worst["label"], best["label"]))
        state = guest.move(table, worst["action"]).json()
    review = reviewed(guest, table)
    assert sum(bool(each["lesson"]) for each in review["decisions"]) > 3
    mistakes = review["mistakes"]
    found = [(round(100 * m["cost"]), m["played"], m["better"]) for m in mistakes]
    assert found == sorted(gaps, reverse=True)[:3]


def test_every_trained_player_that_is_installed_can_be_an_opponent():
    guest = Guest(num_players=3)
    offers = guest.menu()["games"][0]["opponents"]
    trained = [offer["name"] for offer in offers if offer["group"] == "Trained"]
    assert "champion-search" in trained
    for name in trained:
        state = guest.finish(guest.deal(rivals=[name] * 2, options={"rounds": "2"}))
        assert (state["problem"], len(state["standings"])) == (None, 3)


def test_a_network_with_memory_and_a_checkpoint_with_search_can_be_opponents(tmp_path):
    game, opponents = bidzoo.get_game("for_sale"), []
    for network, suffix in [("gru", ""), ("mlp", "-search@2")]:
        shape = Architecture(encoding=0, observation="both", network=network, width=8)
        path = tmp_path / network / "policy.safetensors"
        policy_for(new_network(game, shape, 0), network).save(path)
        opponents.append(f"{path}{suffix}")
    guest = Guest(opponents=opponents)
    state = guest.finish(guest.deal(options={"rounds": "2"}))
    assert (state["problem"], len(state["standings"]), state["players"][1:]) == (None, 3, opponents)


def test_a_game_with_no_master_has_no_coach_until_the_user_names_one(monkeypatch):
    for module in (_roster, _judges):
        monkeypatch.setattr(module, "list_policies", lambda _game: ["random"])
    guest = Guest(opponents=(), deal={"first_player": 0})
    entry = guest.menu()["games"][0]
    answer = guest.post(guest.deal(), "/hint", turn=0)
    assert entry["no_coach"].endswith(answer.json()["error"])
    assert re.match("There is no coach. For Sale comes with no master.*--master", entry["no_coach"])
    assert set(entry["usual_opponents"]) == {"random"}
    guest, table = coached_by(Oracle({5: 1}, {5: 0.9}))
    assert guest.menu()["games"][0]["no_coach"] is None
    assert graded(hint_at(guest, table), "advised") == ["Bid $5k"]


@pytest.mark.parametrize("game", bidzoo.list_games())
def test_every_opponent_on_offer_can_take_a_seat(game):
    roster = _roster.Roster(bidzoo.get_game(game))
    for offer in roster.offers():
        assert roster.load(offer.name).name == offer.name
