import json
import runpy
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

import bidzoo
from bidzoo import BidzooError, get_game
from bidzoo.files import file_hash
from bidzoo_app.cli import main
from bidzoo_training import arena
from bidzoo_training.grading import benchmark, review
from bidzoo_training.grading._protocols import Protocol
from bidzoo_training.players import bundled

ROOT = Path(__file__).parents[2]
FOR_SALE = get_game("for_sale")
FEW = {"masters": 4, "styles": 40, "response": 4}
TABLES = runpy.run_path(str(ROOT / "docs" / "update_tables.py"))


@pytest.fixture
def write_protocol(tmp_path, monkeypatch):
    """Puts a short protocol, which pins today's master, in place of the shipped ones."""
    entries = asdict(Protocol.load(FOR_SALE)) | {"games": {"quick": FEW, "full": FEW}}
    entries["master"] = file_hash(bundled.checkpoints("for_sale")["master"])
    del entries["name"]
    monkeypatch.setattr(bundled, "protocols", lambda _game: {"short-1": tmp_path / "short-1.json"})

    def write(**changes):
        (tmp_path / "short-1.json").write_text(json.dumps(entries | changes))
        return Protocol.load(FOR_SALE)

    return write


@pytest.mark.parametrize(
    "name", [g for g in bidzoo.list_games() if "master" in bundled.checkpoints(g)]
)
def test_the_newest_protocol_has_its_opponents(name):
    """Before a protocol's release, run benchmarks/standard.py pin. After it, add a new protocol."""
    game = get_game(name)
    protocol = Protocol.load(game)
    assert protocol.judge(game).name == "master"
    assert len([protocol.style(game, style) for style in protocol.styles]) == 2


def test_a_past_protocol_names_its_release():
    with pytest.raises(BidzooError, match=r"for_sale-1 pins. It runs in bidzoo 0\.1\.0"):
        benchmark(FOR_SALE, "random", protocol="for_sale-1")


@pytest.mark.parametrize("who", ["master", "attacker"])
def test_a_planner_that_plays_otherwise_is_refused(who, write_protocol):
    plans = write_protocol().plans
    write_protocol(plans=plans | {who: [chance + 0.002 for chance in plans[who]]})
    with pytest.raises(BidzooError, match=f"{who} is not the one that short-1 pins"):
        benchmark(FOR_SALE, "random")


def test_the_scores_are_the_arenas_on_the_protocols_deals(write_protocol, tmp_path, capsys):
    protocol, path = write_protocol(), tmp_path / "out.json"
    outputs = ["--json", str(path), "--csv", str(path.with_suffix(".csv"))]
    assert main(["benchmark", "for_sale", "heuristic", "--quick", *outputs]) == 0
    found = json.loads(path.read_text())
    scores = {name: score["mean"] for name, score in found["scores"].items()}
    graded = review(FOR_SALE, "heuristic", games=4, seed=protocol.seed)

    def share(alone, field, games):
        return arena.play_matchup(FOR_SALE, alone, field, games=games, seed=protocol.seed).win_share

    assert scores == {
        "among_masters": graded.matchup.win_share,
        "points_lost": graded.points_lost,
        "among_climber": share("heuristic", "climber", 40),
        "among_plotter": share("heuristic", "plotter", 40),
        "best_response_gain": share("master", "heuristic", 4) - 0.25,
    }
    for score in found["scores"].values():
        assert score["interval"][0] <= score["mean"] <= score["interval"][1]
    about = [found[key] for key in ("protocol", "observation", "response", "finished")]
    assert about == ["short-1-quick", "table", "master", True]
    assert found["policies"][1]["sha256"] == protocol.master
    assert found["command"] == "bidzoo benchmark for_sale heuristic --protocol short-1 --quick"
    assert len(path.with_suffix(".csv").read_text().splitlines()) == 6
    assert "heuristic on short-1-quick" in capsys.readouterr().out


def test_the_full_benchmark_searches_for_a_response_and_needs_no_pytorch(write_protocol, tmp_path):
    write_protocol()
    program = f"""
import json, pathlib, sys
sys.modules["torch"] = None
from bidzoo_training.players import bundled
from bidzoo_training.grading import advise, benchmark
bundled.protocols = lambda _: {{"short-1": pathlib.Path({str(tmp_path)!r}) / "short-1.json"}}
advise("for_sale", {{"phase": "buying", "market": "1 2 3 4", "cash": [14] * 4}})
print(json.dumps(benchmark("for_sale", "random").to_json()))
"""
    found = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    assert (found["protocol"], found["response"], found["finished"]) == ("short-1", "search", True)
    assert found["scores"]["best_response_gain"]["mean"] >= 0.25


@pytest.mark.parametrize(
    ("old", "what"), [({"master": "0" * 64}, "master"), ({"game_version": -1}, "version of For")]
)
def test_an_old_protocol_names_the_release_that_runs_it(old, what, write_protocol):
    with pytest.raises(BidzooError, match=rf"{what} .* short-1 pins.* runs in bidzoo 0\.0\.7"):
        write_protocol(release="0.0.7", **old)
        benchmark(FOR_SALE, "random", protocol="short-1")


def test_a_style_that_plays_otherwise_is_refused(write_protocol):
    climber = write_protocol().styles["climber"]
    write_protocol(styles={"climber": climber | {"habits": climber["habits"] | {"point": 0.15}}})
    with pytest.raises(BidzooError, match="climber is not the one that short-1 pins"):
        benchmark(FOR_SALE, "random")


def test_ctrl_c_keeps_the_scores_of_the_games_so_far(write_protocol):
    def progress(done, most):
        assert most == 208
        if done > 104:
            raise KeyboardInterrupt

    write_protocol(games={"quick": FEW | {"styles": 100}})
    result = benchmark(FOR_SALE, "random", quick=True, progress=progress)
    games = {name: score.games for name, score in result.scores.items()}
    assert games == {
        "among_masters": 4,
        "points_lost": 4,
        "among_climber": 100,
        "among_plotter": 64,
    }
    assert not result.finished


def test_a_benchmark_saves_itself_like_any_report(write_protocol, tmp_path):
    write_protocol()
    result = benchmark(FOR_SALE, "random", quick=True)
    result.save_html(tmp_path / "a.html")
    assert "best_response_gain" in (tmp_path / "a.html").read_text(encoding="utf-8")
    with pytest.raises(BidzooError, match="has no charts"):
        result.save_plot(tmp_path / "a.png")


def test_an_unknown_protocol_is_named():
    with pytest.raises(BidzooError, match='Did you mean "for_sale-2"'):
        benchmark(FOR_SALE, "random", protocol="for_sale-0")


def test_the_results_table_is_made_from_results_of_the_pinned_protocols(tmp_path):
    for path in (ROOT / "benchmarks" / "results").glob("*/*.json"):
        found = json.loads(path.read_text())
        pinned = Protocol.load(get_game(found["game"]), path.parent.name)
        assert (found["protocol"], found["protocol_sha256"]) == (pinned.name, pinned.sha256)

    (tmp_path / "game-1").mkdir()
    for name, lost in (("a", 7.0), ("b", 2.5)):
        scores = {
            "among_masters": {"mean": 0.2, "interval": [0.19, 0.22]},
            "points_lost": {"mean": lost, "interval": [lost - 0.5, lost + 0.5]},
        }
        result = {"scores": scores, "observation": "table", "seconds": 61.2}
        (tmp_path / "game-1" / f"{name}.json").write_text(json.dumps(result))
    assert TABLES["results"](tmp_path).splitlines()[2:] == [
        "| `b` | 20.0 ±2.0 | 2.5 ±0.5 |",
        "| `a` | 20.0 ±2.0 | 7.0 ±0.5 |",
    ]


def test_the_citation_names_this_version():
    assert f"\nversion: {bidzoo.__version__}\n" in (ROOT / "CITATION.cff").read_text()
