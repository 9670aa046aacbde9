"""What a person does on the page, in Playwright's terms."""

import re

WIDE, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
MOVES = "[data-action]:enabled"


def deal(page, title, pace="instant", **house_rules):
    page.get_by_role("radio", name=title).check()
    page.get_by_text("House rules", exact=True).click()
    for label, value in house_rules.items():
        page.get_by_label(re.compile(f"^{label.replace('_', ' ')}", re.I)).fill(value)
    page.get_by_role("button", name="Deal").click()
    page.get_by_label("Pace").select_option(pace)
    page.wait_for_selector(MOVES)


def play(page, turns=10_000, choice=0, tap=False):
    """Makes that one of the offered moves, until the turns are used up or the game is over."""
    for _ in range(turns):
        page.wait_for_selector(f"{MOVES}, .standings")
        if not page.locator(MOVES).count():
            return
        move = page.locator(MOVES).nth(choice)
        # After a real click, the page waits out a double click.
        move.tap() if tap else move.dispatch_event("click")
    page.wait_for_selector(MOVES)


def fits(page):
    """Whether nothing sticks out sideways, from the page or from a seat."""
    within = "boxes => boxes.every((box) => box.scrollWidth <= box.clientWidth)"
    return page.locator("html, .place").evaluate_all(within)
