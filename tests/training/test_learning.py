import csv
import hashlib
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_runs import TINY, positions, same_weights, weights

import bidzoo
from bidzoo_training import Recipe, exploit, load_recipe, train
from bidzoo_training.algorithms import Decisions
from bidzoo_training.algorithms._muon import orthogonalised
from bidzoo_training.arena import play_matchup, rate
from bidzoo_training.portable import encoder_for
from bidzoo_training.stages import Learner
from bidzoo_training.stages._league import LEARNER, League

QUICK = {"evaluations": 1, "evaluation_games": 8, "snapshots": 0, "players": 4}


@pytest.mark.parametrize(("game", "steps"), [("for_sale", 400_000), ("flea_market", 500_000)])
def test_a_fixed_number_of_steps_learns_to_beat_random_players(game, steps, tmp_path):
    small = {"games": 128, "minibatch": 1024, "width": 64}
    result = train(game, out=tmp_path, steps=steps, **QUICK | small)
    matchup = play_matchup(game, result.checkpoint, "random", games=4000, seed=9)
    assert matchup.interval[0] > 0.55


def test_flea_markets_recipe_learns_to_trade_even_with_only_strong_opponents(tmp_path):
    strong = {"scripted_share": 1, "baseline_share": 1, "alone_share": 1}
    keys = {"steps": 1_500_000, "games": 256, "minibatch": 2048}
    result = train("flea_market", out=tmp_path, **QUICK | strong | keys)
    assert play_matchup("flea_market", result.checkpoint, "heuristic").win_share > 0.15


@pytest.mark.parametrize(("rates", "low", "high"), [(1, 0.4, 1), (0, 0.2, 0.3)])
def test_a_short_run_learns_and_without_its_gradient_steps_does_not(rates, low, high, tmp_path):
    keys = {"steps": 50_000, "optimiser": "muon", "learning_rate": 0.02 * rates}
    result = train("for_sale", out=tmp_path, **TINY | keys)
    assert low < play_matchup("for_sale", result.checkpoint, "random", games=4000).win_share < high


def test_the_same_seed_gives_the_same_weights_and_another_does_not(finished_run, tmp_path):
    torch.manual_seed(123)
    again = train("for_sale", out=tmp_path / "again", **TINY)
    other = train("for_sale", out=tmp_path / "other", seed=1, **TINY)
    assert same_weights(finished_run.checkpoint, again.checkpoint)
    assert not same_weights(finished_run.checkpoint, other.checkpoint)


def test_a_run_leaves_its_config_metrics_curve_and_snapshots(finished_run):
    folder = finished_run.folder
    config = tomllib.loads((folder / "config.toml").read_text())
    unset = {"minutes", "init", "master", "secret_values", "threads"}
    assert config.keys() == Recipe.model_fields.keys() - unset
    assert load_recipe(folder / "config.toml") == load_recipe("for_sale", **TINY)

    rows = list(csv.DictReader((folder / "metrics.csv").open()))
    assert [int(row["steps"]) for row in (rows[0], rows[-1])] == [0, finished_run.steps]
    events = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("win_share")
    assert [event.step for event in events] == [int(row["steps"]) for row in rows]
    assert [e.value for e in events] == pytest.approx([float(row["win_share"]) for row in rows])

    assert (folder / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    snapshots = sorted(folder.glob("snapshots/*"))
    assert len(snapshots) == 2
    assert same_weights(snapshots[-1], finished_run.checkpoint)


def test_a_run_ends_by_playing_the_baselines_but_not_the_held_out_styles(finished_run):
    met = {matchup.field for matchup in finished_run.baselines}
    held_out = {style.name for style in bidzoo.get_game("for_sale").styles if style.held_out}
    assert {"heuristic", "random", "trained"} <= met
    assert held_out and not held_out & met


@pytest.mark.parametrize("game", ["for_sale", "flea_market"])
def test_the_league_never_seats_a_held_out_style(game):
    styles = {style.name: style.held_out for style in bidzoo.get_game(game).styles}
    seated = {style.name for style in League(load_recipe(game)).population.styles}
    assert sum(styles.values()) >= 2
    assert seated & set(styles) == {name for name in styles if not styles[name]}


def test_league_games_have_the_learner_and_an_opponent_in_the_shares_asked_for():
    recipe = load_recipe("for_sale", scripted_share=0.3, snapshot_share=0, alone_share=1)
    counts = np.repeat([3, 6], 5000)
    players = League(recipe).seat(counts, np.random.default_rng(0)).players
    learners = ((players == LEARNER) & (np.arange(6) < counts[:, None])).sum(axis=1)
    assert set(learners[:5000]) == {1, 3} and set(learners[5000:]) == {1, 6}
    assert (learners == 1).mean() == pytest.approx(0.3, abs=0.02)


def test_advantages_run_over_each_players_own_decisions():
    made = Decisions.room_for(3, encoder_for(bidzoo.get_game("for_sale"), 1, False))
    made.seats[:], made.values[:] = [0, 1, 0], [0.2, 0.5, 0.6]
    made.settle(np.array([[1.0, -1.0]]), gae_lambda=0.5)
    assert made.advantages == pytest.approx([(0.6 - 0.2) + 0.5 * (1 - 0.6), -1 - 0.5, 1 - 0.6])
    assert (made.turns.tolist(), made.following.tolist()) == ([0, 0, 1], [2, -1, -1])
    assert (made.done.tolist(), made.rewards.tolist()) == ([False, True, True], [0, -1, 1])


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muon_keeps_a_gradients_directions_and_evens_out_their_sizes(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    inner = left.T @ orthogonalised(100 * matrix) @ right.T
    assert torch.allclose(inner, inner.diag().diag(), atol=1e-4)
    assert inner.diag().min() > 0.6 and inner.diag().max() < 1.25


@pytest.mark.parametrize(
    "change",
    [{"precision": "bfloat16"}, {"encoded": False}, {"observation": "both"}],
    ids=str,
)
def test_other_ways_to_compute_learn_too(change):
    keys = {"steps": 50_000, "optimiser": "muon", "players": [3, 6]}
    learner, seen = Learner(load_recipe("for_sale", **TINY | keys | change)), {}

    def note(_module, inputs, output):
        seen.update(dtype=output.dtype, rows=inputs[0])

    learner.network.module.trunk[0].register_forward_hook(note)
    list(learner.rounds())
    assert (seen["dtype"] == torch.bfloat16) == ("precision" in change)
    sizes = bidzoo.get_game("for_sale").encodings[-1].sizes
    usual = sizes["recall" if "observation" in change else "table"]
    assert (seen["rows"].shape[1] == usual) == change.get("encoded", True)
    for count in (3, 6):
        won = play_matchup("for_sale", learner.policy(), "random", num_players=count, games=1000)
        assert won.interval[0] > 1 / count + 0.05


def test_init_starts_from_a_checkpoint_and_can_add_recall(finished_run, tmp_path):
    still = {"learning_rate": 0, "observation": "recall"}
    result = train("for_sale", out=tmp_path, init=finished_run.checkpoint, **TINY | still)
    before, after = weights(finished_run.checkpoint), weights(result.checkpoint)
    known = before["trunk.0.weight"].shape[1]
    assert np.array_equal(after["policy.weight"], before["policy.weight"])
    assert np.array_equal(after["trunk.0.weight"][:, :known], before["trunk.0.weight"])
    assert after["trunk.0.weight"].shape[1] > known and not after["trunk.0.weight"][:, known:].any()
    assert bidzoo.load_policy(result.checkpoint, "for_sale").observation == "recall"


@pytest.mark.parametrize(("game", "steps"), [("for_sale", 150_000), ("flea_market", 600_000)])
def test_exploit_finds_a_large_gain_against_a_weak_control(game, steps):
    result = exploit(game, "random", steps=steps, games=2000, method="train")
    assert result.start == "scratch"
    assert result.gain_interval[0] > 0.25
    assert result.gain == pytest.approx(result.matchup.win_share - 0.25)


def test_a_blind_critic_gives_no_weight_to_secrets(tmp_path):
    result = train("for_sale", out=tmp_path, critic_sees_all=False, **TINY)
    assert not weights(result.checkpoint)["critic_hidden.weight"].any()


def test_exploit_reports_the_file_that_it_played_and_the_games_before_ctrl_c(
    finished_run, tmp_path
):
    path = shutil.copy(finished_run.checkpoint, tmp_path)

    def meddle(status):
        Path(path).unlink(missing_ok=True)
        if status.measured:
            raise KeyboardInterrupt

    result = exploit("for_sale", path, steps=1000, progress=meddle).to_json()
    digest = hashlib.sha256(finished_run.checkpoint.read_bytes()).hexdigest()
    assert result["policies"][0]["sha256"] == digest
    assert 0 < result["games"] < 100_000 and not result["budget"]["finished"]


def test_exploit_never_saves_over_a_checkpoint(finished_run):
    with pytest.raises(bidzoo.BidzooError, match="never overwritten"):
        exploit("for_sale", "random", steps=1, save=finished_run.checkpoint)


def test_a_finished_runs_player_is_rated_once(finished_run):
    ratings = rate("for_sale", finished_run.folder, games=8).ratings
    assert [each.policy for each in ratings if each.steps == finished_run.steps] == ["policy"]


def test_lone_recall_gives_it_to_one_occupied_seat_of_each_game():
    recipe = load_recipe("for_sale", observation="both", lone_recall=True)
    collector = Learner(recipe)._self_play.collector
    recalls = collector._recalls(np.random.default_rng(0).random((600, 6)), np.tile([3, 6], 300))
    assert (recalls.sum(axis=1) == 1).all()
    assert recalls[::2].any(axis=0).tolist() == [True] * 3 + [False] * 3
    assert recalls[1::2].any(axis=0).all()


def test_secret_entropy_mixes_the_sales_and_not_the_bids(tmp_path):
    result = train("for_sale", out=tmp_path, **TINY | {"steps": 60_000, "secret_entropy": 100})
    seen, masks = positions("for_sale", 200, turns=1)
    chances = bidzoo.load_policy(result.checkpoint, "for_sale").probabilities(seen, masks)
    over_even, selling = chances.max(axis=1) * masks.sum(axis=1), masks[:, 0] == 0
    assert over_even[selling].mean() < 1.1 < 2 < over_even[~selling].mean()
