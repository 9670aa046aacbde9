"""The batch, whose fused step is a kernel of its own, against the turn-based environment."""

import copy
import multiprocessing
import os
import pickle
import tracemalloc

import numpy as np
import pytest
from engine_play import TABLES, each_game, random_actions, run_batch, same

import bidzoo
from bidzoo.engine._settings import Settings
from bidzoo.engine._tables import Tables
from bidzoo.kit._chance import deal_keys

VARIANTS = [(game, {"num_players": n}) for game, n in TABLES] + [
    ("for_sale", {"observation": "recall", "rules": "iello", "reward": "margin"}),
    ("for_sale", {"rules": "gryphon", "rounds": 1, "starting_cash": 0, "reward": "rank"}),
    ("flea_market", {"max_rounds": 3, "reward": "rank"}),
    ("flea_market", {"target_cash": 30, "bonus_track": [3] * 16, "reward": "margin"}),
]


def history(game, num_games, steps=200, **options):
    batch = bidzoo.make_batch(game, num_games, seed=5, **options)
    return run_batch(batch, batch.reset(), steps)


@pytest.mark.parametrize(("game", "options"), VARIANTS, ids=str)
def test_row_zero_plays_the_games_of_a_seeded_environment(game, options):
    rng, env = np.random.default_rng(0), bidzoo.make_env(game, **options)
    batch = bidzoo.make_batch(game, 3, seed=5, **options)
    step, games = batch.reset(), 0
    env.reset(seed=5)
    while games < 4:
        seen = env.observe(env.agent_selection)
        assert env.agent_selection == f"player_{step.player[0]}"
        assert same([step.observation[0], step.action_mask[0]], seen.values())
        assert same([batch.state()[0]], [env.state()])
        actions = random_actions(step.action_mask, rng)
        step = batch.step(actions)
        env.step(actions[0])
        truncated = env.truncations["player_0"]
        assert step.truncated[0] == truncated
        assert step.done[0] == (truncated or env.terminations["player_0"])
        assert step.rewards[0].tolist() == pytest.approx(list(env.rewards.values()))
        if step.done[0]:
            assert batch.final_scores[0].tolist() == [info["score"] for info in env.infos.values()]
            env.reset()
            games += 1


@pytest.mark.parametrize(("game", "options"), VARIANTS, ids=str)
def test_every_row_agrees_with_games_played_one_call_at_a_time(game, options):
    settings = Settings.parse(bidzoo.get_game(game), **options)
    rng, rows, episodes = np.random.default_rng(0), np.arange(70), np.zeros(70, int)
    batch, tables = bidzoo.make_batch(game, 70, seed=5, **options), Tables(settings.game, 70)
    step = batch.reset()
    tables.start(rows, settings.options, deal_keys(5, rows))
    while episodes.sum() < 140:
        assert same(step[:3], [*tables.observe(rows, settings.observation), tables.movers])
        actions = random_actions(step.action_mask, rng)
        step = batch.step(actions)
        tables.play(rows, actions)
        rewards = tables.results(rows, settings.reward).rewards[:, : settings.num_players]
        assert same(step[3:], [rewards.astype(np.float32), tables.over, tables.truncated])
        ended = rows[step.done]
        episodes[ended] += 1
        tables.start(ended, settings.options, deal_keys(5, ended, episodes[ended]))


@each_game
@pytest.mark.parametrize(("num_games", "num_threads"), [(1, 1), (1, 4), (33, 1), (33, 2), (70, 3)])
def test_games_do_not_depend_on_batch_size_or_threads(game, num_games, num_threads):
    large = history(game, 100)
    assert large.done[:, 0].any()
    first_rows = [array[:, :num_games] for array in large]
    assert same(history(game, num_games, num_threads=num_threads), first_rows)


@each_game
def test_arrays_have_the_stated_shapes_and_are_reused(game):
    batch, described = bidzoo.make_batch(game, 5, num_players=3), bidzoo.get_game(game)
    step = batch.reset()
    assert [(array.shape, array.dtype) for array in step] == [
        ((5, described.fields.sizes["table"]), np.float32),
        ((5, len(described.actions)), np.int8),
        ((5,), np.int64),
        ((5, 3), np.float32),
        ((5,), bool),
        ((5,), bool),
    ]
    assert all(map(np.shares_memory, step, batch.step([0] * 5)))
    assert batch.observation_fields == bidzoo.make_env(game).observation_fields


@pytest.mark.parametrize(
    "actions",
    [[1, 2], np.array([1, 2], np.uint8), np.array([1, 2], ">i4"), np.array([1, 9, 2, 9])[::2]],
    ids=["list", "bytes", "big-endian", "strided"],
)
def test_actions_come_as_any_kind_of_integer_array(actions):
    batch = bidzoo.make_batch("for_sale", 2, on_illegal="raise")
    batch.reset()
    bids = batch.step(actions).observation[:, batch.observation_fields["bids"]]
    assert (32 * bids.max(axis=1)).tolist() == [1, 2]


@each_game
def test_illegal_actions_are_replaced_by_the_lowest_counted_and_warned_of_once(game):
    batch, twin = (bidzoo.make_batch(game, 40, seed=1) for _ in range(2))
    batch.reset()
    step = twin.reset()
    waits = np.full(40, bidzoo.get_game(game).wait)  # The batch must leave them as they are.
    with pytest.warns(bidzoo.IllegalActionWarning) as caught:
        for _ in range(50):
            step = twin.step(step.action_mask.argmax(axis=1))
            assert same(batch.step(waits), step)
    assert (len(caught), batch.illegal_actions, twin.illegal_actions) == (1, 40 * 50, 0)


@each_game
def test_reset_goes_on_to_new_deals_unless_it_is_given_a_seed(game):
    batch = bidzoo.make_batch(game, 20, seed=5)
    first, second, again = (run_batch(batch, batch.reset(seed), 9) for seed in (None, None, 5))
    assert same(first, again)
    assert not same(first, second)


def test_a_deal_scripts_each_rows_first_game_only():
    batch = bidzoo.make_batch("for_sale", 20, seed=5, num_players=3, rounds=1)
    step = batch.reset(options={"deal": {"properties": [3, 17, 29]}})
    markets = step.observation[:, batch.observation_fields["market"]][:, :3]
    assert (32 * markets == [3, 17, 29]).all()
    while not step.done.all():
        step = batch.step(step.action_mask.argmax(axis=1))
    assert len(np.unique(markets, axis=0)) > 15


@each_game
@pytest.mark.parametrize("how", ["deepcopy", "pickle"])
def test_a_copied_batch_goes_on_by_itself(game, how):
    batch = bidzoo.make_batch(game, 40, seed=5, num_threads=2)
    step = batch.reset()
    run_batch(batch, step, 11)
    twin = copy.deepcopy(batch) if how == "deepcopy" else pickle.loads(pickle.dumps(batch))
    assert same(run_batch(twin, step, 150), run_batch(batch, step, 150))


@each_game
@pytest.mark.parametrize("observation", ["table", "recall"])
def test_memory_is_under_two_kilobytes_a_game_and_does_not_grow(game, observation):
    history(game, 1, steps=1, observation=observation)  # Loading compiled code is not counted.
    tracemalloc.start()
    try:
        batch = bidzoo.make_batch(game, 1000, seed=0, observation=observation)
        step, held = batch.reset(), []
        for steps in (10, 500):
            for _ in range(steps):
                batch.step(step.action_mask.argmax(axis=1))
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert step.observation.nbytes < held[0] < 2048 * 1000
    assert held[1] - held[0] < 4000  # Less than one pointer a step.


def test_the_spaces_hold_what_a_batch_gives_and_takes():
    batch, env = bidzoo.make_batch("for_sale", 5, seed=0), bidzoo.make_env("for_sale")
    step = batch.reset()
    assert batch.single_observation_space == env.observation_space("player_0")["observation"]
    assert batch.single_action_space == env.action_space("player_0")
    assert batch.single_state_space == env.state_space
    assert step.observation in batch.observation_space
    assert batch.state() in batch.state_space
    assert step.action_mask.argmax(axis=1) in batch.action_space


def test_copies_of_an_unseeded_batch_keep_its_games_but_not_its_later_deals():
    batch = bidzoo.make_batch("for_sale", 8)
    step = batch.reset()
    other = run_batch(copy.deepcopy(batch), step, 80)
    one = run_batch(batch, step, 80)
    assert one.done.any(axis=0).all()
    assert same(one.observation[:20], other.observation[:20])
    assert not same(one.observation[-1], other.observation[-1])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_threaded_batch_steps_on_in_a_forked_child():
    batch = bidzoo.make_batch("for_sale", 64, seed=0, num_threads=2)
    step = batch.step(batch.reset().action_mask.argmax(axis=1))
    expected = run_batch(copy.deepcopy(batch), step, 5)

    def step_on():
        assert same(run_batch(batch, step, 5), expected)

    child = multiprocessing.get_context("fork").Process(target=step_on, daemon=True)
    child.start()
    child.join(30)
    child.kill()
    assert child.exitcode == 0
