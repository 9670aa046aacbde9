import json
import shlex

import pytest
from training_runs import TINY_FLAGS

import bidzoo
from bidzoo_app.cli import main


def test_train_shows_progress_and_ends_with_the_baselines(tmp_path, capsys):
    flags = [*TINY_FLAGS, "--rules", "gryphon", "--players", "3", "--out", str(tmp_path)]
    assert main(["train", "for_sale", *flags]) == 0
    out, err = capsys.readouterr()
    assert "a second" in err and "among heuristic" in err and "inference" in err
    assert "heuristic" in out and "33.3%" in out

    assert main(["info", str(tmp_path / "policy.safetensors")]) == 0
    out = capsys.readouterr().out
    assert "game: for_sale" in out and '"starting_cash": 18' in out


def test_exploit_reports_a_lower_bound_and_a_command_that_repeats_it(tmp_path, capsys):
    def run(words, name):
        assert main([*words, "--json", str(tmp_path / name)]) == 0
        return json.loads((tmp_path / name).read_text())

    saved = tmp_path / "response.safetensors"
    flags = ["--players", "3", "--steps", "1000", "--games", "300", "--save", str(saved)]
    result = run(["exploit", "for_sale", "novice", *flags], "first.json")
    assert "lower bound" in capsys.readouterr().out
    assert (result["field"], result["num_players"], result["games"]) == ("novice", 3, 300)
    assert result["interval"][0] < result["win_share"] < result["interval"][1]
    assert result["gain"] == pytest.approx(result["win_share"] - 1 / 3)
    assert result["budget"]["start"] == "policy" and result["budget"]["steps"] >= 1000
    assert bidzoo.load_policy(saved, "for_sale").observation == "recall"
    again = run(shlex.split(result["command"])[1:], "again.json")
    assert again["win_share"] == result["win_share"]


def test_list_names_the_games_players_and_recipes(capsys):
    assert main(["list"]) == 0
    out = capsys.readouterr().out
    assert all(word in out for word in ("Flea Market", "champion-search", "for_sale-shark"))
    assert "from scratch in two minutes" in out and "for_sale-champion" not in out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train chess", 'Unknown game "chess"'),
        ("train for_sale --players 9", "3 to 6 players, not 9"),
        ("train for_sale --minutes 0", "minutes should be greater than 0"),
        ("train for_sale --minutes 1 --steps 5", "not allowed with"),
        ("train for_sale --target-cash 50", '"target_cash"'),
        ("train for_sale --set width", "KEY=VALUE"),
        ("train for_sale --device tpu", 'device must be "cpu"'),
        ("train for_sale --device cuda:99", 'no device "cuda:99"'),
        ("train for_sale --init heuristic", "init must be a checkpoint"),
        ("train for_sale --init gone.safetensors", "no checkpoint file"),
        ("train for_sale --init club --set width=8", "club has width = 128"),
        ("train for_sale --resume", "--out"),
        ("train for_sale --seeds 1 1", "each of them once"),
        ("train for_sale --seeds 1 2 --seed 3", "seed or seeds"),
        ("train for_sale --seeds -1", "A seed must be a whole number"),
        ("train for_sale --seeds 1 2 --jobs 0", "jobs must be"),
        ("train for_sale --seeds 1 2 --set network=tiny_one", "not registered"),
        ("train for_sale-champoin", 'Did you mean "for_sale-champion"'),
        ("train " + "x" * 300, "too long"),
        ("exploit for_sale random --save best.pt", ".safetensors"),
        ("train for_sale --starting-cash 0 --rounds 1", "no choice"),
        ("exploit for_sale heuristik", 'Did you mean "heuristic"'),
        ("exploit for_sale random --start policy", "no weights"),
        ("exploit for_sale random --json .", "is a folder"),
        ("info nothing.safetensors", "no checkpoint file"),
        ("list chess", "Unknown game"),
        ("dance", "invalid choice"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(
    command, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 2
    err = capsys.readouterr().err
    assert message in err and err.count("\n") == 1
    assert not list(tmp_path.iterdir())
