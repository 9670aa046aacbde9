"""Writes the files that pin a release. Run it once, with that release installed."""

import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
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
from bidzoo_training import load_network_policy, load_recipe, train

SMALL = {
    "steps": 12_000, "players": [4], "observation": "both", "games": 48, "minibatch": 256,
    "width": 8, "critic_width": 4, "snapshot_share": 0.2, "evaluations": 3, "evaluation_games": 8,
    "snapshots": 2,
}  # fmt: skip


def write_json(name, entries):
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    Path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def stop_past_half_way(progress):
    if progress.fraction > 0.5:
        signal.raise_signal(signal.SIGTERM)


def arrays(game):
    found = {}
    for observation in ("table", "recall"):
        seen, masks = batch_turns(game, observation)
        policy = load_network_policy(f"{game}.safetensors", game, observation=observation)
        found[f"{observation}_observations"], found["masks"] = seen, masks
        found[f"{observation}_probabilities"] = policy.probabilities(seen, masks)
    for version in (0, 1):
        found |= {f"{part}_{version}": rows for part, rows in encoded(game, version).items()}
    return found


if __name__ == "__main__":
    PINNED.mkdir()
    os.chdir(PINNED)
    write_json("names.json", public_names())
    write_json("flags.json", {command: flags(command) for command in COMMANDS})
    write_json("policies.json", {game: bidzoo.list_policies(game) for game in GAMES})
    Path("recipe.toml").write_text(load_recipe("for_sale-champion", rules="iello").to_toml())
    train("for_sale", out="stopped_run", progress=stop_past_half_way, **SMALL)
    Path("stopped_run/learning_curve.png").unlink()
    for game in GAMES:
        train(game, out="run", **SMALL).checkpoint.rename(f"{game}.safetensors")
        shutil.move("run/baselines.json", "baselines.json")
        shutil.rmtree("run")
        np.savez_compressed(f"{game}.npz", **arrays(game))
    scores = {}
    for number, series in enumerate(SERIES):
        record, scores[f"record_{number}.json"] = second_game(*series)
        bidzoo.save_record(record, f"record_{number}.json")
    write_json("scores.json", scores)
    for name, command in REPORTS.items():
        assert main([*command.split(), "--json", f"{name}.json"]) == 0
