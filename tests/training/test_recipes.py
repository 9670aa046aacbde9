import re
from pathlib import Path

import pytest

from bidzoo import BidzooError
from bidzoo_training import Recipe, load_recipe

ROOT = Path(__file__).parents[2]
CLEAN = 'game = "for_sale"\nwidth = 48\nplayers = [3, 4]\nobservation = "both"\nrules = "iello"\n'


def recipe_from(tmp_path, content, **overrides):
    path = tmp_path / "mine.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_recipe(path, **overrides)


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.toml")), ids=lambda path: path.stem)
def test_shipped_recipes_load_by_name_and_survive_being_written(path, tmp_path):
    recipe = load_recipe(path.stem)
    assert recipe == load_recipe(path) == recipe_from(tmp_path, recipe.to_toml())
    assert path.stem.startswith(recipe.game)


def test_flags_override_the_file(tmp_path):
    recipe = recipe_from(tmp_path, CLEAN + "minutes = 9\n", steps=5, players=[5], rules="gryphon")
    assert (recipe.minutes, recipe.steps, recipe.width) == (None, 5, 48)
    assert (recipe.players, recipe.options) == ([5], [{"rules": "gryphon"}])


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.upper(),
        CLEAN.replace("for_sale", "For Sale"),
        CLEAN.replace("rules =", "[options]\nrules ="),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, tmp_path):
    assert recipe_from(tmp_path, saved) == recipe_from(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("entropy_coeff = 0.1", 'unknown key "entropy_coeff". Did you mean "entropy_coef"?'),
        ("width = 0", "width should be greater than or equal to 1, not 0."),
        ('width = "wide"', 'width should be a valid integer, not "wide".'),
        ("width = true", "width should be a valid integer, not True."),
        ("clip = nan", "clip should be a finite number, not nan."),
        ("games = 1000000000", "games should be less than or equal to 65536"),
        ("players = [2]", "For Sale takes 3 to 6 players, not 2."),
        ('rules = "deluxe"', 'rules must be "base", "gryphon" or "iello", not "deluxe".'),
        ("[options]\ntarget_cash = 50", 'For Sale option "target_cash"'),
        ("minutes = 1\nsteps = 1", "minutes or steps, not both."),
        ("scripted_share = 0.8\nsnapshot_share = 0.8", "add up to over 1."),
        ('opponents = ["random"]', "opponent_share"),
        ("format_version = 2", "Upgrade bidzoo."),
        ("width = ", "is not valid TOML: Invalid value (at line 2"),
        ("#" * 2**20, "larger than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_names_the_file_and_the_cause(line, message, tmp_path):
    with pytest.raises(BidzooError, match=f"(?i)mine.toml.*{re.escape(message)}"):
        recipe_from(tmp_path, f'game = "for_sale"\n{line}\n')


def test_a_recipe_must_name_a_game_and_exist(tmp_path):
    with pytest.raises(BidzooError, match="must name its game"):
        recipe_from(tmp_path, "width = 8")
    with pytest.raises(BidzooError, match=r"Cannot read .*nowhere\.toml"):
        load_recipe(tmp_path / "nowhere.toml")
    with pytest.raises(BidzooError, match='Did you mean "for_sale"'):
        load_recipe("forsale")


def test_the_manual_explains_every_key_and_every_metric(finished_run):
    page = (ROOT / "docs" / "training.md").read_text()
    metrics = (finished_run.folder / "metrics.csv").read_text().splitlines()[0].split(",")
    assert [name for name in [*Recipe.model_fields, *metrics] if f"`{name}`" not in page] == []
