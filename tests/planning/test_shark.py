import itertools

import numpy as np
import pytest
import torch

import bidzoo
from bidzoo.engine import Tables
from bidzoo.policies import ScriptedPolicy, Seating
from bidzoo_training import arena, load_recipe, train
from bidzoo_training.networks import read_tensors, write_tensors
from bidzoo_training.planning import matrices, open_choices, prospects
from bidzoo_training.planning._sampled import sampled_prospects
from bidzoo_training.players import bundled
from bidzoo_training.players._clues import clues, sights_of
from bidzoo_training.stages import Crowd, SharkLearner, _reading

GAME = bidzoo.get_game("for_sale")
PASS, SELL = 0, 30


@pytest.fixture(scope="module")
def shark():
    return bidzoo.load_policy("shark", GAME)


def seen(env):
    observed = env.last()[0]
    return observed["observation"][None], observed["action_mask"][None]


def started(games, num_players=4):
    tables = Tables(GAME, games)
    tables.start(np.arange(games), GAME.make_options(num_players=num_players), np.arange(games))
    return tables


def beliefs(shark, buyers, seller, games=96):
    """`[game, rival]`: its chance for a master at the first sale, and at the last."""
    tables, rng, memory = started(games), np.random.default_rng(0), shark.new_memory(games)
    seating, at_sales = Seating([None, *buyers], np.tile(range(4), (games, 1))), {}
    for seat, rows in seating.turns(tables, every_turn=[0]):
        asked, sells = tables.observe(rows, "recall"), tables.states["choosers"][rows] != 0
        if seat:
            actions = seating.ask(seat, tables, rows, rng)
            actions[sells] = seller.act(asked[0][sells], asked[1][sells], rng)
        else:
            actions, memory[rows] = shark.act_with_memory(*asked, memory[rows], rng)
            for row in rows[sells]:
                at_sales.setdefault(row, []).append(memory["is_master"][row, :3].copy())
        tables.play(rows, actions)
    return (np.array([each[sale] for each in at_sales.values()]) for sale in (0, -1))


@pytest.mark.parametrize("rival", ["gambler", "master"])
def test_its_choices_and_memory_do_not_depend_on_hidden_picks_or_decks(shark, rival):
    env, rng = bidzoo.make_env(GAME, observation="recall"), np.random.default_rng(0)
    env.reset(seed=3)
    rival, memory, differed = bidzoo.load_policy(rival, GAME), shark.new_memory(1), 0
    for step in itertools.takewhile(lambda _: not env.terminations["player_3"], itertools.count()):
        if env.agent_selection != "player_3":  # It picks last, when all the others have.
            env.step(rival.act(*seen(env), rng).item())
            continue
        twin = env.determinize("player_3", seed=step)
        differed += not np.array_equal(env.state(), twin.state())
        (action, after), (other_action, other_after) = (
            shark.act_with_memory(*seen(each), memory, np.random.default_rng(step))
            for each in (env, twin)
        )
        assert action == other_action and after.tobytes() == other_after.tobytes()
        memory = after
        env.step(action.item())
    assert differed >= 3 and memory["evidence"].any()


def test_the_tells_of_an_auction_and_a_sale():
    env = bidzoo.make_env(GAME, num_players=3, rounds=2, observation="recall")
    deal = {"first_player": 0, "properties": [3, 17, 29, 5, 6, 7], "checks": [0, 8, 9, 2, 3, 4]}
    env.reset(seed=0, options={"deal": deal})

    def after(*actions):
        before = sights_of(GAME, seen(env)[0])
        for action in actions:
            env.step(action)
        found = clues(GAME, before, sights_of(GAME, seen(env)[0]), 2)
        return found.deeds.view(GAME.tells.deeds)[0, :, 0], found.picks

    (raiser, passer), _ = after(1, 4, PASS)
    assert 2 * raiser["move"]["raised_by"] == 3 and not raiser["old"]["seen"]
    assert 3 * passer["exit"]["faced"] == 4 and passer["exit"]["free"] and not passer["new"]["seen"]
    (winner, out), picks = after(PASS, 2, PASS)
    assert winner["exit"]["won"] and 2 * winner["exit"]["price"] == 4 and winner["move"]["opened"]
    assert not out["old"]["seen"] and out["move"]["passed"] and not len(picks.actions)
    after(PASS)
    deeds, picks = after(SELL + 6, SELL + 29, SELL + 3)
    assert picks.actions.tolist() == [SELL + 29, SELL + 3] and not deeds.view(np.float32).any()
    assert picks.features.view(GAME.tells.choice)["is_best"].ravel().tolist() == [1, 0]


def test_it_tells_masters_from_others_by_their_buying(shark):
    master, miser = shark.master.open_policy, bidzoo.load_policy("miser", GAME)
    among_masters, _ = beliefs(shark, [master] * 3, miser)
    among_misers, _ = beliefs(shark, [miser] * 3, miser)
    mixed, _ = beliefs(shark, [master, bidzoo.load_policy("tycoon", GAME), master], miser)
    assert (among_masters > 0.5).mean() > 0.85 and (among_misers < 0.5).mean() > 0.85
    assert mixed[:, 1].mean() < mixed[:, [0, 2]].mean() - 0.05


def test_picks_cast_doubt_on_a_rival_who_only_buys_like_a_master(shark):
    buyers = [shark.master.open_policy] * 3
    _, true = beliefs(shark, buyers, shark.master, 48)
    _, false = beliefs(shark, buyers, bidzoo.load_policy("gambler", GAME), 48)
    assert true.mean() > 0.9 and false.mean() < 0.6


def test_with_no_evidence_it_opens_as_master_does(shark):
    tables = started(2000)
    asked = [each[:1].repeat(2000, axis=0) for each in tables.observe([0], "recall")]
    actions, _ = shark.act_with_memory(*asked, shark.new_memory(2000), np.random.default_rng(0))
    expected = shark.master.probabilities(*(each[:1] for each in asked))[0]
    assert np.bincount(actions, minlength=62) / 2000 == pytest.approx(expected, abs=0.04)


def test_it_wins_most_games_among_heuristic(shark):
    assert arena.play_matchup(GAME, shark, "heuristic", games=400).interval[0] > 0.5


def test_sampled_prospects_agree_with_the_whole_matrix(shark):
    tables, rng, rows = started(8), np.random.default_rng(0), np.arange(8)
    while len(buying := rows[tables.states["choosers"] == 0]):
        tables.play(buying, 0 * buying)
    legal = open_choices(tables)
    mixes = legal * rng.random(legal.shape, np.float32) ** 3
    mixes /= mixes.sum(axis=2, keepdims=True)
    sampled, _ = sampled_prospects(
        tables, shark.round_values, 0, legal[:, 0], mixes[:, 1:], 8192, rng
    )
    for matrix in matrices(tables, shark.round_values, 0):
        exact = prospects(matrix.chances, matrix.mixes(mixes), 0)
        assert sampled[matrix.games[:, None], matrix.actions[0]] == pytest.approx(exact, abs=0.01)


def test_training_and_play_gather_the_same_evidence(shark):
    rng = np.random.default_rng(0)
    crowd = Crowd(GAME, shark.master.open_policy)
    (watched,) = _reading.watch(shark.reader.encoder, crowd, [GAME.make_options()], rng)
    own, memory = np.flatnonzero(watched.starts == watched.starts[-1]), shark.new_memory(1)
    for sight in watched.now[own]:
        cells = np.frombuffer(sight.tobytes(), np.int16) / GAME.fields.scales
        observation = cells[None, : GAME.fields.sizes["recall"]]
        _, memory = shark.act_with_memory(observation, np.zeros((1, 62)), memory, rng)
    taught = watched.read(shark.reader.trainable()[0])[0][-1].detach().numpy()
    assert memory["evidence"][0, :3] == pytest.approx(taught, abs=1e-3)


def test_the_crowd_has_the_shipped_networks_and_no_list_offers_its_families(shark):
    crowd = Crowd(GAME, shark.master.open_policy)
    assert {"club", "champion-recall"} <= {each.name for each in crowd.networks}
    assert not {style.name for style in GAME.sparring} & set(bidzoo.list_policies(GAME))


@pytest.mark.parametrize("style", GAME.sparring, ids=lambda style: style.name)
def test_each_family_beats_random(style):
    assert (
        arena.play_matchup(GAME, ScriptedPolicy(GAME, style), "random", games=400).win_share > 0.6
    )


SHORT = {"players": 3, "rounds": 3, "steps": 300_000, "value_share": 0.4}


def test_a_short_run_learns_to_read_and_then_beats_its_master_among_the_weak(tmp_path):
    metrics = []
    quiet = {"master": "master", "evaluations": 1, "evaluation_games": 3, "snapshots": 0}
    path = train(
        "for_sale", out=tmp_path, callback=lambda now: metrics.append(now.metrics), **SHORT, **quiet
    ).checkpoint
    losses = "pick_loss", "master_loss", "move_loss"
    read = [[each[name] for name in losses] for each in metrics if each["stage"] == 0]
    first, last = np.array(read)[[0, -1]]
    assert (last < 0.8 * first).all()
    table = {"num_players": 3, "rounds": 3, "games": 900}
    own, master = (arena.play_matchup(GAME, p, "steady", **table) for p in (path, "master"))
    assert own.interval[0] > master.interval[1]


def test_it_is_an_ordinary_run_that_resumes_and_whose_file_holds_its_master(tmp_path):
    quiet = SHORT | {"steps": 30_000, "evaluations": 3, "evaluation_games": 3, "snapshots": 0}
    master = tmp_path / "master.safetensors"
    tensors, metadata = read_tensors(bundled.checkpoints("for_sale")["master"])
    write_tensors(master, tensors | {"values/3.1.4.bias": torch.ones(3)}, metadata)
    whole = train("for_sale-shark", out=tmp_path / "whole", master=master, **quiet)
    parts = tmp_path / "parts"
    train("for_sale-shark", out=parts, master=master, callback=lambda now: now.stop(), **quiet)
    train(parts, resume=True, callback=lambda now: now.fraction > 0.7 and now.stop())
    resumed = train(parts, resume=True)
    one, other = (read_tensors(run.checkpoint)[0] for run in (whole, resumed))
    assert resumed.finished and all(torch.equal(one[name], other[name]) for name in one)
    master.unlink()
    held = bidzoo.load_policy(resumed.checkpoint, GAME).master.round_values.networks[3, 1]
    assert held.weights["4.bias"].tolist() == [1, 1, 1]


def test_it_goes_on_from_the_reader_and_the_values_of_its_init(shark):
    learner = SharkLearner(load_recipe("for_sale-shark", **SHORT), shark.master, shark)
    for own, first in (learner.values, shark.round_values), (learner.reader, shark.reader):
        np.testing.assert_equal(own.weights(), first.weights())


def test_bad_input_is_refused(shark, tmp_path):
    asked, rng = started(2).observe([0, 1], "recall"), np.random.default_rng(0)
    for memory in (shark.new_memory(3), np.zeros((2, 4)), None):
        with pytest.raises(bidzoo.BidzooError, match="row of its new_memory"):
            shark.act_with_memory(*asked, memory, rng)
    with pytest.raises(bidzoo.BidzooError, match="has no tells"):
        train("flea_market", out=tmp_path / "none", master="master")
    shipped = bundled.checkpoints("for_sale")
    tensors, metadata = read_tensors(shipped["shark"])
    damages = [
        ({"reader/doubt.0.bias": torch.zeros(3)}, {}, "do not fit"),
        ({"reader/doubt.0.bias": tensors["reader/doubt.0.bias"] / 0}, {}, "not finite"),
        ({}, {"extra": {"shark": {"format_version": 9}}}, "another format"),
    ]
    for weights, entries, message in damages:
        write_tensors(tmp_path / "bad.safetensors", tensors | weights, metadata | entries)
        with pytest.raises(bidzoo.BidzooError, match=message):
            bidzoo.load_policy(tmp_path / "bad.safetensors", GAME)
