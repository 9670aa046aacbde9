"""`load_policy`, `list_policies`, and what a scripted policy makes of its input."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from player_games import GAMES, dealt

import bidzoo
from bidzoo import BidzooError

BOTS = """
class Lowest:
    observation = "table"

    def act(self, observations, action_masks, rng):
        return action_masks.argmax(axis=1)

class Blind:
    act = Lowest.act

ready = Lowest()
number = 7

def make():
    return Lowest()
"""
DOCS = Path(__file__).parents[2] / "docs"
PAGES = ("guides/policies.md", "reference/players.md")


@pytest.fixture
def bots(tmp_path, monkeypatch):
    """A module of policies in the current folder, where a user would keep it."""
    (tmp_path / "my_own_bots.py").write_text(BOTS)
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("my_own_bots", None)


def opening(level="table", game=GAMES[0], count=8):
    return dealt(game, {}, count).observe(np.arange(count), level)


def act(policy, observations, masks):
    return policy.act(observations, masks, np.random.default_rng(0))


@pytest.mark.parametrize("game", GAMES, ids=lambda game: game.name)
def test_the_list_starts_with_the_scripted_players_and_each_loads(game):
    names = bidzoo.list_policies(game.name)
    scripted = ["random", *(style.name for style in game.styles)]
    assert names[: len(scripted)] == scripted
    assert len(set(names)) == len(names)
    for name in scripted:
        policy = bidzoo.load_policy(name, game=game.name)
        assert isinstance(policy, bidzoo.Policy)
        assert (policy.name, policy.observation) == (name, "table")


def test_a_name_may_have_any_letter_case():
    assert bidzoo.load_policy(" Heuristic ", "for_sale").name == "heuristic"


def test_a_policy_is_returned_as_it_is():
    policy = bidzoo.load_policy("miser", "for_sale")
    assert bidzoo.load_policy(policy, "for_sale") is policy


def test_habits_change_one_policy_only():
    mean = bidzoo.load_policy("steady", "for_sale", splurge=0, bid_noise=np.float32(0))
    assert not act(mean, *opening()).any()
    assert act(bidzoo.load_policy("steady", "for_sale"), *opening()).all()


@pytest.mark.parametrize(
    ("source", "habits", "message"),
    [
        ("heuristc", {}, 'Unknown For Sale policy "heuristc". Did you mean "heuristic"'),
        ("collector", {}, 'Unknown For Sale policy "collector". Choose from "random", '),
        ("missing/policy.bin", {}, "There is no policy file"),
        (7, {}, "7 is not a policy"),
        ("steady", {"gread": 1}, 'Unknown habit of "steady" "gread". Did you mean "greed"'),
        ("random", {"greed": 1}, '"random" has no habits'),
        ("bots:mine", {"greed": 1}, "Only scripted players have habits"),
        *(
            ("steady", {"greed": value}, "The habit greed must be a number from")
            for value in ("high", None, True, [1], float("nan"), float("inf"), 10**400)
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_refused_with_its_cause(source, habits, message):
    with pytest.raises(BidzooError, match=re.escape(message)):
        bidzoo.load_policy(source, "for_sale", **habits)


@pytest.mark.parametrize("attribute", ["Lowest", "ready", "make"])
def test_a_users_class_object_or_function_loads_by_import_path(bots, attribute):
    before = list(sys.path)
    policy = bidzoo.load_policy(f"my_own_bots:{attribute}", "for_sale")
    assert act(policy, *opening()).tolist() == [0] * 8
    assert sys.path == before


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("my_lost_bots:Lowest", "No module named 'my_lost_bots'"),
        ("my_own_bots:Highest", "has no attribute 'Highest'"),
        ("my_own_bots:number", "needs act"),
        ("my_own_bots:Blind", "needs an attribute observation"),
        ("my_own_bots.py", "is not a policy"),
    ],
)
def test_a_bad_import_path_is_refused_with_its_cause(bots, source, message):
    with pytest.raises(BidzooError, match=message):
        bidzoo.load_policy(source, "for_sale")


def test_recall_observations_lists_and_empty_batches_will_do():
    policy, (seen, masks) = bidzoo.load_policy("heuristic", "for_sale"), opening()
    expected = act(policy, seen, masks).tolist()
    assert act(policy, *opening("recall")).tolist() == expected
    assert act(policy, seen.tolist(), masks.astype(bool)).tolist() == expected
    assert act(policy, seen[:0], masks[:0]).shape == (0,)


def test_wrong_shapes_are_refused():
    policy, (seen, masks) = bidzoo.load_policy("heuristic", "for_sale"), opening()
    for observations, action_masks, message in [
        (seen[0], masks[0], "needs For Sale observations"),
        (seen[:, :-1], masks, "needs For Sale observations"),
        (*opening(game=GAMES[1]), "needs For Sale observations"),
        (seen, masks[:3], r"masks must have shape \(8, 62\)"),
        ({"observation": seen}, masks, "arrays of numbers"),
    ]:
        with pytest.raises(BidzooError, match=message):
            act(policy, observations, action_masks)


@pytest.mark.parametrize("game", GAMES, ids=lambda game: game.name)
def test_nonsense_observations_still_give_legal_actions(game):
    rng = np.random.default_rng(0)
    seen = rng.choice([-1e30, 1e30, -1, 0, 0, 0.125, 0.5, 1], (500, game.fields.sizes["table"]))
    masks = rng.random((500, len(game.actions))) < 0.5
    masks[:, 0] = True
    for style in game.styles:
        actions = act(bidzoo.load_policy(style.name, game), seen, masks)
        assert masks[np.arange(500), actions].all()


@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("name", ["random", "heuristic", "champion"])
def test_observations_that_are_not_finite_are_refused(name, value):
    seen, masks = opening()
    seen[5, 17] = value
    with pytest.raises(BidzooError, match=f"finite, but entry 17 of row 5 is {value}"):
        act(bidzoo.load_policy(name, "for_sale"), seen, masks)


def test_a_player_who_is_not_to_move_waits():
    tables = dealt(GAMES[0], {}, 1)
    seen, masks = tables.observe([0], "table", (tables.movers + 1) % 4)
    assert act(bidzoo.load_policy("heuristic", "for_sale"), seen, masks).tolist() == [61]


def test_random_picks_each_legal_action_as_often():
    # The opener passes, or bids 1 to 14. A count's standard deviation is about 31.
    actions = act(bidzoo.load_policy("random", "for_sale"), *opening(count=15_000))
    assert np.bincount(actions) == pytest.approx([1000] * 15, abs=120)


def test_the_page_describes_every_style_and_its_code_runs():
    page = "".join((DOCS / name).read_text("utf-8") for name in PAGES)
    for game in GAMES:
        assert all(f"| `{style.name}` | {style.meaning}" in page for style in game.styles)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert names["actions"].shape == (256,)
    assert names["scores"][:, :3].all()
    assert isinstance(names["Thrifty"](), bidzoo.Policy)
    assert len(bidzoo.rollout("for_sale", names["Counting"](), 1, seed=0)) > 0


def test_a_class_is_made_into_a_policy_and_a_file_name_is_explained():
    exec(BOTS, bots := {})
    assert isinstance(bidzoo.load_policy(bots["Lowest"], "for_sale"), bots["Lowest"])
    with pytest.raises(BidzooError, match="Name a module, not its file"):
        bidzoo.load_policy("bots/mine.py:Lowest", "for_sale")
