"""An SB3 network as a bidzoo policy."""

import copy
import dataclasses
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.qrdqn.policies import QRDQNPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy

from bidzoo.errors import BidzooError
from bidzoo.kit import Game
from bidzoo.kit.arrays import Floats, Options
from bidzoo.policies import MemoryPolicy, checked_inputs
from bidzoo.sb3._inputs import Inputs

_GREEDY = DQNPolicy | QRDQNPolicy


def check_kind(kind: type[Any], name: str) -> None:
    if not issubclass(kind, ActorCriticPolicy | MaskableActorCriticPolicy | _GREEDY):
        raise BidzooError(
            f"{name} is a {kind.__name__}. Only MaskablePPO, RecurrentPPO, PPO, A2C, TRPO, DQN "
            "and QRDQN models can be policies."
        )


def uncompiled(module: Any) -> Any:
    """What `torch.compile` wrapped, if anything."""
    return getattr(module, "_orig_mod", module)


class FrozenModel:
    """Plays as the network did in training, with its luck from the generator that it is given.

    A maskable network samples among the legal actions. Any other chooses among all, and an
    illegal one becomes the lowest legal one, since that is the game that it has learnt.
    """

    is_snapshot = False
    """Whether it is an earlier self of a learner, which makes way for later ones."""
    takes_forced_turns = True
    path: Path | None = None

    def __init__(
        self, network: Any, inputs: Inputs, game: Game, name: str, deterministic: bool
    ) -> None:
        if not all(weights.isfinite().all() for weights in network.parameters()):
            raise BidzooError(f"{name} has weights that are not finite, so it cannot play.")
        self.name, self.observation = name, inputs.level
        self._inputs, self._game, self._deterministic = inputs, game, deterministic
        # The last distribution holds a graph, which cannot be copied. Neither is needed to play.
        last = getattr(getattr(network, "action_dist", None), "distribution", None)
        left_out = dict.fromkeys([id(network.optimizer), id(last)])
        self._network = copy.deepcopy(network, left_out).cpu().eval()
        # Batches come in every size, for which a compiled part would compile again and again.
        for module in list(self._network.modules()):
            for part, child in list(module.named_children()):
                setattr(module, part, uncompiled(child))

    def __repr__(self) -> str:
        return f"<SB3 policy {self.name} for {self._game.name}>"

    def rules_warning(self, options: Options) -> str | None:
        """Says how these game options differ from those of its first environment, if they do."""
        trained = getattr(self._network.action_space, "bidzoo_options", {})
        here = dataclasses.asdict(options)
        changed = [key for key in here if trained.get(key, here[key]) != here[key]]
        changes = ", ".join(f"{key}={trained[key]} (here {here[key]})" for key in changed)
        text = f"{self.name} was trained under other rules, and may play worse here: {changes}."
        return text if changed else None

    def _logits(self, inputs: Any, masks: NDArray[np.int8]) -> Floats:
        network = self._network
        if isinstance(network, _GREEDY):
            best, _ = network.predict(inputs, deterministic=True)
            return _only(best, masks.shape[1])
        with torch.no_grad():
            logits = network.get_distribution(network.obs_to_tensor(inputs)[0]).distribution.logits
        masked = isinstance(network, MaskableActorCriticPolicy)
        return self._sharpened(
            np.where(masks, logits.numpy(), -np.inf) if masked else logits.numpy()
        )

    def _sharpened(self, logits: Floats) -> Floats:
        return _only(logits.argmax(axis=1), logits.shape[1]) if self._deterministic else logits


class ModelPolicy(FrozenModel):
    """A model that sees only the present."""

    def act(
        self, observations: Any, action_masks: Any, rng: np.random.Generator
    ) -> NDArray[np.int64]:
        masks, free, logits = self._think(observations, action_masks)
        actions = masks.argmax(axis=1)
        actions[free] = _sampled(logits, masks[free], rng)
        return actions

    def probabilities(self, observations: Any, action_masks: Any) -> NDArray[np.float64]:
        """The chance of each action, with a row for each observation."""
        masks, free, logits = self._think(observations, action_masks)
        chances = np.zeros(masks.shape)
        wanted = torch.from_numpy(logits).double().softmax(dim=1).numpy()
        chances[free] = np.where(masks[free], wanted, 0)
        chances[np.arange(len(masks)), masks.argmax(axis=1)] += np.maximum(1 - chances.sum(1), 0)
        return chances

    def _think(self, observations: Any, action_masks: Any) -> tuple[Any, Any, Floats]:
        """The masks, the rows that have a choice, and the logits of those."""
        seen, masks = checked_inputs(self._game, self.observation, observations, action_masks)
        free = np.flatnonzero(np.count_nonzero(masks, axis=1) > 1)
        if not len(free):
            return masks, free, np.zeros((0, masks.shape[1]), np.float32)
        no_frames = np.zeros((len(free), *self._inputs.memory_shape), np.float32)
        inputs, _ = self._inputs.read(seen[free], masks[free], no_frames)
        return masks, free, self._logits(inputs, masks[free])


class MemoryModelPolicy(FrozenModel, MemoryPolicy):
    """A model whose memory is its earlier frames, and then the two states of its LSTM."""

    def new_memory(self, count: int) -> Floats:
        lstm = getattr(self._network, "lstm_hidden_state_shape", (0,))
        frames = np.full((count, prod(self._inputs.memory_shape)), self._inputs.padding, np.float32)
        return np.hstack([frames, np.zeros((count, 2 * prod(lstm)), np.float32)])

    def act_with_memory(
        self, observations: Any, action_masks: Any, memory: Any, rng: np.random.Generator
    ) -> tuple[NDArray[np.int64], Floats]:
        seen, masks = checked_inputs(self._game, self.observation, observations, action_masks)
        if not len(seen):
            return masks.argmax(axis=1), memory
        shape = self._inputs.memory_shape
        earlier, states = np.hsplit(np.asarray(memory, np.float32), [prod(shape)])
        inputs, earlier = self._inputs.read(seen, masks, earlier.reshape(len(seen), *shape))
        if isinstance(self._network, RecurrentActorCriticPolicy):
            logits, states = self._recur(inputs, states)
        else:
            logits = self._logits(inputs, masks)
        return _sampled(logits, masks, rng), np.hstack([earlier.reshape(len(seen), -1), states])

    def _recur(self, inputs: Any, states: Floats) -> tuple[Floats, Floats]:
        network, count = self._network, len(states)
        layers, _, size = network.lstm_hidden_state_shape
        before = torch.tensor(states).view(count, 2, layers, size).permute(1, 2, 0, 3).contiguous()
        with torch.no_grad():
            chances, after = network.get_distribution(
                network.obs_to_tensor(inputs)[0], tuple(before), torch.zeros(count)
            )
        by_row = torch.stack(after).permute(2, 0, 1, 3).reshape(count, -1)
        return self._sharpened(chances.distribution.logits.numpy()), by_row.numpy()


def frozen(
    network: Any, inputs: Inputs, game: Game, name: str, deterministic: bool
) -> ModelPolicy | MemoryModelPolicy:
    remembers = inputs.memory_shape[0] or isinstance(network, RecurrentActorCriticPolicy)
    return (MemoryModelPolicy if remembers else ModelPolicy)(
        network, inputs, game, name, deterministic
    )


def _only(actions: NDArray[np.int64], count: int) -> Floats:
    """The logits that leave no choice but these actions."""
    return np.where(np.arange(count) == actions[:, None], np.float32(0), -np.inf)


def _sampled(logits: Floats, masks: Any, rng: np.random.Generator) -> NDArray[np.int64]:
    wanted = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return np.where(masks[np.arange(len(masks)), wanted], wanted, masks.argmax(axis=1))
