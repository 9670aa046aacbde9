"""With the same seed and choices, every API shows a seat the same things and pays it the same."""

import numpy as np
import pytest

import bidzoo
from frameworks.helpers import IDS, Steady, choose, same, single, vector

EPISODES = 3
SEED = 11


def through_aec(game, seat, options):
    env, seen = bidzoo.make_env(game, **options), []
    for episode in range(EPISODES):
        env.reset(seed=None if episode else SEED)
        for agent in env.agent_iter():
            observation, reward, terminated, truncated, info = env.last()
            done, turn = terminated or truncated, (observation, info["action_mask"])
            if agent == f"player_{seat}":
                seen.append(np.float32(reward) if done else turn)
            env.step(None if done else choose(*turn))
    return seen


def through_parallel(game, seat, options):
    env, seen, own = bidzoo.make_parallel_env(game, **options), [], f"player_{seat}"
    for episode in range(EPISODES):
        observations, infos = env.reset(seed=None if episode else SEED)
        while env.agents:
            turns = {agent: (observations[agent], infos[agent]["action_mask"]) for agent in infos}
            if not turns[own][1][-1]:
                seen.append(turns[own])
            observations, rewards, _, _, infos = env.step({a: choose(*turns[a]) for a in turns})
        seen.append(np.float32(rewards[own]))
    return seen


def through_gymnasium(game, seat, options):
    env, seen = single(game, seat=seat, opponents=Steady(), **options), []
    for episode in range(EPISODES):
        (observation, info), ends = env.reset(seed=None if episode else SEED), ()
        while not any(ends):
            seen.append((observation, info["action_mask"]))
            observation, reward, *ends, info = env.step(choose(*seen[-1]))
        seen.append(np.float32(reward))
    return seen


def through_vector(game, seat, options, row=0):
    envs = vector(game, 3, seat=seat, opponents=Steady(), autoreset_mode="SameStep", **options)
    (observations, info), seen, episodes = envs.reset(seed=SEED), [], 0
    while episodes < EPISODES:
        turns = list(zip(observations, info["action_mask"], strict=True))
        seen.append(turns[row])
        observations, rewards, terminated, truncated, info = envs.step([choose(*t) for t in turns])
        if terminated[row] or truncated[row]:
            seen.append(np.float32(rewards[row]))
            episodes += 1
    return seen


def through_batch(game, seat, options, row=0):
    games = bidzoo.make_batch(game, 3, SEED, **options)
    step, seen, episodes = games.reset(), [], 0
    while episodes < EPISODES:
        turns = list(zip(step.observation.copy(), step.action_mask.copy(), strict=True))
        if step.player[row] == seat:
            seen.append(turns[row])
        step = games.step([choose(*turn) for turn in turns])
        if step.done[row]:
            seen.append(step.rewards[row, seat])
            episodes += 1
    return seen


@pytest.mark.parametrize(
    ("game", "num_players"), [(game, n) for game in IDS for n in bidzoo.get_game(game).players]
)
@pytest.mark.parametrize(("observation", "reward"), [("table", "win"), ("recall", "margin")])
def test_all_apis_agree(game, num_players, observation, reward):
    options = {"num_players": num_players, "observation": observation, "reward": reward}
    options |= {"layout": "flat", "on_illegal": "raise"}
    options |= {"max_rounds": 25} if game == "flea_market" else {}
    seat = num_players // 2
    expected = through_aec(game, seat, options)
    assert len({choose(*turn) for turn in expected if isinstance(turn, tuple)}) >= 5
    for through in (through_parallel, through_gymnasium, through_vector, through_batch):
        same(through(game, seat, options), expected)
    same(through_vector(game, seat, options, row=2), through_batch(game, seat, options, row=2))
