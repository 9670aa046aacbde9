"""The page on which a position from a real game is typed in."""

import re

import pytest
from playwright.sync_api import expect
from table_client import Guest
from table_pages import SMALL_PHONE, fits, in_sight

import bidzoo
from bidzoo_training.grading import advise
from bidzoo_training.grading._positions import read_position


def asked(guest, game, phase, typed, **changes):
    form = {"game": game, "num_players": 4, "phase": phase, "typed": typed}
    return guest.http.post("/api/advice", json=form | changes)


def examples(entry):
    def text(value):
        return " ".join(map(str, value)) if isinstance(value, list) else str(value)

    def typed(one):
        return [*map(text, one["example"])] if one["by_seat"] else text(one["example"])

    forms = entry["positions"].items()
    return {phase: {one["name"]: typed(one) for one in form} for phase, form in forms}


def test_every_forms_example_gets_advice():
    guest = Guest()
    for entry in guest.menu()["games"][:2]:
        assert len(examples(entry)) == 2
        for phase, typed in examples(entry).items():
            answer = asked(guest, entry["name"], phase, typed).raise_for_status().json()
            moves = answer["hint"]["moves"]
            assert [move["grade"] for move in moves].count("advised") == 1
            assert sum(move["probability"] for move in moves) == pytest.approx(1)


@pytest.mark.parametrize(
    ("typed", "changes", "words"),
    [
        ({"market": "12 22 lots"}, {}, 'market takes whole numbers from 1 to 30, not "lots".'),
        ({"cash": ["", "7", "", "9"]}, {}, "cash (you) cannot be left out."),
        ({}, {"options": {"rounds": "9"}}, "rounds must be a whole number from 1 to 7"),
        ({}, {"phase": "haggling"}, '"haggling"'),
    ],
)
def test_a_refusal_starts_with_its_field(typed, changes, words):
    guest = Guest()
    example = examples(guest.menu()["games"][0])["buying"]
    form = {"phase": "buying", "typed": example | typed} | changes
    answer = asked(guest, "for_sale", **form)
    assert (answer.status_code, words in answer.json()["error"]) == (400, True)


def test_on_a_phone_a_position_is_typed_in_mended_answered_and_kept(tabs):
    page = tabs(viewport=SMALL_PHONE, has_touch=True, refusals=[400])
    page.get_by_role("link", name="For Sale").tap()
    page.get_by_role("link", name="type in the position").tap()
    expect(page.locator(".setup")).to_contain_text("It is your turn")
    page.get_by_label("Players").select_option("3")
    expect(page.locator(".setup")).to_contain_text("starts with $14k")
    typed = {"On offer": "17.29", "Properties: You": "<b>", "Cash: You": "14"}
    for label, text in (typed | {"Bid: Opponent 2": "1"}).items():
        page.get_by_label(label).fill(text)
        expect(page.get_by_label(label)).to_have_attribute("inputmode", re.compile("^(num|dec)"))
    page.get_by_role("button", name="pass").first.tap()
    page.get_by_role("button", name="Advise").tap()
    expect(page.locator(".problem")).to_contain_text("Properties (you) takes whole numbers")
    expect(page.locator(".problem")).to_contain_text('not "<b>"')
    expect(page.locator("[aria-invalid]")).to_have_attribute("aria-label", "Properties: You")
    expect(page.locator(".shield")).to_have_count(0)
    assert in_sight(page, ".problem, [aria-invalid]")
    page.get_by_label("Properties: You").fill("8")
    page.once("dialog", lambda asked: asked.dismiss())
    page.get_by_role("button", name="Fill in an example").tap()
    page.reload()
    page.get_by_role("button", name="Advise").tap()
    position = {
        "phase": "buying",
        "market": [17, 29],
        "hands": [[8], [], []],
        "cash": [14, "?", "?"],
        "bids": [0, "pass", 1],
    }
    expect(page.locator(".advice")).to_contain_text(advise("for_sale", position).hint.advice)
    expect(page.locator(".advice")).to_contain_text("Buying, round 2 of 8")
    expect(page.locator(".advice")).to_be_in_viewport(ratio=1)
    page.get_by_label("Phase").select_option("selling")
    expect(page.get_by_label("Properties: You")).to_have_value("8")
    expect(page.get_by_label("On offer")).to_have_value("")
    page.get_by_label("Players").select_option("6")
    page.set_viewport_size({"width": 320, "height": 568})
    assert fits(page)


def test_a_higher_bid_keeps_its_reason_whatever_cash_is_guessed():
    position = {
        "phase": "buying",
        "market": [12, 22, 28],
        "hands": [[3, 17], [9, 25, 5], [14], "?"],
        "cash": [11, 7, "?", 9],
        "bids": [0, "pass", 2, 3],
    }
    game = bidzoo.get_game("for_sale")
    reading = read_position(game, position)
    reasons = {game.scene.contrast(each, reading.options, 5, 4) for each in reading.outlooks}
    assert [reason.split(", and ")[1] for reason in reasons] == [
        "it costs the others more to stay in than $4k would"
    ]


@pytest.mark.parametrize(("cash", "warned"), [(37, False), (38, True)])
def test_a_reason_warns_only_of_a_winning_price_that_the_dice_can_reach(cash, warned):
    position = {
        "phase": "offers",
        "item": 10,
        "agent": 1,
        "cash": [20, cash, 18, 25],
        "tokens": [[7], [10, 12], [], [16]],
        "dice": [1, 6],
    }
    game = bidzoo.get_game("flea_market")
    reading = read_position(game, position)
    reason = game.scene.contrast(reading.outlooks[0], reading.options, 2, 0)
    assert reason.endswith("gives opponent 1 the win") == warned
