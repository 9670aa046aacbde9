"""A bidzoo policy as OpenSpiel's algorithms ask for one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from open_spiel.python.policy import Policy as OpenSpielPolicy

from bidzoo.errors import BidzooError
from bidzoo.kit import Game, members_of, shown
from bidzoo.openspiel._game import SpielGame
from bidzoo.openspiel._state import SpielState
from bidzoo.policies import TransparentPolicy, has_probabilities, load_policy, policy_name


class SpielPolicy(OpenSpielPolicy):
    """A bidzoo policy in every seat, for OpenSpiel's `nash_conv`, `PolicyBot` and the like.

    Args:
        game: A game from `load_game`. The policy gets its own kind of observation in any case.
        policy: A policy that has `probabilities`, or its name or path.
    """

    def __init__(self, game: SpielGame, policy: Any) -> None:
        super().__init__(game, list(range(game.num_players())))
        self._policy = with_probabilities(policy, game._game)

    def action_probabilities(
        self, state: SpielState, player_id: int | None = None
    ) -> dict[int, float]:
        position = state._position
        if not position.legal or player_id not in (None, position.mover):
            raise BidzooError("A policy has probabilities only for a player who is to move.")
        seen, mask = position.table().observe(position.mover, self._policy.observation)
        (chances,) = probabilities(self._policy, seen[None], mask[None])
        return {action: float(chances[action]) for action in members_of(position.legal)}


def with_probabilities(source: Any, game: Game) -> TransparentPolicy:
    policy = load_policy(source, game)
    if not has_probabilities(policy):
        raise BidzooError(
            f"The policy {shown(policy_name(policy))} does not tell its chances: it needs "
            "probabilities(observations, action_masks), and no memory."
        )
    return policy


def probabilities(policy: TransparentPolicy, observations: Any, masks: Any) -> NDArray[np.float64]:
    """What a policy says of each action, if that is a distribution over the legal ones."""
    chances = np.asarray(policy.probabilities(observations, masks), np.float64)
    fits = chances.shape == masks.shape and (chances >= 0).all()
    if not fits or not np.allclose([chances.sum(1), (chances * masks).sum(1)], 1, atol=1e-4):
        raise BidzooError(
            f"The probabilities of the policy {shown(policy_name(policy))} must have shape "
            f"{masks.shape}, and each row must share out 1 among the legal actions."
        )
    return chances
