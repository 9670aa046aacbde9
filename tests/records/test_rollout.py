"""`rollout`, against the same games played one turn at a time, and the examples that use it."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bidzoo
from bidzoo import BidzooError

ROOT = Path(__file__).parents[2]


class Reusing:
    """Plays the highest action, notes what it is shown, and answers in one array throughout."""

    observation = "recall"

    def __init__(self):
        self.widths, self.answers = set(), np.zeros(5000, np.int64)

    def act(self, observations, action_masks, rng):
        self.widths.add(observations.shape[1])
        answers = self.answers[: len(observations)]
        answers[:] = (action_masks * np.arange(1, action_masks.shape[1] + 1)).argmax(axis=1)
        return answers


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("for_sale", {"observation": "recall", "reward": "rank"}),
        ("flea_market", {"reward": "margin", "max_rounds": 4}),
    ],
)
def test_the_rows_are_the_turns_of_an_environment_with_that_seed(game, options):
    played = bidzoo.rollout(game, ["random", Reusing(), "steady"], 5, seed=3, **options)
    env = bidzoo.make_env(game, num_players=3, **options)
    env.reset(seed=3)
    rows = [list(np.flatnonzero((played.game == 0) & (played.seat == seat))) for seat in range(3)]
    last = [own[-1] for own in rows]
    for agent in env.agent_iter():
        seat, (seen, reward, ended, cut, info) = int(agent[-1]), env.last()
        if ended or cut:
            assert played.reward[last[seat]] == pytest.approx(reward)
            assert played.truncated[last[seat]] == cut == (game == "flea_market")
            assert played.final_scores[0, seat] == info["score"]
            env.step(None)
            continue
        row = rows[seat].pop(0)
        np.testing.assert_array_equal(played.observation[row], seen["observation"])
        np.testing.assert_array_equal(played.action_mask[row], seen["action_mask"])
        np.testing.assert_array_equal(played.state[row], env.state())
        assert played.done[row] == (row == last[seat])
        assert played.returns[row] == played.reward[last[seat]]
        env.step(played.action[row])
    assert rows == [[], [], []]
    assert (np.diff(3 * played.game + played.seat) == played.done[:-1]).all()
    assert not played.reward[~played.done].any()


def test_game_i_has_the_deal_of_a_batchs_row_i_however_many_there_are():
    played = bidzoo.rollout("for_sale", mine := Reusing(), 4100, seed=1, rounds=1)
    first = bidzoo.make_batch("for_sale", 4100, seed=1, rounds=1).reset()
    turns = np.searchsorted(4 * played.game + played.seat, 4 * np.arange(4100) + first.player)
    np.testing.assert_array_equal(played.observation[turns], first.observation)
    assert mine.widths == {bidzoo.get_game("for_sale").fields.sizes["recall"]}


def test_a_seed_repeats_and_no_seed_does_not():
    one, again, other, fresh = (bidzoo.rollout("for_sale", "random", 8, s) for s in (1, 1, 2, None))
    assert one.action.tolist() == again.action.tolist() != other.action.tolist()
    redone = bidzoo.rollout("for_sale", "random", 8, fresh.metadata["seed"])
    assert redone.action.tolist() == fresh.action.tolist() != one.action.tolist()


def test_a_saved_rollout_opens_in_numpy(tmp_path):
    played = bidzoo.rollout("flea_market", "steady", 3, seed=2**64 - 1)
    played.save(tmp_path / "games.npz")
    with np.load(tmp_path / "games.npz") as saved:
        assert saved["format_version"] == 1
        metadata = json.loads(saved["metadata"].item())
        for name in ("observation", "action_mask", "action", "reward", "done", "game", "state"):
            np.testing.assert_array_equal(saved[name], getattr(played, name), strict=True)
    assert (metadata["seed"], metadata["policies"]) == (2**64 - 1, ["steady"] * 4)
    with pytest.raises(BidzooError, match="is a folder"):
        played.save(tmp_path)


@pytest.mark.parametrize(
    ("policies", "options", "message"),
    [
        (["random"] * 2, {}, "one for each of the 4, not 2"),
        ([], {}, "one for each of the 4, not 0"),
        (["random"] * 3, {"num_players": 5}, "one for each of the 5, not 3"),
        (["random"] * 7, {}, "at most 6 entries"),
        ("stedy", {}, 'Did you mean "steady"'),
        ("random", {"layout": "flat"}, 'Unknown For Sale rollout option "layout"'),
        ("random", {"observation": "full"}, '"history", "features" or "recall_features"'),
        ("random", {"num_games": 0}, "from 1 to 4,194,304"),
        ("random", {"num_games": 4_000_000}, "at most 33,554,432 turns, which is about"),
    ],
)
def test_bad_input_is_explained(policies, options, message):
    with pytest.raises(BidzooError, match=message):
        bidzoo.rollout("for_sale", policies, **options)


def test_the_code_on_the_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs/guides/environments.md").read_text("utf-8"), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["first_seats_rewards"].shape == (1024,)
    assert (tmp_path / "games.npz").is_file()


def test_it_needs_no_pytorch():
    code = "import sys, bidzoo; bidzoo.rollout('for_sale', 'random', 2); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "bidzoo" in modules and "torch" not in modules


@pytest.mark.parametrize(
    ("name", "untrained", "trained"),
    [
        ("self_play.py", "--steps 0", "--steps 200000"),
        ("behaviour_cloning.py", "--games 1 --epochs 0", "--games 400 --epochs 3"),
    ],
)
def test_the_examples_learn(name, untrained, trained, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for flags in (untrained, trained):
        monkeypatch.setattr(sys, "argv", [name, *flags.split()])
        runpy.run_path(str(ROOT / "examples" / name))
    before, after = map(float, re.findall(r"random players: ([\d.]+)%", capsys.readouterr().out))
    assert after > before + 15


def test_a_teacher_adds_its_view_of_every_turn_and_changes_nothing_else(tmp_path):
    plain = bidzoo.rollout("for_sale", "steady", 2, seed=0, observation="recall")
    taught = bidzoo.rollout("for_sale", "steady", 2, seed=0, teacher="master")
    master, asked = bidzoo.load_policy("master", "for_sale"), (plain.observation, plain.action_mask)
    assert plain.teacher_chances is None and (taught.action == plain.action).all()
    np.testing.assert_allclose(
        taught.teacher_probabilities, master.probabilities(*asked), atol=1e-6
    )
    np.testing.assert_allclose(taught.teacher_chances, master.win_chances(*asked), atol=1e-6)
    assert (np.isnan(taught.teacher_chances) == (plain.action_mask == 0)).all()
    taught.save(tmp_path / "taught.npz")
    assert np.load(tmp_path / "taught.npz")["teacher_chances"].shape == plain.action_mask.shape


@pytest.mark.parametrize(
    ("keys", "words"),
    [({"teacher": "club"}, "must be a master"), ({"teacher": "master", "rounds": 2}, "rounds=5")],
)
def test_a_teacher_that_would_be_wrong_is_refused(keys, words):
    with pytest.raises(bidzoo.BidzooError, match=words):
        bidzoo.rollout("for_sale", "random", 1, **keys)
