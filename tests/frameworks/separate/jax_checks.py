"""Tests that need JAX. `make test-frameworks` names this file; plain `pytest` passes it by."""

from frameworks.helpers import both_games, run_example, run_page


@both_games
def test_the_example_learns(game, tmp_path):
    assert run_example("jax_ppo.py", "--game", game, "--steps", 200_000, cwd=tmp_path) > 45


def test_the_page_plays_games_to_their_ends_inside_a_scan():
    rewards = run_page("jax")["rewards"]
    assert rewards.shape == (100, 512) and (rewards != 0).any(axis=0).all()
