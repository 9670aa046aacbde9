"""A network as a player."""

import dataclasses
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from bidzoo.engine import OBSERVATIONS, get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game, one_of
from bidzoo.policies import MemoryPolicy, checked_inputs
from bidzoo_training.networks._checkpoints import CheckpointInfo, load_checkpoint
from bidzoo_training.networks._encoder import ILLEGAL, sampled_actions
from bidzoo_training.networks._network import Network


class TrainedPolicy:
    """What `NetworkPolicy` and `RecurrentPolicy` share. Get one from `load_policy`."""

    thread_safe = True

    def __init__(
        self, network: Network, observation: str, name: str, path: Path | None = None,
        info: CheckpointInfo | None = None,
    ) -> None:  # fmt: skip
        self.network, self.observation = network, observation
        self.name, self.path, self.info = name, path, info
        self.steps = info.steps if info else 0
        self.module = network.module
        """The `torch.nn.Module` that it plays with."""

    def __repr__(self) -> str:
        return f"<{self.name} policy for {self.network.game.name}>"

    def features(self, observations: Any) -> NDArray[np.float32]:
        """What the module reads from each observation. `network.spec` names the columns."""
        seen, masks = self._checked(observations)
        return self._read(seen, masks, np.arange(len(seen)))[0]

    def values(self, observations: Any, memory: Any = None) -> NDArray[np.float32]:
        """The reward that the critic expects for the mover in each observation.

        It learnt with the secrets in view. They count as zero here, unless the observations are
        longer than the policy needs, and hold them. `memory` is for a network that has one.
        """
        seen, masks = self._checked(observations)
        rows = np.hstack([self.features(seen), self.network.encoder.read_secrets(seen, masks)])
        if not len(rows):
            return np.zeros(0, np.float32)
        with torch.inference_mode():
            return self.network(torch.from_numpy(rows), self._memory(memory, len(rows)))[1].numpy()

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

    def _checked(self, observations: Any, action_masks: Any = None) -> tuple[Any, Any]:
        game = self.network.game
        if action_masks is None:
            action_masks = np.zeros((*np.shape(observations)[:1], len(game.actions)), np.int8)
        return checked_inputs(game, self.observation, observations, action_masks)

    def _read(self, seen: Any, masks: Any, chosen: Any) -> tuple[Any, Any]:
        recall = self.observation == "recall"
        return self.network.encoder.read_observations(seen, masks, chosen, recall=recall)

    def _memory(self, memory: Any, count: int) -> torch.Tensor | None:
        shape = count, self.network.memory_size
        if not self.network.memory_size:
            return None
        if np.shape(memory) != shape:
            raise BidzooError(f"{self.name} needs its seats' memory, with shape {shape}.")
        return torch.tensor(memory, dtype=torch.float32)

    def _think(self, observations: Any, action_masks: Any, memory: Any = None) -> "_Thought":
        seen, masks = self._checked(observations, action_masks)
        # Without memory, a forced move needs no thought.
        chosen = np.flatnonzero(
            masks.sum(axis=1, dtype=np.int8) > (-1 if self.network.memory_size else 1)
        )
        features, moves = self._read(seen, masks, chosen)
        if not len(chosen):
            return _Thought(masks, chosen, moves.astype(np.float32), moves, memory)
        with torch.inference_mode():
            before = self._memory(memory, len(masks))
            logits, after = self.network.play(torch.from_numpy(features), before)
            memory = None if after is None else after.numpy()
            return _Thought(masks, chosen, logits.contiguous().numpy(), moves, memory)


class _Thought(NamedTuple):
    """A network's answer for the `chosen` rows. In the others the first legal action is played."""

    masks: NDArray[np.int8]
    chosen: NDArray[np.int64]
    logits: NDArray[np.float32]
    moves: NDArray[np.int8]
    memory: Any

    def actions(self, rng: np.random.Generator) -> NDArray[np.int64]:
        actions, luck = self.masks.argmax(axis=1), rng.random(len(self.masks))[self.chosen]
        actions[self.chosen] = sampled_actions(self.logits, self.moves, luck, actions[self.chosen])
        return actions

    def probabilities(self) -> NDArray[np.float64]:
        rows, columns = np.nonzero(self.moves != ILLEGAL)
        top = self.logits.max(axis=1, where=self.moves != ILLEGAL, initial=-np.inf)
        weights = np.exp(self.logits[rows, columns].astype(np.float64) - top[rows])
        # Added up, since several moves may stand for one action.
        cells = self.chosen[rows] * self.masks.shape[1] + self.moves[rows, columns]
        chances = np.zeros(self.masks.shape)
        np.add.at(chances.reshape(-1), cells, weights)
        forced = np.flatnonzero(~chances.any(axis=1))
        chances[forced, self.masks[forced].argmax(axis=1)] = 1
        return chances / chances.sum(axis=1, keepdims=True)


class NetworkPolicy(TrainedPolicy):
    """Samples its actions from a network that has no memory."""

    def act(
        self, observations: Any, action_masks: Any, rng: np.random.Generator
    ) -> NDArray[np.int64]:
        return self._think(observations, action_masks).actions(rng)

    def probabilities(self, observations: Any, action_masks: Any) -> NDArray[np.float64]:
        """The chance of each action, with a row for each observation."""
        return self._think(observations, action_masks).probabilities()


class RecurrentPolicy(TrainedPolicy, MemoryPolicy):
    """Samples its actions from a network with memory, which whoever seats it keeps."""

    def new_memory(self, count: int) -> NDArray[np.float32]:
        return np.zeros((count, self.network.memory_size), np.float32)

    def act_with_memory(
        self, observations: Any, action_masks: Any, memory: Any, rng: np.random.Generator
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        thought = self._think(observations, action_masks, memory)
        return thought.actions(rng), thought.memory

    def probabilities_with_memory(
        self, observations: Any, action_masks: Any, memory: Any
    ) -> NDArray[np.float64]:
        """The chance of each action that `act_with_memory` draws from."""
        return self._think(observations, action_masks, memory).probabilities()


def policy_for(
    network: Network, name: str, observation: str | None = None, path: Path | None = None,
    info: CheckpointInfo | None = None,
) -> NetworkPolicy | RecurrentPolicy:  # fmt: skip
    """A network on the CPU as a player. By default it has recall only if it needs it."""
    needs_recall = network.architecture.observation == "recall"
    usual = "recall" if needs_recall else "table"
    observation = one_of("observation", observation or usual, OBSERVATIONS)
    if observation == "table" and needs_recall:
        raise BidzooError(f'{name} was trained with recall, so it cannot play from "table".')
    kind = RecurrentPolicy if network.memory_size else NetworkPolicy
    return kind(network, observation, name, path, info)


def load_network_policy(
    path: PathLike, game: str | Game, *, name: str | None = None, observation: str | None = None
) -> NetworkPolicy | RecurrentPolicy:
    """The checkpoint at `path` as a player of `game`, called `name` or else by its path.

    One that was trained on both observations plays from either, and `observation` picks it.
    """
    network, info, _ = load_checkpoint(path, get_game(game))
    return policy_for(network, name or str(path), observation or info.observation, Path(path), info)
