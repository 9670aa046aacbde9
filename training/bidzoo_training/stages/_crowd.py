"""The opponents that a shark learns from: the league's population, and some networks."""

from functools import cache

import numpy as np

from bidzoo import Policy, load_policy
from bidzoo.engine import narrowed
from bidzoo.kit import Game
from bidzoo.kit.arrays import Floats, Ints, Masks
from bidzoo.policies import MemoryPolicy, Population
from bidzoo_training.players import bundled, tells_of
from bidzoo_training.portable import checkpoint_info

MASTER = -1
"""The member that makes a master's open moves. The shipped networks count down from there."""
_NETWORKS, _CROSSED = 0.11, 0.3
_UNDRAWN = np.iinfo(np.int64).max


class Crowd(MemoryPolicy):
    """Each seat is a member of the `Population`, or a shipped network.

    Its memory is who it is: a member for the open moves, and one for the secret ones. Most seats
    have one member for both.

    Args:
        game: A game with tells.
        master: The policy of a master's open moves.
    """

    name, observation = "crowd", "recall"

    def __init__(self, game: Game, master: Policy) -> None:
        self._game, self._secret = game, tells_of(game).secret_actions
        self._population, self.networks = Population(game), [master, *_shipped_networks(game)]

    def drawn(self, count: int, rng: np.random.Generator, master_share: float = 0) -> Ints:
        """Who that many seats are. A share of them make a master's open moves."""
        who = rng.integers(len(self._population.members), size=(count, 2))
        if len(self.networks) > 1:
            is_network = rng.random(who.shape) < _NETWORKS
            who[is_network] = MASTER - rng.integers(1, len(self.networks), size=is_network.sum())
        is_whole = rng.random(count) >= _CROSSED
        who[is_whole, 1] = who[is_whole, 0]
        who[rng.random(count) < master_share, 0] = MASTER
        return who

    def new_memory(self, count: int) -> Ints:
        return np.full((count, 2), _UNDRAWN)

    def act_with_memory(
        self, observations: Floats, action_masks: Masks, memory: Ints, rng: np.random.Generator
    ) -> tuple[Ints, Ints]:
        if (is_new := memory == _UNDRAWN).any():
            memory = np.where(is_new, self.drawn(len(memory), rng), memory)
        is_secret = action_masks[:, self._secret].any(axis=1)
        who, actions = np.where(is_secret, memory[:, 1], memory[:, 0]), np.empty_like(memory[:, 0])
        rows = np.flatnonzero(who >= 0)
        seen = narrowed(self._game, observations, rows, self._population.observation)
        actions[rows], _ = self._population.act_with_memory(
            seen, action_masks[rows], who[rows], rng
        )
        for member in np.unique(who[who < 0]).tolist():
            rows, network = np.flatnonzero(who == member), self.networks[MASTER - member]
            seen = narrowed(self._game, observations, rows, network.observation)
            actions[rows] = network.act(seen, action_masks[rows], rng)
        return actions, memory


@cache
def _shipped_networks(game: Game) -> list[Policy]:
    names = []
    for name, path in bundled.checkpoints(game.name).items():
        if (info := checkpoint_info(path)).kind == "network":
            names += [name, f"{name}-recall"] if info.architecture.observation == "both" else [name]
    return [load_policy(name, game) for name in names]
