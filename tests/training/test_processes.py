import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import torch
import torch.distributed as dist
from training_runs import TINY, TINY_FLAGS, same_weights

from bidzoo import BidzooError
from bidzoo_training import Learner, checkpoint_info, load_recipe, register_algorithm, train
from bidzoo_training.algorithms import PPO


def register_checked(in_second):
    """What a function defines travels to the other processes whole, as a notebook's code does."""

    @register_algorithm("checked")
    def checked(setup):
        ppo = PPO(setup)

        def update(decisions, rng):
            if dist.get_rank() == 1 and ppo.fraction > 0.5:
                in_second()
            shared = [ppo.network.module.policy.weight, *ppo.optimiser.moments()]
            own = [[each.sum().item() for each in shared], len(decisions.rows.nonzero()[0])]
            both = [None, None]
            dist.all_gather_object(both, own)
            weights, games = zip(*both, strict=True)
            assert weights[0] == weights[1] and games[0] != games[1]
            measured = PPO.update(ppo, decisions, rng)
            dist.all_gather_object(both, shared[0].sum().item())
            assert both[0] == both[1] and decisions.games.max() == TINY["games"] // 2 - 1
            return measured

        ppo.update = update
        return ppo


@pytest.mark.skipif(sys.platform == "win32", reason="torchrun's store needs libuv there")
def test_two_nodes_and_two_jobs_that_were_stopped_on_the_way_train_the_same_weights(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--nproc-per-node=1"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"]
    command = ["-m", "bidzoo_app", "train", "for_sale", *TINY_FLAGS]
    nodes = [
        subprocess.Popen(
            [*launch, f"--node-rank={rank}", *command, "--out", tmp_path / f"node{rank}"],
            stdout=subprocess.PIPE, text=True,
        )
        for rank in range(2)
    ]  # fmt: skip
    try:
        said = [node.communicate(timeout=300)[0] for node in nodes]
    finally:
        for node in nodes:
            node.terminate()
    assert [node.returncode for node in nodes] == [0, 0]
    assert [text.count("Trained on") for text in said] == [1, 0]
    assert [path.name for path in tmp_path.iterdir()] == ["node0"]

    marker = tmp_path / "killed"

    def die_once():
        if not marker.exists():
            marker.touch()
            os._exit(9)

    register_checked(die_once)
    out = tmp_path / "jobs"
    with pytest.raises(BidzooError, match=r"Process 1 of the run has ended.*status 9"):
        train("for_sale", out=out, jobs=2, algorithm="checked", **TINY)
    assert 0 < checkpoint_info(out / "policy.safetensors").steps < TINY["steps"]
    resumed = train(out, resume=True, jobs=2)
    assert same_weights(resumed.checkpoint, tmp_path / "node0" / "policy.safetensors")
    assert not dist.is_initialized()


def test_pooled_steps_follow_the_mean_gradient_until_the_last_process_is_done():
    recipe, barrier, offered = load_recipe("for_sale", **TINY), Barrier(2, timeout=20), {}
    optimisers = [Learner(recipe).algorithm.optimiser for _ in range(2)]

    def process(rank, gradients):
        def average(tensors):
            offered[rank] = [each.clone() for each in tensors]
            barrier.wait()
            for tensor, *both in zip(tensors, *offered.values(), strict=True):
                tensor.copy_(sum(both) / 2)
            barrier.wait()

        optimiser, followed = optimisers[rank], []
        bias = optimiser.parts[0].param_groups[0]["params"][-1]
        optimiser.parts[0].register_step_pre_hook(lambda *_: followed.append(bias.grad.item()))
        optimiser._compute.size, optimiser._compute.average = 2, average
        with optimiser.pooling():
            for gradient in torch.tensor(gradients):
                optimiser.descend(gradient * bias.sum())
        return followed

    with ThreadPoolExecutor(2) as pool:
        followed = list(pool.map(process, range(2), [[0.5, 0.25], [-0.25]]))
    assert followed == [[0.125, 0.125]] * 2


@pytest.mark.parametrize("jobs", [0, 1.5, 10**6])
def test_a_wrong_number_of_jobs_is_refused(jobs):
    with pytest.raises(BidzooError, match="jobs must be a whole number from 1 to 1,024"):
        train("for_sale", jobs=jobs)


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the threads' names from /proc")
def test_a_shared_run_leaves_none_of_its_threads_behind(tmp_path):
    script = f"""
from pathlib import Path
from bidzoo_training import train

def count(_round=None):
    print(sum("gloo" in name.read_text() for name in Path("/proc/self/task").glob("*/comm")))

train("for_sale", out={str(tmp_path)!r}, jobs=2, callback=count, **{TINY!r})
count()
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    during, *_, after = map(int, run.stdout.split())
    assert during > after == 0
