"""The programs and files of release 0.1.0 still work. `pin_release.py` made the files with it."""

import csv
import json
import shutil
import tomllib

import numpy as np
import pytest
from release_features import encoded
from release_probes import (
    COMMANDS,
    GAMES,
    PINNED,
    REPORTS,
    SERIES,
    batch_turns,
    flags,
    public_names,
    second_game,
)

import bidzoo
from bidzoo_app.cli import main
from bidzoo_training import NetworkPolicy, checkpoint_info, load_network_policy, load_recipe, train

# Their constructors took private objects, so no program could call them.
MADE_ONLY_BY_BIDZOO = {
    "bidzoo.Batch",
    "bidzoo_training.NetworkPolicy",
    "bidzoo_training.arena.Matchup",
    "bidzoo_training.arena.Standing",
    "bidzoo_training.arena.HeadToHead",
    "bidzoo_training.arena.MixedTable",
    "bidzoo_training.arena.Ratings",
    "bidzoo_training.arena.Report",
}


def pinned(name):
    return json.loads((PINNED / name).read_text())


def takes_every_call(old, new):
    """Whether a function with the parameters `new` takes all calls that one with `old` took."""

    def by_position(parameters):
        return [each.rstrip("=") for each in parameters if each[0] != "*"]

    def by_name(parameters):
        return {each.strip("*=") for each in parameters if not each.startswith(("/", ".", "**"))}

    def required(parameters):
        return {each.strip("*/") for each in parameters if each[-1] != "=" and not is_open(each)}

    def is_open(parameter):
        return parameter.startswith(("...", "**"))

    took_any, takes_any = (any(each.startswith("**") for each in side) for side in (old, new))
    return (
        by_position(new)[: len(by_position(old))] == by_position(old)
        and required(new) <= required(old)
        and (takes_any or (not took_any and by_name(old) <= by_name(new)))
    )


@pytest.mark.parametrize("new", ["a b *c=", "b= a *c=", "a b=", "a b= *c= *d", "a *b= *c="])
def test_the_comparison_of_parameters_notices_a_break(new):
    assert takes_every_call(["a", "b=", "*c="], ["a", "b=", "c=", "*d="])
    assert not takes_every_call(["a", "b=", "*c="], new.split())


def test_public_names_live_on_and_take_the_same_arguments():
    released, today = pinned("names.json"), public_names()
    assert not released.keys() - today.keys()
    assert not {
        name: (old, today[name])
        for name, old in released.items()
        if old and name not in MADE_ONLY_BY_BIDZOO and not takes_every_call(old, today[name] or [])
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_flags_live_on(command):
    assert set(pinned("flags.json")[command]) <= set(flags(command))


@pytest.mark.parametrize("game", GAMES)
def test_named_policies_live_on(game):
    assert set(pinned("policies.json")[game]) <= set(bidzoo.list_policies(game))


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("observation", ["table", "recall"])
def test_a_seeded_batch_shows_the_same(game, observation):
    golden, (seen, masks) = np.load(PINNED / f"{game}.npz"), batch_turns(game, observation)
    np.testing.assert_allclose(seen, golden[f"{observation}_observations"], atol=1e-6)
    np.testing.assert_array_equal(masks, golden["masks"])


@pytest.mark.parametrize("number", range(len(SERIES)))
def test_a_seed_gives_the_same_deal_and_its_record_opens(number):
    name, (record, scores) = f"record_{number}.json", second_game(*SERIES[number])
    assert record == bidzoo.load_record(PINNED / name)
    replayed = bidzoo.replay(bidzoo.load_record(PINNED / name))
    assert scores == [info["score"] for info in replayed.infos.values()]
    assert scores == pinned("scores.json")[name]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("version", [0, 1])
def test_networks_are_fed_the_same_features(game, version):
    golden = np.load(PINNED / f"{game}.npz")
    for part, rows in encoded(game, version).items():
        np.testing.assert_allclose(rows, golden[f"{part}_{version}"], atol=1e-6, err_msg=part)


@pytest.mark.parametrize("game", GAMES)
def test_a_checkpoint_plays_the_same(game):
    golden, path = np.load(PINNED / f"{game}.npz"), PINNED / f"{game}.safetensors"
    table = bidzoo.load_policy(path, game)
    assert isinstance(table, NetworkPolicy)
    assert (table.path, table.steps) == (path, table.info.steps)
    assert table.info.architecture.width == table.info.recipe["width"] == 8
    for policy in (table, load_network_policy(path, game, observation="recall")):
        seen = golden[f"{policy.observation}_observations"]
        wanted = golden[f"{policy.observation}_probabilities"]
        np.testing.assert_allclose(policy.probabilities(seen, golden["masks"]), wanted, atol=1e-5)


def test_a_recipe_keeps_every_value():
    recipe = load_recipe(PINNED / "recipe.toml")
    written = tomllib.loads((PINNED / "recipe.toml").read_text())
    del written["format_version"]
    assert {key: getattr(recipe, key) for key in written} == written


def keys(value, path=""):
    """The path of every key in a JSON value."""
    if isinstance(value, list):
        return {key for entry in value for key in keys(entry, path + "[]")}
    if isinstance(value, dict):
        return {path}.union(*(keys(entry, f"{path}.{name}") for name, entry in value.items()))
    return {path}


def metrics(folder):
    return list(csv.DictReader((folder / "metrics.csv").read_text().splitlines()))


def test_a_stopped_run_resumes(tmp_path):
    folder = shutil.copytree(PINNED / "stopped_run", tmp_path / "run")
    before, stopped = metrics(folder), checkpoint_info(folder / "policy.safetensors")
    reached = []
    result = train(folder, resume=True, progress=lambda progress: reached.append(progress.steps))
    assert result.finished and stopped.steps < reached[0] and result.steps >= 12_000
    for old, new in zip(before, metrics(folder)[: len(before)], strict=True):
        assert old.items() <= new.items()
    baselines = json.loads((folder / "baselines.json").read_text())
    assert keys(pinned("baselines.json")) <= keys(baselines)


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_keeps_its_keys(name, tmp_path):
    assert main([*REPORTS[name].split(), "--json", str(tmp_path / "report.json")]) == 0
    report = json.loads((tmp_path / "report.json").read_text())
    assert not keys(pinned(f"{name}.json")) - keys(report)
