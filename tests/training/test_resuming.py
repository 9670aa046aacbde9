import csv
import errno
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from training_runs import TINY, TINY_FLAGS, same_weights, weights

import bidzoo
from bidzoo import BidzooError
from bidzoo_training import checkpoint_info, train


class Killed(BaseException):
    """Like a kill, it leaves the run no chance to save."""


def stop_at(fraction, number=signal.SIGTERM):
    signals = [number]  # Just one, since a second Ctrl-C stops the run at once.

    def progress(status):
        if status.fraction >= fraction and signals:
            signal.raise_signal(signals.pop())

    return progress


def logged_steps(folder):
    return [row["steps"] for row in csv.DictReader((folder / "metrics.csv").open())]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_resumes_to_the_same_weights(number, finished_run, tmp_path):
    stopped = train("for_sale", out=tmp_path, progress=stop_at(0.4, number), **TINY)
    assert not stopped.finished
    assert checkpoint_info(stopped.checkpoint).steps == stopped.steps < TINY["steps"]
    assert train(tmp_path, resume=True).finished
    assert same_weights(stopped.checkpoint, finished_run.checkpoint)
    assert logged_steps(tmp_path) == logged_steps(finished_run.folder)


@pytest.mark.parametrize("writes", [1, 2, 5, 8, 9, 12, 16])
def test_a_run_killed_in_the_middle_of_any_write_resumes(
    writes, finished_run, tmp_path, monkeypatch
):
    left, replace = iter(range(writes)), Path.replace

    def dying_replace(draft, target):
        if next(left, None) is None:
            shutil.copy(draft, draft.with_name(".left-behind.part"))
            raise Killed
        return replace(draft, target)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Path, "replace", dying_replace)
        train("for_sale", out=tmp_path, **TINY)
    resumed = train("for_sale", out=tmp_path, resume=True)
    assert same_weights(resumed.checkpoint, finished_run.checkpoint)
    assert logged_steps(tmp_path) == logged_steps(finished_run.folder)
    assert not list(tmp_path.rglob("*.part"))


def test_a_full_disk_stops_the_run_and_keeps_the_last_checkpoint(
    finished_run, tmp_path, monkeypatch
):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(BidzooError, match="No space left"):

        def fill_up(status):
            if status.fraction > 0.4:
                patch.setattr(os, "fsync", full)

        train("for_sale", out=tmp_path, progress=fill_up, **TINY)
    assert bidzoo.load_policy(tmp_path / "policy.safetensors", "for_sale").steps > 0
    assert same_weights(train(tmp_path, resume=True).checkpoint, finished_run.checkpoint)


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_checkpoint(tmp_path):
    with pytest.raises(BidzooError, match=r"no longer finite.*last good checkpoint"):
        train("for_sale", out=tmp_path, **TINY | {"learning_rate": 1e30})
    assert all(np.isfinite(w).all() for w in weights(tmp_path / "policy.safetensors").values())


@pytest.mark.parametrize(
    ("change", "named"),
    [({"seed": 3}, "seed = 0"), ({"width": 8}, "width = 32"), ({"rules": "iello"}, "options")],
)
def test_resuming_with_a_conflicting_config_is_refused(change, named, finished_run):
    with pytest.raises(BidzooError, match=f"started with {named}"):
        train("for_sale", out=finished_run.folder, resume=True, **change)


def test_resuming_another_game_or_an_edited_config_is_refused(finished_run, tmp_path):
    with pytest.raises(BidzooError, match='game = "for_sale"'):
        train("flea_market", out=finished_run.folder, resume=True)
    folder = shutil.copytree(finished_run.folder, tmp_path / "run")
    config = folder / "config.toml"
    config.write_text(config.read_text().replace("games = 64", "games = 65"))
    with pytest.raises(BidzooError, match="games = 64"):
        train(folder, resume=True)


def test_an_existing_folder_is_never_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(BidzooError, match="never overwritten"):
        train("for_sale", out=tmp_path, **TINY)
    with pytest.raises(BidzooError, match="no run to resume"):
        train("for_sale", out=tmp_path, resume=True)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_command_survives_a_real_kill(tmp_path):
    longer = {"steps": 150_000, "evaluations": 60}
    flags = [*TINY_FLAGS, *(f"--set={key}={value}" for key, value in longer.items())]
    command = [sys.executable, "-m", "bidzoo_app", "train", "for_sale", *flags]
    with subprocess.Popen([*command, "--out", tmp_path / "killed"]) as process:
        while process.poll() is None and len(list(tmp_path.glob("killed/tensorboard/e*"))) < 4:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    resumed = train(tmp_path / "killed", resume=True)
    whole = train("for_sale", out=tmp_path / "whole", **TINY | longer)
    assert same_weights(resumed.checkpoint, whole.checkpoint)


def test_two_torchrun_processes_share_one_run(finished_run, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"]
    command = ["-m", "bidzoo_app", "train", "for_sale", *TINY_FLAGS, "--out", tmp_path]
    done = subprocess.run([*launch, *command], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Trained on") == 1
    assert checkpoint_info(tmp_path / "policy.safetensors").steps >= TINY["steps"]
    assert not same_weights(tmp_path / "policy.safetensors", finished_run.checkpoint)


def test_a_trained_player_is_kept_when_its_state_is_gone(finished_run, tmp_path):
    bare = shutil.ignore_patterns("resume", "snapshots")
    folder = shutil.copytree(finished_run.folder, tmp_path / "run", ignore=bare)
    with pytest.raises(BidzooError, match="cannot resume"):
        train(folder, resume=True)
    assert same_weights(folder / "policy.safetensors", finished_run.checkpoint)


def test_a_run_that_is_still_going_cannot_be_resumed(finished_run, tmp_path):
    def intrude(_status):
        with pytest.raises(BidzooError, match="still going"):
            train(tmp_path, resume=True)

    result = train("for_sale", out=tmp_path, progress=intrude, **TINY)
    assert same_weights(result.checkpoint, finished_run.checkpoint)


def test_weights_that_blow_up_in_a_rounds_last_step_are_not_saved(tmp_path):
    wild = {"learning_rate": 1e20, "muon_rate": 1e20, "minibatch": 10**5, "evaluations": 20}
    with pytest.raises(BidzooError, match="no longer finite"):
        train("for_sale", out=tmp_path, **TINY | wild)
    assert checkpoint_info(tmp_path / "policy.safetensors").steps == 0


def test_a_fine_tuning_run_records_and_resumes_in_the_shape_it_started_from(tmp_path):
    file, out = tmp_path / "tune.toml", tmp_path / "run"
    file.write_text('game = "for_sale"\ninit = "champion"\nsteps = 3000\ngames = 16\n')
    brief = {"out": out, "evaluations": 1, "evaluation_games": 4}
    assert not train(file, progress=stop_at(0.1), **brief).finished
    info = checkpoint_info(train(file, resume=True, **brief).checkpoint)
    assert info.architecture == bidzoo.load_policy("champion", "for_sale").info.architecture
    assert (info.recipe["width"], info.recipe["observation"]) == (info.architecture.width, "both")
