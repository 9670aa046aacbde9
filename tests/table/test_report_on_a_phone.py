"""The arena's page in Chromium, at the widths of phones."""

import pytest

import bidzoo
from bidzoo_training.arena import head_to_head, rate

OUT_OF_SIGHT = """() => [...document.querySelectorAll("html, .card, th, td, img")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1
        || each.getBoundingClientRect().right > innerWidth)
    .map((each) => each.outerHTML.slice(0, 80))"""


class LongName:
    observation, name = "table", "entropy_coef=0.05,width=256,evaluation_games=400" * 2
    act = bidzoo.load_policy("steady", "flea_market").act


@pytest.mark.parametrize("rated", [False, True])
def test_every_chart_and_figure_is_in_sight(browser, rated, tmp_path):
    others = ["heuristic", "miser", "racer", "dealer", "gambler"]
    result = (
        rate("flea_market", [LongName(), *others], games=4, max_rounds=3)
        if rated
        else head_to_head("flea_market", LongName(), "heuristic", games=400, max_rounds=3)
    )
    result.save_html(tmp_path / "report.html")
    with browser.new_page() as page:
        page.set_content((tmp_path / "report.html").read_text(encoding="utf-8"))
        assert page.locator("img").count() == 6
        for width in (390, 320):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(OUT_OF_SIGHT) == []
