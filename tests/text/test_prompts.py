from pathlib import Path

import numpy as np
import pytest

import bidzoo
from bidzoo import BidzooError, text

PINNED = Path(__file__).with_name(f"prompts_v{text.PROMPT_VERSION}.txt")
SAMPLES = [
    ("for_sale", "history", 5, {"num_players": 3, "rounds": 2}),
    ("for_sale", "table", 2, {"rules": "gryphon"}),
    ("for_sale", "recall", 16, {"num_players": 3, "rounds": 2}),
    ("for_sale", "table", 17, {"num_players": 3, "rounds": 2}),
    ("flea_market", "history", 13, {"num_players": 3}),
    ("flea_market", "table", 1, {"target_cash": 50}),
    ("goofspiel", "history", 2, {"cards": 3}),
]


def sample(game, observation, turns, options):
    env = bidzoo.make_env(game, observation=observation, **options)
    env.reset(seed=0)
    for turn in range(turns):
        legal = np.flatnonzero(env.observe(env.agent_selection)["action_mask"])
        env.step(legal[(turn + 1) % 3 % len(legal)])
    return text.prompt(game, **env.observe(env.agent_selection))


def test_the_words_change_only_with_their_version(goofspiel):
    assert "\n=====\n".join(sample(*each) for each in SAMPLES) + "\n" == PINNED.read_text()


@pytest.mark.parametrize("game", ["for_sale", "flea_market"])
@pytest.mark.parametrize("observation", ["table", "recall", "history"])
def test_every_seat_gets_its_own_moves_up_to_the_end(game, observation):
    env, rng = bidzoo.make_env(game, observation=observation), np.random.default_rng(0)
    env.reset(seed=1)
    actions = np.array(bidzoo.get_game(game).actions)
    for turn, agent in enumerate(env.agent_iter()):
        seen = env.observe(f"player_{turn % 4}")
        moves = ", ".join(actions[seen["action_mask"] == 1])
        assert f"\nLegal moves: {moves}\n" in (words := text.prompt(game, **seen))
        assert ("So far:" in words) == (observation == "history")
        if env.terminations[agent]:
            break
        env.step(rng.choice(np.flatnonzero(env.observe(agent)["action_mask"])))
    assert "The game is over." in words


@pytest.mark.parametrize(
    ("observation", "message"),
    [(np.zeros(85), "has shape"), (np.full(84, np.nan), "finite"), ("bid", "finite")],
)
def test_what_is_no_observation_is_refused(observation, message):
    with pytest.raises(BidzooError, match=message):
        text.prompt("for_sale", observation, np.ones(62))
