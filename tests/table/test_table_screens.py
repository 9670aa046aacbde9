"""What the page shows is true and in sight: on small screens, in stale tabs and after slips."""

import itertools
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from table_client import Habitual, serve
from table_pages import MOVES, SMALL_PHONE, deal, fits, in_sight, open_record, play, sit

SIZES = [(375, 553), (740, 340), (320, 568), (1366, 625)]


def opponents(page):
    return page.locator(".seating > div").evaluate_all(
        "rows => rows.map((row) => row.querySelector('select')?.value ?? 'you')"
    )


@pytest.mark.parametrize(
    ("game", "players", "options", "turns"),
    [
        ("for_sale", 3, {"rules": "iello"}, (0, 6)),
        ("for_sale", 6, {}, (0, 1)),
        ("flea_market", 5, {"target_cash": "99"}, (0, 10)),
    ],
)
def test_at_every_size_the_move_and_all_that_it_needs_are_in_sight(
    tabs, game, players, options, turns
):
    page = tabs()
    page.wait_for_selector(".setup")
    page.set_viewport_size({"width": 320, "height": 568})
    assert fits(page)
    sit(page, game, players, **options)
    for count in turns:
        play(page, count)
        for width, height in SIZES:
            page.set_viewport_size({"width": width, "height": height})
            play(page, 1)
            assert fits(page), width
            needed = ".money, .own .piece:not(.faint), .centre .piece, .move, .chip:first-child"
            assert in_sight(page, needed), width
        assert in_sight(page, ".lines > :last-child")


def test_on_a_phone_long_names_are_whole(tabs):
    page = tabs(viewport=SMALL_PHONE)
    names = ["mine", "champion-recall", "champion-search"]
    open_record(page, [0], "for_sale", {}, names)
    whole = "names => names.every((name) => name.scrollWidth <= name.clientWidth)"
    for width, height in SIZES:
        page.set_viewport_size({"width": width, "height": height})
        assert page.locator(".who small").evaluate_all(whole), width


def test_on_a_phone_six_names_are_whole_beside_the_cash(tabs):
    page = tabs(viewport=SMALL_PHONE)
    sit(page, "for_sale", 6, seat=3)
    whole = "names => names.every((name) => name.scrollWidth <= name.clientWidth)"
    assert page.locator(".who h3").evaluate_all(whole)


def test_on_a_phone_the_captions_of_the_last_two_cards_stand_apart(tabs):
    page = tabs(viewport=SMALL_PHONE)
    open_record(page, [0], "for_sale", {})
    page.get_by_label("Turn").fill("1")
    captions = page.locator(".centre .spot > small")
    expect(page.locator(".centre .card")).to_have_count(2)
    expect(captions).to_have_text(["for passing", "for winning"])
    for width, height in [*SIZES, (375, 812)]:
        page.set_viewport_size({"width": width, "height": height})
        left, right = (caption.bounding_box() for caption in captions.all())
        assert right["x"] - left["x"] - left["width"] >= 9, width


def test_opponents_keep_their_colours_and_the_set_up_is_remembered(tabs):
    page = tabs()
    expect(page.locator(".setup")).to_contain_text("starts with $14k")
    assert opponents(page) == ["you", "novice", "novice", "novice"]
    page.get_by_label("Opponent in the Blue seat").select_option("miser")
    page.get_by_label("Opponent in the Violet seat").select_option("steady")
    expect(page.locator(".seating")).to_contain_text("Seldom bids")
    page.get_by_label("Your seat").select_option("Gold")
    page.get_by_label("Players").select_option("5")
    page.get_by_label("Rules").select_option("iello")
    expect(page.locator(".setup")).to_contain_text("starts with $16k")
    chosen = ["novice", "miser", "you", "steady", "novice"]
    assert opponents(page) == chosen
    for label, value, seated in [
        ("Your seat", "Blue", "novice you miser steady novice"),
        ("Your seat", "Teal", "novice novice miser steady you"),
        ("Players", "3", "novice novice you"),
        ("Players", "5", "novice novice miser steady you"),
        ("Players", "4", "novice novice miser you"),
        ("Your seat", "Gold", "novice novice you miser"),
        ("Players", "5", "novice novice you miser steady"),
    ]:
        page.get_by_label(label).select_option(value)
        assert opponents(page) == seated.split()
    chosen = opponents(page)
    deal(page, "For Sale", rounds="2")
    expect(page.get_by_role("article", name="Violet")).to_contain_text("miser")
    page.reload()
    page.get_by_role("link", name="New game").click()
    expect(page.get_by_label(re.compile("^Rounds"))).to_have_value("2")
    assert opponents(page) == chosen
    page.get_by_role("radio", name="Flea Market").check()
    later = page.context.new_page()
    later.goto(page.url)
    expect(later.get_by_role("radio", name="Flea Market")).to_be_checked()


def test_a_sale_is_announced_with_the_cash_after_it_and_a_pause_shows_a_whole_turn(tabs):
    page = tabs(clock=True)
    dice = {"items": [9, 9], "dice": [[[1, 1], [3, 4], [1, 2]]]}
    open_record(page, [0, 0, 0, 4, 0], "flea_market", dice, bonus_track=[5] * 16)
    expect(page.locator(".own h3")).to_have_text("Blue")
    page.get_by_label("Turn").fill("3")
    page.get_by_label("Pace").select_option("slow")
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 3600"))
    page.get_by_role("button", name="Play", exact=True).dispatch_event("click")
    expect(page.locator(".centre > p")).to_have_text("Blue bought 9 from the bank for $7.")
    expect(page.locator(".own .money")).to_have_text("$17")
    expect(page.locator(".own").get_by_role("img", name="token 9")).to_be_visible()
    expect(page.locator(".lines > :last-child")).to_contain_text("Blue bought 9")
    page.get_by_role("button", name="Pause").dispatch_event("click")
    expect(page.locator(".own .money")).to_have_text("$22")
    expect(page.locator(".lines > :last-child")).to_contain_text("got a bonus of $5")


def test_playing_a_records_deal_again_says_who_sits_in_and_opens_one_table(tabs):
    page, opened = tabs(), []
    page.on("request", lambda sent: sent.url.endswith("/again") and opened.append(sent))
    open_record(page, [0], "for_sale", {})
    page.get_by_label("View of").select_option("Red: random")
    page.get_by_role("button", name="Play this deal again").dblclick()
    expect(page.locator(".coach")).to_contain_text("champion sits in for mine")
    assert len(opened) == 1


def test_the_numbers_on_the_chart_do_not_cover_one_another(tabs):
    page = tabs()
    said = {"moment": "", "played": "", "better": "", "lesson": "", "chance": 0.25}
    decisions = [said | {"turn": turn} for turn in range(60)]
    review = {"steps": 60, "result": 0, "decisions": decisions}
    page.route("**/review", lambda asked: asked.fulfill(json=review | {"mistakes": decisions[-3:]}))
    sit(page, "for_sale", rounds="1")
    play(page)
    page.get_by_role("button", name="Review the game").click()
    expect(page.locator(".costly")).to_have_count(3)
    boxes = [circle.bounding_box() for circle in page.locator(".costly circle").all()]
    assert all(box["x"] + box["width"] <= after["x"] for box, after in itertools.pairwise(boxes))


def test_a_second_click_plays_nothing_and_a_stale_tab_catches_up(tabs):
    page = tabs()
    sit(page, "for_sale")
    stale = tabs(page.url)
    stale.wait_for_selector(MOVES)
    # The second click comes late enough to land on the next turn's button.
    page.locator(MOVES).first.click()
    page.wait_for_selector(MOVES)
    page.locator(MOVES).first.dispatch_event("click", {"detail": 2})
    passes = stale.get_by_role("log").get_by_text(re.compile("^You passed"))
    expect(passes).to_have_count(1)
    assert page.locator(MOVES).count() > 0
    assert stale.get_by_role("log").inner_text() == page.get_by_role("log").inner_text()


def test_a_double_tap_on_the_last_move_leaves_the_result(tabs):
    """Taps that the browser does not count, with "Play this deal again" under the second."""
    page = tabs(clock=True)
    sit(page, "for_sale", rounds="1")
    play(page, 1)
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 3600"))
    page.locator(MOVES).click()
    again, opened = page.get_by_role("button", name="Play this deal again"), []
    page.on("request", lambda sent: sent.url.endswith("/again") and opened.append(sent))
    again.click(force=True)
    page.clock.resume()
    page.get_by_role("link", name="Watch the replay").click()
    page.wait_for_selector("output")
    assert not opened


def test_a_move_from_a_tab_that_has_not_yet_caught_up_is_refused(tabs):
    page = tabs()
    sit(page, "for_sale")
    stale = tabs(refusals=[409])
    stale.route(re.compile("/turn"), lambda _unanswered: None)
    stale.goto(page.url)
    stale.wait_for_selector(MOVES)
    play(page, 1)
    play(stale, 1)
    assert stale.get_by_role("log").inner_text() == page.get_by_role("log").inner_text()


def test_without_its_server_a_table_stops_and_a_download_says_why(tabs, servers, home):
    playing, over = tabs(refusals=["CONNECTION", 404]), tabs()
    sit(playing, "for_sale")
    sit(over, "for_sale", rounds="1")
    play(over)
    servers[-1].stop()
    expect(playing.locator(".tray")).to_contain_text("The server does not answer")
    expect(playing.locator(MOVES)).to_have_count(0)
    servers.append(serve(port=urlsplit(home).port))
    expect(playing.locator(".tray")).to_contain_text("That table is gone")
    over.get_by_role("link", name="Download the record").click()
    expect(over.get_by_role("alert")).to_contain_text("That table is gone")


def test_the_command_lines_table_comes_before_a_remembered_one(tabs, servers, home):
    page = tabs()
    page.get_by_label("Players").select_option("6")
    servers.append(serve("for_sale", opponents=Habitual(), num_players=3, port=urlsplit(home).port))
    page.reload()
    expect(page.get_by_label("Players")).to_have_value("3")
    assert opponents(page) == ["you", "habitual", "habitual"]
