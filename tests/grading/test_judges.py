"""A judge answers only where it was trained, charges every move, and states its own error."""

import shlex

import numpy as np
import pytest

import bidzoo
from bidzoo_app.cli import main
from bidzoo_training import train
from bidzoo_training.grading import Grades, advise, grade, load_judge, review
from bidzoo_training.grading._advice import _over_guesses

QUIET = {"evaluations": 1, "evaluation_games": 4, "snapshots": 0, "games": 64}


def judge_for(game, master="master", **rules):
    return load_judge(game, bidzoo.get_game(game).make_options(**rules), master)


@pytest.mark.parametrize(
    ("game", "rules", "words"),
    [
        ("flea_market", {"target_cash": 60}, r"target_cash=45 \(here 60\)(.|\n)*--target-cash 60"),
        ("flea_market", {"bonus_track": [13] * 16}, "bonus_track="),
        ("flea_market", {"bonus_track": [0] * 16}, "much shorter games"),
        ("flea_market", {"max_rounds": 5}, "No master can, since games are often cut short"),
        ("flea_market", {"max_rounds": 30}, "No master can"),
        (
            "for_sale",
            {"rules": "iello", "starting_cash": 14},
            "--rules iello --starting-cash 14 --pl",
        ),
        ("for_sale", {"starting_cash": 30}, r"\(here 30\)(.|\n)*for_sale-judge --starting-cash 30"),
        ("for_sale", {"rounds": 3}, "rounds=5"),
        ("for_sale", {"pass_rounding": "up"}, "pass_rounding=down"),
    ],
)
def test_rules_that_the_master_does_not_cover_are_refused(game, rules, words):
    with pytest.raises(bidzoo.BidzooError, match=words):
        review(game, "heuristic", games=4, **rules)
    with pytest.raises(bidzoo.BidzooError, match="master cannot judge these rules"):
        bidzoo.rollout(game, "heuristic", 1, teacher="master", **rules)


@pytest.mark.parametrize(
    ("game", "rule"), [("for_sale", "starting_cash"), ("flea_market", "target_cash")]
)
def test_grade_refuses_positions_of_other_rules_than_its_judges(game, rule):
    step = bidzoo.make_batch(game, 2, seed=0, observation="recall", **{rule: 30}).reset()
    with pytest.raises(bidzoo.BidzooError, match=f"have another {rule} than master"):
        grade(judge_for(game), step.observation, step.action_mask)
    with pytest.raises(bidzoo.BidzooError, match="Only a master"):
        grade(bidzoo.load_policy("club", game), step.observation, step.action_mask)
    with pytest.raises(bidzoo.BidzooError, match="options must come from"):
        load_judge(game, {"num_players": 4})


def test_a_review_shows_the_judges_error_under_the_nearest_rules():
    found = review("for_sale", "heuristic", games=4, rules="iello", starting_cash=22)
    assert [each.options["rules"] for each in found.judge_errors] == ["iello", "iello"]


def test_records_and_advice_are_refused_too():
    env = bidzoo.make_env("for_sale", starting_cash=30)
    env.reset(seed=0)
    env.step(0)
    with pytest.raises(bidzoo.BidzooError, match="starting_cash"):
        review("for_sale", env.record())
    position = {"phase": "buying", "market": [1, 2, 3, 4], "starting_cash": 30, "cash": [30] * 4}
    with pytest.raises(bidzoo.BidzooError, match="cannot judge"):
        advise("for_sale", position | {"hands": [[]] * 4})


def test_the_printed_command_makes_a_judge_for_just_those_rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rules = {"num_players": 3, "rounds": 2}
    with pytest.raises(bidzoo.BidzooError) as refusal:
        judge_for("for_sale", **rules)
    _, *words = shlex.split(str(refusal.value).splitlines()[1])
    assert main([*words, "--steps", "60000", "--set", "evaluation_games=24"]) == 0

    file = str(refusal.value).rpartition("--master ")[2].removesuffix(".")
    found = review("for_sale", "random", games=90, master=file, **rules)
    assert found.points_lost > 10
    assert [each.policy for each in found.judge_errors] == ["heuristic", "its network"]
    first = found.judge_errors[0]
    assert f"heuristic {first.graded:z.1f} beside {first.real:z.1f}" in " ".join(found.conclusion)
    with pytest.raises(bidzoo.BidzooError, match=r"num_players=3 \(here 4\)"):
        judge_for("for_sale", file, rounds=2)
    with pytest.raises(bidzoo.BidzooError, match="no values for 4 players"):
        bidzoo.rollout("for_sale", judge_for("for_sale", file, **rules), 1, rounds=2)


def test_a_master_in_training_has_values_and_saves_but_does_not_judge(tmp_path):
    step = bidzoo.make_batch("for_sale", 2, seed=0, rounds=2, observation="recall").reset()

    def save_and_stop(iteration):
        assert iteration.policy.values(step.observation) == pytest.approx([0, 0], abs=0.02)
        iteration.policy.save(tmp_path / "early.safetensors")
        iteration.stop()

    keys = {"rounds": 2, "steps": 10**6, **QUIET}
    train("for_sale-quick-master", out=tmp_path / "run", callback=save_and_stop, **keys)
    with pytest.raises(bidzoo.BidzooError, match="has not finished"):
        judge_for("for_sale", tmp_path / "early.safetensors", rounds=2)


def test_a_move_within_the_mix_is_charged_what_it_loses():
    grades = Grades(np.array([[0.5, 0.5, 0]]), np.array([[0.32, 0.28, 0.1]]))
    assert grades.costs[0] == pytest.approx([-0.02, 0.02, 0.2])


def test_a_move_that_is_right_in_one_guess_and_a_blunder_in_another_is_not_advised():
    guesses = Grades(np.array([[1.0, 0], [1, 0], [0, 1]]), np.array([[0.31, 0.3]] * 2 + [[0, 0.4]]))
    mean = _over_guesses(guesses)
    assert mean.advised == [1]
    assert mean.costs[0] == pytest.approx([(1 - 0.62) / 3, 0])


@pytest.mark.parametrize("count", [4, 5, 6])
def test_the_master_makes_the_best_move_in_its_own_table(count):
    played = bidzoo.rollout("for_sale", "gambler", 3, 0, num_players=count, observation="recall")
    bids = played.action_mask[:, 0] != 0
    judge = judge_for("for_sale", num_players=count)
    asked = played.observation[bids], played.action_mask[bids]
    grades = grade(judge, *asked)
    assert (np.nanmax(grades.chances, axis=1) - grades.expected).max() < 0.016
    assert (judge.act(*asked, np.random.default_rng(0)) == grades.advised).all()
