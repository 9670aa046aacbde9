"""`bidzoo compare`: the seed is the unit."""

import json
import shlex
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import bidzoo
from bidzoo_app.cli import main
from bidzoo_training import load_recipe
from bidzoo_training.arena import compare, distinct_labels, head_to_head
from bidzoo_training.arena._statistics.seeds import contrast, overall

SHORT = {"games": 16, "rounds": 1}
pytestmark = pytest.mark.filterwarnings("ignore:.*trained under other rules")


def judged(first, second, outsider=0.0, noise=0.0):
    """Seeds of these strengths, in win share. A lone seed gets `outsider` on top."""
    gaps = np.subtract.outer(first, second)
    there, back = 0.25 + outsider + np.array([gaps, -gaps]) + noise
    return contrast("a", "b", there, back, fair=0.25)


@pytest.mark.parametrize("sizes", [(3, 3), (5, 5), (3, 10), (10, 10), (13, 13)])
@pytest.mark.parametrize("failing", [(0, 0), (0.3, 0.3), (0.3, 0)])
def test_settings_of_equal_means_are_seldom_told_apart(sizes, failing):
    rng, wrong = np.random.default_rng(0), []
    for _ in range(400):
        seeds = (
            rng.normal(0, 0.01, size) - 0.1 * ((rng.random(size) < share) - share)
            for size, share in zip(sizes, failing, strict=True)
        )
        result = judged(*seeds, outsider=0.05, noise=rng.normal(0, 0.01, (2, *sizes)))
        wrong.append(result.verdict.outcome != "undecided")
    assert np.mean(wrong) <= 0.05


def test_the_leads_interval_is_welchs_over_the_seeds():
    first, second = [0.06, 0.02, 0.05, 0.03] * 3, [0.0, 0.01, -0.01, 0.0] * 3
    result = judged(first, second)
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert result.lead.mean == pytest.approx(0.08)
    assert result.lead.interval == pytest.approx(2 * np.array(expected))
    assert result.verdict.outcome == "stronger"
    assert judged(second, first).verdict.outcome == "weaker"
    assert judged(first, second, outsider=0.2).verdict.outcome == "depends on the table"


@pytest.mark.parametrize("seeds", [1, 2, 3, 8])
def test_seeds_that_could_hide_a_failure_decide_nothing(seeds):
    # Eight seeds all escape a failure of three in ten in 5.8% of trials, and nine in 4.0%.
    verdict = judged(np.linspace(0.1, 0.101, seeds), np.linspace(0, 0.002, 10)).verdict
    assert (verdict.outcome, verdict.seeds_needed) == ("undecided", 9)
    assert "too few" in verdict.text


def test_three_seeds_decide_a_lead_that_no_hidden_failure_could_undo():
    close = np.array([0, 0.001, 0.002])
    # Of a lead of 0.44, seven seeds in ten keep more than the other three can lose.
    outcomes = [judged(close + gap, close).verdict.outcome for gap in (0.22, 0.21, -0.22)]
    assert outcomes == ["stronger", "undecided", "weaker"]


def test_the_seeds_said_to_be_needed_are_the_textbooks():
    # A gap of one standard deviation takes 21 in each group, for 80% power at 2.5%.
    verdict = judged([0, 0.01, 0.02], [-0.01, 0, 0.01]).verdict
    assert (verdict.outcome, verdict.seeds_needed) == ("undecided", 21)


def test_among_several_the_first_must_beat_them_all():
    low, high = np.linspace(0, 0.002, 9), np.linspace(0.1, 0.102, 9)
    assert overall([judged(high, low), judged(high, low)]).outcome == "stronger"
    assert overall([judged(high, low), judged(low, high)]).outcome == "undecided"


@pytest.fixture
def runs(checkpoint, tmp_path, monkeypatch):
    """Two settings of three untrained seeds, whose metrics rise to 30, 40 and 50%."""
    monkeypatch.chdir(tmp_path)
    for number, (setting, seed) in enumerate(np.ndindex(2, 3)):
        run = Path("runs", "ab"[setting], f"seed-{seed}")
        checkpoint(run / "policy.safetensors", steps=number)
        rows = f"steps,seconds,win_share\n0,0,0.1\n1000,{10 + seed},{0.3 + seed / 10}\n"
        (run / "metrics.csv").write_text(rows)
    return ["runs/a", "runs/b"]


def test_the_command_plays_every_pair_of_seeds_and_saves_every_output(runs, capsys):
    outputs = "--json c.json --plot c.svg --html c.html --games 16 --rounds 1 --luck-adjusted"
    assert main(["compare", "for_sale", *runs, *outputs.split()]) == 0
    result = json.loads(Path("c.json").read_text(), parse_constant=pytest.fail)
    assert (result["format_version"], result["kind"]) == (1, "comparison")
    assert result["verdict"]["outcome"] == "undecided"
    assert capsys.readouterr().out.splitlines()[-1] == result["verdict"]["text"]
    a, b = ([f"{name}/seed-{seed}" for seed in range(3)] for name in "ab")
    shares = {(each["alone"], each["field"]): each["win_share"] for each in result["matchups"]}
    assert len(shares) == 18
    lead = np.mean([shares[one, other] - shares[other, one] for one in a for other in b])
    assert result["contrasts"][0]["lead"]["mean"] == pytest.approx(lead)
    assert list(result["style"][0]["policies"]) == ["a", "b"]
    assert "bands over seeds" in Path("c.svg").read_text(encoding="utf-8")
    assert "a against b" in Path("c.html").read_text(encoding="utf-8")
    assert main([*shlex.split(result["command"])[1:], "--json", "again.json"]) == 0
    assert json.loads(Path("again.json").read_text()) == result


def test_curves_are_means_with_students_bands_over_the_span_that_all_seeds_have(runs):
    saved = Path("runs/a/seed-0/metrics.csv")
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().upper().replace(b"\n", b"\r\n"))
    Path("runs/b/seed-2/metrics.csv").write_text("steps,seconds,win_share\n0,0,")
    with pytest.warns(UserWarning, match="metrics.csv lacks numbers"):
        a, b = compare("for_sale", runs, **SHORT).settings
    steps = a.curves["steps"]
    assert (steps.at[20], steps.mean[20]) == pytest.approx((500, 0.25))
    assert steps.high[-1] == pytest.approx(0.4 + 4.303 * 0.1 / 3**0.5, abs=1e-4)
    assert a.curves["seconds"].at[-1] == 10
    assert b.curves["steps"].mean[-1] == pytest.approx(0.35)


def test_each_pair_of_seeds_has_its_own_deals(runs):
    compare("for_sale", runs, records="games", max_records=1, **SHORT)
    keys = [bidzoo.load_record(path)["key"] for path in Path("games").iterdir()]
    assert (len(keys), len(set(keys))) == (18, 9)


def test_a_seed_that_failed_is_named_and_a_lone_run_is_one_seed(runs):
    Path("runs/a/seed-1/policy.safetensors").unlink()
    Path("runs/a/seed-1/config.toml").touch()
    with pytest.warns(UserWarning, match="seed-1 has not finished, and is left out"):
        result = compare("for_sale", ["runs/a", "runs/b/seed-0"], **SHORT)
    assert result.runs == ["a/seed-0", "a/seed-2", "b/seed-0"]
    assert "with 2 and 1 seeds, have too few" in str(result)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 7, "entropy_coef": 0.5}, "not one setting: their entropy_coef is .* and 0.5"),
        ({"seed": 1, "threads": 2}, "a/seed-1 and a/seed-2 both have seed 1"),
        ({"seed": 7, "threads": 2, "evaluations": 3}, None),
    ],
)
def test_a_setting_is_one_recipe_under_different_seeds(runs, checkpoint, change, message):
    for number, keys in enumerate([{"seed": 0}, {"seed": 1}, change]):
        recipe = load_recipe("for_sale", **keys).model_dump(exclude_none=True)
        checkpoint(Path(f"runs/a/seed-{number}/policy.safetensors"), steps=number, recipe=recipe)
    with pytest.raises(bidzoo.BidzooError, match=message) if message else nullcontext():
        assert len(compare("for_sale", runs, **SHORT).settings[0].runs) == 3


def test_an_early_stop_still_gives_every_output(runs):
    def press(done, _most):
        if done:
            raise KeyboardInterrupt

    cut = compare("for_sale", runs, progress=press, **SHORT)
    assert (cut.interrupted, cut.games, cut.contrasts[0].lead) == (True, 16, None)
    cut.save_json("c.json")
    assert "not all seeds have met" in cut._repr_html_()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("for_sale runs/a", "at least two folders"),
        ("for_sale runs/a runs/c", '"runs/c" is not a folder'),
        ("for_sale runs/a ./runs/a/", "given twice"),
        ("for_sale runs/a runs/a/seed-1", "seed-1 is given twice"),
        ("for_sale runs/a runs", "holds no run"),
        ("for_sale runs/a copies", "cannot count as separate seeds"),
        ("flea_market runs/a runs/b", "for_sale"),
    ],
)
def test_a_mistake_gets_one_line(line, message, runs, capsys):
    for name in ("one", "two"):
        shutil.copytree("runs/b/seed-0", f"copies/{name}")
    assert main(["compare", *line.split()]) == 2
    (error,) = capsys.readouterr().err.splitlines()
    assert message in error


@pytest.mark.parametrize(
    ("sources", "labels"),
    [
        ("x/a/seed-0/policy.safetensors x/b/seed-0/policy.safetensors club", "a b club"),
        ("x/a/seed-0 x/a/seed-1 x/b/seed-0", "a/seed-0 a/seed-1 b/seed-0"),
        ("x/mine/policy.safetensors bots:Mine bots:Mine", "mine bots:Mine bots:Mine"),
        ("x/run/policy.safetensors x/run/snapshots/9.safetensors", "run run/snapshots/9"),
        (
            "x/flea_market-20270101-093000-seed0 x/flea_market-20270101-101500-seed0",
            "093000 101500",
        ),
        ("x/club.safetensors club", "x/club.safetensors club"),
    ],
)
def test_labels_keep_what_tells_paths_apart(sources, labels):
    assert distinct_labels(sources.split()) == labels.split()


def test_a_head_to_head_labels_its_runs_but_keeps_their_names(runs):
    paths = [f"{folder}/seed-0/policy.safetensors" for folder in runs]
    result = head_to_head("for_sale", *paths, **SHORT)
    assert result.policies == tuple(paths)
    assert ">a alone<" in result._repr_html_()
