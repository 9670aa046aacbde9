import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from bidzoo import BidzooError
from bidzoo_training import Recipe, load_recipe
from bidzoo_training.players import bundled

ROOT = Path(__file__).parents[2]
CLEAN = 'game = "for_sale"\nwidth = 48\nplayers = [3, 4]\nobservation = "both"\nrules = "iello"\n'


def recipe_from(tmp_path, content, **overrides):
    path = tmp_path / "mine.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_recipe(path, **overrides)


@pytest.mark.parametrize("path", bundled.recipes().values(), ids=lambda path: path.stem)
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
        ('optimiser = "sgd"', "optimiser should be 'soap', 'muon' or 'adam', not"),
        ("format_version = 2\nsoap_rate = 0.1", 'unknown key "soap_rate"'),
        ('optimiser = "soap"\nlearning_rate = -1', "learning_rate should be greater"),
        ("format_version = 3", "Upgrade bidzoo."),
        ('format_version = "1"', 'format_version should be a valid integer, not "1".'),
        ("steps = 0", "steps should be greater than or equal to 1, not 0."),
        ("steps = 1.5", "steps should be a valid integer, not 1.5."),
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


def test_numbers_as_people_write_them_are_stored_plainly(tmp_path):
    plain = recipe_from(tmp_path, 'game = "for_sale"\nsteps = 1000000\nplayers = 4\nrounds = 3\n')
    assert (
        recipe_from(tmp_path, 'game = "for_sale"\nsteps = 1e6\nplayers = 4\nrounds = 3\n') == plain
    )
    for players in (np.int64(4), np.array([4]), (np.int8(4),)):
        numbers = {"steps": np.float32(1e6), "rounds": np.int64(3), "lone_recall": np.False_}
        given = load_recipe(
            Recipe(game="for_sale"), players=players, clip=np.float64(0.2), **numbers
        )
        assert given.to_toml() == plain.to_toml()


def test_the_model_itself_fills_in_and_checks_a_recipe(tmp_path):
    written = recipe_from(tmp_path, 'game = "for_sale"\noptions = [{ rules = "iello" }]\n')
    assert Recipe(game="For Sale", rules="iello") == written
    with pytest.raises(ValueError, match="3 to 6 players, not 2"):
        Recipe(game="for_sale", players=2)


def test_the_shipped_networks_take_their_sizes_as_options_too():
    assert load_recipe("for_sale", network="GRU", network_options={"width": 8}) == load_recipe(
        "for_sale", network="gru", width=8
    )


def test_the_manuals_table_of_keys_is_up_to_date():
    table = runpy.run_path(str(ROOT / "docs" / "update_tables.py"))["recipe_keys"]()
    assert "| `width` | `128` | from 1 to 4,096 |" in table
    page = (ROOT / "docs/reference/recipes.md").read_text("utf-8")
    assert table in page, "Run docs/update_tables.py."


def test_the_manual_explains_every_metric(finished_run):
    page = (ROOT / "docs/reference/runs.md").read_text("utf-8")
    metrics = (finished_run.folder / "metrics.csv").read_text().splitlines()[0].split(",")
    assert [name for name in metrics if f"`{name}`" not in page] == []


def test_the_scripted_share_makes_room_for_shares_that_are_given_but_not_for_its_own():
    usual = load_recipe("for_sale").scripted_share
    assert load_recipe("for_sale", opponent_share=0.1).scripted_share == usual > 0.5
    assert load_recipe("for_sale", opponent_share=0.5, snapshot_share=0.25).scripted_share == 0.25
    full = load_recipe("for_sale", scripted_share=0.2, opponent_share=0.8)
    assert load_recipe(full).scripted_share == 0.2  # Or its run could not resume.
    with pytest.raises(BidzooError, match="add up to over 1"):
        load_recipe("for_sale", opponent_share=0.5, scripted_share=0.7)
