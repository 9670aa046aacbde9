import json
import re
from pathlib import Path

import pytest

import bidzoo
from bidzoo_training import train
from records.random_games import scores

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["guides/records.md", "frameworks/openspiel.md"])
def test_code_on_the_page_runs(page, tmp_path, monkeypatch, goofspiel):
    monkeypatch.chdir(tmp_path)
    if "openspiel" in page:  # It judges a player that the reader has trained.
        train(goofspiel.name, out="run", players=2, cards=4, steps=1, evaluation_games=2)
    assert blocks(page, "python")
    for code in blocks(page, "python"):
        exec(code, {})


def test_record_on_the_page_needs_no_key():
    [text] = blocks("guides/records.md", "json")
    env = bidzoo.replay(json.loads(text))
    assert scores(env) == [13 + 8, 10 + 15, 14 + 0]
    assert list(env.rewards.values()) == [-0.5, 1.0, -0.5]
