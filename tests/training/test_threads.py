import os
import sys
import threading

import numpy as np
import pytest
import torch
from training_runs import TINY

import bidzoo
from bidzoo_training import Learner, load_recipe
from bidzoo_training.algorithms import Compute
from bidzoo_training.runs._origin import Origin
from bidzoo_training.runs._starting import learner_for, new_recipe
from bidzoo_training.threads import usable_cores


@pytest.mark.parametrize(("limit", "cores"), [("", 8), ("3", 3), ("2,1", 2), ("64", 8), ("0", 8)])
def test_the_usable_cores_heed_the_affinity_and_openmps_limit(limit, cores, monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda count: count)
    monkeypatch.setattr(os, "cpu_count", lambda: 32)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _pid: set(range(8)), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    assert usable_cores() == cores


def test_a_run_takes_the_usable_cores_unless_it_is_told(monkeypatch):
    monkeypatch.setattr("bidzoo_training.algorithms._compute.usable_cores", lambda: 5)
    for given, taken in (None, 5), (2, 2):
        learner = Learner(load_recipe("for_sale", threads=given, **TINY))
        next(learner.rounds())
        assert learner.report().threads == taken


def test_threads_share_the_pieces_and_each_flushes_subnormals():
    meeting = threading.Barrier(3, timeout=60)

    def job(piece):
        meeting.wait()
        return piece, threading.get_ident(), sys.float_info.min / 2

    compute = Compute(load_recipe("for_sale", threads=3))
    pieces, threads, halves = zip(*compute.map(job, "abc"), strict=True)
    assert pieces == ("a", "b", "c") and not any(halves)
    assert threads[0] == threading.get_ident() and len(set(threads)) == 3
    assert sys.float_info.min / 2 > 0
    with pytest.raises(ZeroDivisionError):
        compute.map(lambda piece: meeting.wait() / piece, [1, 0, 1])


PLANNING = {"rounds": 2, "players": [3], "games": 64}
RUNS = {
    "network": ("for_sale", TINY | {"games": 400, "minibatch": 4096, "steps": 40_000}),
    "gru": ("for_sale", TINY | {"network": "gru", "steps": 2000}),
    "master": ("for_sale", PLANNING | {"value_share": 0.9, "steps": 40_000}),
    "shark": ("for_sale", PLANNING | {"master": "master", "steps": 10_000}),
}


@pytest.mark.parametrize("run", RUNS)
def test_any_number_of_threads_trains_the_same_weights(run, monkeypatch):
    monkeypatch.setattr("bidzoo_training.stages._budget._PIECES_FOR_TWO_LANES", 1)

    def trained(threads):
        source, keys = RUNS[run]
        learner = learner_for(new_recipe(source, keys | {"threads": threads}), Origin())
        metrics = list(learner.rounds())
        state = learner.state()
        del state["position/seconds"]
        return metrics, state

    (metrics, state), (other_metrics, other_state) = trained(1), trained(3)
    assert metrics == other_metrics
    torch.testing.assert_close(state, other_state, rtol=0, atol=0)


@pytest.mark.parametrize(("length", "taken"), [({"steps": 1}, 1), ({"minutes": 1e-6}, 2)])
def test_pytorch_gets_the_threads_only_in_a_run_by_the_clock(length, taken):
    learner = Learner(load_recipe("for_sale", games=4, threads=2, **length))
    seen = set()
    learner.network.module.policy.register_forward_hook(
        lambda *_: seen.add(torch.get_num_threads())
    )
    next(learner.rounds())
    assert max(seen) == learner.report().threads == taken


def test_an_opponent_stays_on_the_calling_thread():
    class Mine:
        observation = "table"

        def act(self, observations, action_masks, rng):
            threads.add(threading.get_ident())
            return action_masks.argmax(axis=1)

    threads = set()
    keys = TINY | {"games": 512, "opponent_share": 0.3, "threads": 3}
    next(Learner(load_recipe("for_sale", **keys), opponents=[Mine()]).rounds())
    assert threads == {threading.get_ident()}


def steady_all(population):
    """Leaves no move to luck: no member has noise, and none is `random`, which is the last rule."""
    members = population.members
    for habit in members.dtype.names:
        if "noise" in habit:
            members[habit] = 0
    rules = members["rule of play"]
    members[rules == rules.max()] = members[0]


@pytest.mark.parametrize("game", bidzoo.list_games())
def test_compiled_turns_are_those_that_python_would_play(game):
    def decisions(compiled):
        keys = {"games": 200, "observation": "both", "scripted_share": 0.4, "snapshot_share": 0}
        keys |= {"opponent_share": 0.2, "threads": 2, "compiled": compiled}
        learner = Learner(load_recipe(game, **TINY | keys), opponents=[Lowest()])
        steady_all(learner.league.population)
        learner.network.module.policy.weight.data *= 1e9  # So that no move is left to luck.
        made = learner._self_play.collector.collect(0, 0, np.random.default_rng(0))
        order = made.games.argsort(kind="stable")
        return {name: column[order] for name, column in vars(made).items()}

    class Lowest:
        observation = "table"

        def act(self, observations, action_masks, rng):
            return action_masks.argmax(axis=1)

    found, wanted = decisions(True), decisions(False)
    for name in found.keys() - {"following", "logits"}:
        np.testing.assert_allclose(found[name], wanted[name], atol=1e-4, err_msg=name)
