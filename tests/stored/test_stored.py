"""What each release stored still opens, and means the same."""

import csv
import json
import shutil
import tomllib
from contextlib import closing

import numpy as np
import pytest
import torch
from stored_features import appraised, encoded
from stored_probes import (
    GAMES,
    HERE,
    REPORTS,
    SERIES,
    answers,
    batch_turns,
    second_game,
    small_rollout,
)

import bidzoo
from bidzoo_app.cli import main
from bidzoo_training import NetworkPolicy, checkpoint_info, load_recipe, train
from bidzoo_training.networks import read_tensors, write_tensors
from bidzoo_training.planning import _solver
from bidzoo_training.players import bundled
from bidzoo_training.runs._origin import Origin
from bidzoo_training.runs._run_folder import RunFolder
from bidzoo_training.runs._starting import learner_for

RELEASES = [HERE / "0.1.0", HERE / "ccf8c14", HERE / "aabf72f"]


@pytest.fixture(params=RELEASES[:2], ids=lambda folder: folder.name)
def release(request):
    """Those that stored seeded games, features and networks."""
    return request.param


def each_pinned(pattern):
    """Runs a test with the `path` of every such file, in whichever releases have one."""
    paths = [path for folder in RELEASES for path in sorted(folder.glob(pattern))]
    assert paths
    return pytest.mark.parametrize("path", paths, ids=[f"{p.relative_to(HERE)}" for p in paths])


def read(path):
    return json.loads(path.read_text())


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("observation", ["table", "recall"])
def test_a_seeded_batch_shows_the_same(release, game, observation):
    golden, (seen, masks) = np.load(release / f"{game}.npz"), batch_turns(game, observation)
    np.testing.assert_allclose(seen, golden[f"{observation}_observations"], atol=1e-6)
    np.testing.assert_array_equal(masks, golden["masks"])


@pytest.mark.parametrize("number", range(len(SERIES)))
def test_a_seed_gives_the_same_deal_and_its_record_opens(release, number):
    name, (record, scores) = f"record_{number}.json", second_game(*SERIES[number])
    assert record == bidzoo.load_record(release / name)
    replayed = bidzoo.replay(bidzoo.load_record(release / name))
    assert scores == [info["score"] for info in replayed.infos.values()]
    assert scores == read(release / "scores.json")[name]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("version", [0, 1])
def test_networks_are_fed_the_same_features(release, game, version):
    golden = np.load(release / f"{game}.npz")
    for part, rows in encoded(game, version).items():
        np.testing.assert_allclose(rows, golden[f"{part}_{version}"], atol=1e-6, err_msg=part)


@pytest.mark.parametrize("game", GAMES)
def test_a_checkpoint_plays_the_same(release, game):
    golden, path = np.load(release / f"{game}.npz"), release / f"{game}.safetensors"
    table = bidzoo.load_policy(path, game)
    assert isinstance(table, NetworkPolicy)
    assert (table.path, table.steps) == (path, table.info.steps)
    assert table.info.architecture.width == table.info.recipe["width"] == 8
    for policy in (table, bidzoo.load_policy(f"{path}-recall", game)):
        seen = golden[f"{policy.observation}_observations"]
        wanted = golden[f"{policy.observation}_probabilities"]
        np.testing.assert_allclose(policy.probabilities(seen, golden["masks"]), wanted, atol=1e-5)


@each_pinned("play/*.npz")
@pytest.mark.usefixtures("goofspiel")
def test_a_master_or_shark_plays_the_same(path, monkeypatch):
    games = {"goofspiel_master": "goofspiel", "flea_master": "flea_market"}
    game = games.get(path.stem, "for_sale")
    file = path.parents[1] / f"{path.stem.removeprefix('goofspiel_master') or game}.safetensors"
    # The first sharks hold no master, and this one was pinned beside that of its own folder.
    monkeypatch.setattr(bundled, "checkpoints", lambda _: {"master": file.with_stem("master")})
    golden = np.load(path)
    today = answers(bidzoo.load_policy(file, game), golden)
    # The pins were solved with a fixed step, which stops a little further from the equilibrium.
    monkeypatch.setattr(_solver, "STEPS", (1.2, 1.2))
    player = bidzoo.load_policy(file, game)
    free = golden["action_mask"].sum(axis=1) > 1
    # One that plans its open moves now makes the best of all. Its chances pin it there.
    is_sale = golden["action_mask"][:, 31:61].any(axis=1)
    is_as_it_was = is_sale | (getattr(player, "master", player).lookahead is None)
    for part, found in answers(player, golden).items():
        is_pinned = free & (is_as_it_was | (part in ("chances", "is_master")))
        if not is_pinned.any():
            continue
        gaps = np.abs(found - golden[part]).reshape(len(found), -1).max(axis=1)[is_pinned]
        # Rounding can tip a near tie, or lead the solver to another equilibrium.
        assert np.median(gaps) < 1e-3 and np.mean(gaps < 0.01) >= 0.97, part
        gaps = np.abs(today[part] - golden[part]).reshape(len(found), -1).max(axis=1)[is_pinned]
        assert np.mean(gaps < (0.05 if part == "probabilities" else 0.01)) >= 0.97, part


def test_a_shark_that_holds_no_master_plays_with_the_shipped_one():
    shark = bidzoo.load_policy(HERE / "ccf8c14/shark.safetensors", "for_sale")
    assert shark.master.path == bidzoo.load_policy("master", "for_sale").path
    played = bidzoo.rollout("for_sale", [shark, "miser", "miser"], 2, rounds=2)
    assert (played.seat == 0).any()


@each_pinned("*master.safetensors")
def test_an_old_master_is_saved_in_todays_format_and_plays_alike(path, tmp_path):
    game, golden = checkpoint_info(path).game, np.load(path.parent / f"play/{path.stem}.npz")
    old = bidzoo.load_policy(path, game)
    old.save(tmp_path / "new.safetensors")
    new = bidzoo.load_policy(tmp_path / "new.safetensors", game)
    assert checkpoint_info(new.path).extra["master"]["format_version"] == 3
    asked = golden["observation"][:20], golden["action_mask"][:20]
    assert new.probabilities(*asked) == pytest.approx(old.probabilities(*asked), abs=0.02)


@each_pinned("*_*[et].toml")
def test_a_position_gets_advice(path):
    assert main(["advise", path.stem, str(path)]) == 0


@each_pinned("appraiser.safetensors")
def test_an_appraiser_judges_the_same(path):
    golden = np.load(path.with_suffix(".npy"))
    np.testing.assert_allclose(appraised(path, "for_sale"), golden, atol=1e-4)


@each_pinned("rollout.npz")
def test_a_rollout_keeps_its_arrays(path, tmp_path):
    small_rollout(tmp_path / path.name)
    golden, today = dict(np.load(path)), np.load(tmp_path / path.name)
    released, metadata = (json.loads(each["metadata"].item()) for each in (golden, today))
    assert released.items() <= metadata.items()
    for name in golden.keys() - {"metadata"}:
        np.testing.assert_allclose(today[name], golden[name], atol=1e-6, err_msg=name)
        assert today[name].dtype == golden[name].dtype


def assert_means(recipe, stored):
    """`stored` has every key of a recipe of version 1."""
    meant = {key: value for key, value in stored.items() if not key.endswith(("_rate", "_version"))}
    # A master now weighs every move, at every player count.
    meant.pop("untaught_players", None)
    if "threads" not in recipe.model_fields_set:  # The default is now every core.
        meant.pop("threads", None)
    if "effort" in meant:
        meant["effort"] = {key: value for key, value in meant["effort"].items() if key != "least"}
    for key in meant.keys() & {"init", "secret_values"}:
        meant[key] = meant[key].removesuffix("-v1")
    assert {key: getattr(recipe, key) for key in meant} == meant
    rate = stored["learning_rate"]
    if "optimiser" in stored:
        rates = stored["optimiser"], rate, min(rate, stored["adam_rate"])
    else:
        chosen = "soap" if stored.get("soap_rate") else "muon"
        rates = chosen, stored[f"{chosen}_rate"], rate
    assert (recipe.optimiser, recipe.learning_rate, recipe.adam_rate) == rates
    assert recipe.final_rate == stored["final_rate"]


@each_pinned("recipe.toml")
def test_a_recipe_keeps_every_value(path):
    assert_means(load_recipe(path), tomllib.loads(path.read_text()))


@each_pinned("recipes.json")
@pytest.mark.filterwarnings("ignore:.*takes its place")
def test_the_files_of_shipped_recipes_mean_the_same(path):
    for name, meaning in read(path).items():
        assert_means(load_recipe(path.with_suffix("") / f"{name}.toml"), meaning)


@pytest.mark.parametrize(
    ("lines", "rates"),
    [
        ("muon_rate = 0.001\nlearning_rate = 0.003", ("muon", 0.001, 0.003)),
        ("muon_rate = 0\nlearning_rate = 0.005", ("adam", 0.005, 0.005)),
        ('optimiser = "muon"\nlearning_rate = 0.001\nadam_rate = 0.003', ("muon", 0.001, 0.001)),
        ("format_version = 1\nlearning_rate = 1e-5", ("muon", 0.02, 1e-5)),
        ("format_version = 2\nlearning_rate = 1e-5", ("muon", 1e-5, 1e-5)),
    ],
)
def test_the_rates_of_a_file_follow_its_version(lines, rates, tmp_path):
    (path := tmp_path / "mine.toml").write_text(f'game = "for_sale"\n{lines}\n')
    recipe = load_recipe(path)
    assert (recipe.optimiser, recipe.learning_rate, recipe.adam_rate) == rates


def keys(value, path=""):
    """The path of every key in a JSON value."""
    if isinstance(value, list):
        return {key for entry in value for key in keys(entry, path + "[]")}
    if isinstance(value, dict):
        return {path}.union(*(keys(entry, f"{path}.{name}") for name, entry in value.items()))
    return {path}


def metrics(folder):
    return list(csv.DictReader((folder / "metrics.csv").read_text().splitlines()))


@each_pinned("*_run")
@pytest.mark.filterwarnings("ignore:.*(takes its place|retrained)")
def test_a_stopped_run_resumes(path, tmp_path, monkeypatch):
    monkeypatch.chdir(path.parent)  # A run's opponents are here.
    folder = shutil.copytree(path, tmp_path / "run")
    before, stopped = metrics(folder), checkpoint_info(folder / "policy.safetensors")
    reached = []
    result = train(folder, resume=True, progress=lambda progress: reached.append(progress.steps))
    assert result.finished and stopped.steps < reached[0]
    assert result.steps >= tomllib.loads((path / "config.toml").read_text())["steps"]
    for old, new in zip(before, metrics(folder)[: len(before)], strict=True):
        assert old.items() <= new.items()
    assert keys(read(path.parent / "baselines.json")) <= keys(read(folder / "baselines.json"))
    assert type(bidzoo.load_policy(result.checkpoint, "for_sale")) is type(
        bidzoo.load_policy(path / "policy.safetensors", "for_sale")
    )


@pytest.mark.parametrize("run", ["0.1.0/stopped_run", "ccf8c14/soap_run"])
def test_a_stopped_run_keeps_what_its_optimiser_remembered(run, tmp_path):
    with closing(RunFolder(shutil.copytree(HERE / run, tmp_path / "run"))) as folder:
        recipe = folder.recipe()
        learner = learner_for(recipe, Origin(), folder.load(recipe))
    stored, _ = read_tensors(HERE / run / "resume/state.bin")
    moments = {
        name.partition("/")[2]: each for name, each in stored.items() if "optimiser/" in name
    }
    restored = learner.algorithm.state()["optimiser"]
    assert moments and all(torch.equal(restored[name], moments[name]) for name in moments)


def test_a_run_says_what_took_the_place_of_a_shipped_player(tmp_path):
    folder = shutil.copytree(HERE / "aabf72f/shipped_opponents_run", tmp_path / "run")
    origin = read(file := folder / "resume/origin.json")
    file.write_text(json.dumps(origin | {"digests": origin["digests"] | {"club": "0" * 64}}))
    with pytest.warns(UserWarning) as caught:
        assert train(folder, resume=True).finished
    said = " ".join(str(each.message) for each in caught)
    assert "master-v1 no longer comes with bidzoo, so master takes its place" in said
    assert "club has been retrained since the run began, so the new one takes" in said


def test_a_sharks_run_keeps_its_own_copy_of_a_shipped_master_that_has_changed(tmp_path):
    folder = shutil.copytree(HERE / "aabf72f/shark_values_run", tmp_path / "run")
    tensors, metadata = read_tensors(folder / "resume/state.bin")
    metadata["recipe"] = metadata["recipe"].replace("master.safetensors", "master")
    write_tensors(folder / "resume/state.bin", tensors, metadata)
    for file in folder / "config.toml", folder / "resume/origin.json":
        file.write_text(file.read_text().replace("master.safetensors", "master"))
    with pytest.warns(UserWarning, match="master has been retrained .* the one in"):
        shark = bidzoo.load_policy(train(folder, resume=True).checkpoint, "for_sale")
    assert shark.master.open_policy.architecture.width == 8


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_keeps_its_keys(name, tmp_path, monkeypatch):
    monkeypatch.chdir(HERE / "ccf8c14")
    assert main([*REPORTS[name].split(), "--json", str(tmp_path / "report.json")]) == 0
    released = [read(path) for folder in RELEASES for path in folder.glob(f"{name}.json")]
    assert released
    for report in released:
        missing = keys(report) - keys(read(tmp_path / "report.json"))
        assert not {key for key in missing if not key.startswith(".trials.")}  # Methods' names.
