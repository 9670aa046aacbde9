"""A network as a player."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from bidzoo.engine import OBSERVATIONS, get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game, one_of
from bidzoo.policies import checked_inputs
from bidzoo_training._checkpoints import CheckpointInfo, load_checkpoint
from bidzoo_training._encoder import ILLEGAL, sampled_actions
from bidzoo_training._network import Network


class NetworkPolicy:
    """Samples its actions from a network. Get one from `load_policy`."""

    thread_safe = True

    def __init__(
        self, network: Network, observation: str, name: str, path: Path | None = None,
        info: CheckpointInfo | None = None,
    ) -> None:  # fmt: skip
        self.name, self.observation, self.path, self.info = name, observation, path, info
        self.steps = info.steps if info else 0
        self._network = network
        self._game = network.encoder.game

    def __repr__(self) -> str:
        return f"<{self.name} policy for {self._game.name}>"

    def act(
        self, observations: Any, action_masks: Any, rng: np.random.Generator
    ) -> NDArray[np.int64]:
        masks, free, logits, moves = self._think(observations, action_masks)
        actions = masks.argmax(axis=1)
        actions[free] = sampled_actions(logits, moves, rng.random(len(masks))[free], actions[free])
        return actions

    def probabilities(self, observations: Any, action_masks: Any) -> NDArray[np.float64]:
        """The chance of each action, with a row for each observation."""
        masks, free, logits, moves = self._think(observations, action_masks)
        rows, columns = np.nonzero(moves != ILLEGAL)
        scores = np.full(masks.shape, -np.inf)
        scores[
            np.arange(len(masks)), masks.argmax(axis=1)
        ] = -1e30  # Counts only if none else does.
        scores[free[rows], moves[rows, columns]] = logits[rows, columns]
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def rules_warning(self, options: Any) -> str | None:
        """Says how these game options differ from all that it was trained under, if they do."""
        if self.info is None or not self.info.rules:
            return None
        wanted = json.loads(json.dumps(dataclasses.asdict(options)))
        differences = [
            {key: known.get(key) for key in wanted if known.get(key) != wanted[key]}
            for known in self.info.rules
        ]
        nearest = min(differences, key=lambda keys: ("num_players" in keys, len(keys)))
        if not nearest:
            return None
        changes = ", ".join(f"{key}={value} (here {wanted[key]})" for key, value in nearest.items())
        return f"{self.name} was trained under other rules, and may play worse here: {changes}."

    def _think(self, observations: Any, action_masks: Any) -> tuple[Any, Any, Any, Any]:
        """The masks, the rows that have a choice, and these rows' logits and moves."""
        seen, masks = checked_inputs(self._game, self.observation, observations, action_masks)
        free = np.flatnonzero(masks.sum(axis=1, dtype=np.int8) > 1)
        recall = self.observation == "recall"
        rows, moves = self._network.encoder.read_observations(seen, masks, free, recall=recall)
        with torch.inference_mode():
            logits = self._network.logits(torch.from_numpy(rows))
        return masks, free, logits.numpy(), moves


def load_network_policy(
    path: PathLike, game: str | Game, *, name: str | None = None, observation: str | None = None
) -> NetworkPolicy:
    """A checkpoint as a player. One that was trained on both observations plays from either."""
    network, info = load_checkpoint(path, get_game(game))
    observation = one_of("observation", observation or info.observation, OBSERVATIONS)
    if observation == "table" and info.architecture.observation == "recall":
        raise BidzooError(f'{path} was trained with recall, so it cannot play from "table".')
    return NetworkPolicy(network, observation, name or str(path), Path(path), info)
