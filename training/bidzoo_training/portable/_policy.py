"""A network as a player, whatever computes its logits."""

import dataclasses
import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bidzoo.engine import OBSERVATIONS, Tables
from bidzoo.errors import BidzooError
from bidzoo.kit import Game, one_of
from bidzoo.kit.arrays import Doubles, Floats, Ints, Masks, Options
from bidzoo.policies import checked_inputs, has_memory
from bidzoo_training.portable._checkpoints import Architecture, CheckpointInfo
from bidzoo_training.portable._encoder import ILLEGAL, sampled_actions, spread_odds


class EncodedPolicy(ABC):
    """Turns observations into features, and a network's logits into actions.

    Args:
        game: The game that it plays.
        architecture: The network's shape.
        observation: What it plays from. By default it has recall only if it needs it.
        name: What reports call it.
        path: The checkpoint that it came from.
        info: That checkpoint's metadata.

    Raises:
        BidzooError: If the network needs a longer observation.
    """

    thread_safe = True
    takes_forced_turns = True

    def __init__(
        self, game: Game, architecture: Architecture, observation: str | None, name: str,
        path: Path | None, info: CheckpointInfo | None,
    ) -> None:  # fmt: skip
        least = architecture.least_observation
        self.observation = one_of("observation", observation or least, OBSERVATIONS)
        if OBSERVATIONS.index(self.observation) < OBSERVATIONS.index(least):
            raise BidzooError(
                f'{name} was trained with {least}, so it cannot play from "{self.observation}".'
            )
        self.name, self.path, self.info = name, path, info
        self.steps = info.steps if info else 0
        self.architecture, self.encoder = architecture, architecture.encoder(game)

    def __repr__(self) -> str:
        return f"<{self.name} policy for {self.encoder.game.name}>"

    def features(self, observations: ArrayLike) -> Floats:
        """What the network reads from each of the `observations`. Its `Spec` names the columns."""
        seen, masks = self._checked(observations)
        return self._read(seen, masks, np.arange(len(seen)))[0]

    def rules_warning(self, options: Options) -> str | None:
        """Says how these game `options` differ from all that it was trained under, if they do."""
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

    def _checked(
        self, observations: ArrayLike, action_masks: ArrayLike | None = None
    ) -> tuple[Floats, Masks]:
        game = self.encoder.game
        if action_masks is None:
            action_masks = np.zeros((*np.shape(observations)[:1], len(game.actions)), np.int8)
        return checked_inputs(game, self.observation, observations, action_masks)

    def _read(self, seen: Floats, masks: Masks, chosen: Ints) -> tuple[Floats, Masks]:
        recall = self.observation != "table"
        return self.encoder.read_observations(seen, masks, chosen, recall=recall)

    def _think(
        self, observations: ArrayLike, action_masks: ArrayLike, memory: Floats | None = None
    ) -> "Thought":
        seen, masks = self._checked(observations, action_masks)
        # Without memory, a forced move needs no thought.
        chosen = np.flatnonzero(masks.sum(axis=1, dtype=np.int8) > (-1 if has_memory(self) else 1))
        features, moves = self._read(seen, masks, chosen)
        if not len(chosen):
            return Thought(masks, chosen, moves.astype(np.float32), moves, memory)
        logits, memory = self._play(features, memory)
        if not np.isfinite(logits).all():  # It may rule a move out, or ignore an illegal one.
            legal = moves != ILLEGAL
            if not np.isfinite(logits.max(1, where=legal, initial=-np.inf)[legal.any(1)]).all():
                raise BidzooError(f"The network of {self.name} gave logits that are not finite.")
        return Thought(masks, chosen, logits, moves, memory)

    @abstractmethod
    def _play(self, features: Floats, memory: Floats | None) -> tuple[Floats, Floats | None]:
        """The logits, and the next memory if there is one."""


class MemorylessPolicy(EncodedPolicy):
    """An `EncodedPolicy` whose network has no memory."""

    def act(
        self, observations: ArrayLike, action_masks: ArrayLike, rng: np.random.Generator
    ) -> Ints:
        return self._think(observations, action_masks).actions(rng)

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Doubles:
        """The chance of each action, for each row of the `observations` and `action_masks`."""
        return self._think(observations, action_masks).probabilities()

    def probabilities_at(self, tables: Tables, rows: Ints) -> Floats:
        """The same for the movers of these games, faster. It reads only what they may know."""
        inputs, moves = self.encoder.read_movers(tables, rows, self.observation != "table")
        odds = np.zeros((len(rows), len(tables.game.actions)), np.float32)
        spread_odds(self.logits(inputs), moves, odds)
        return odds

    def logits(self, rows: Floats) -> Floats:
        """Those of the moves, for rows as its `encoder` lays them out."""
        return self._play(rows[:, : self.encoder.spec.num_features], None)[0]

    def critic(self, rows: Floats) -> Floats:
        """The reward that the critic expects for the mover of each such row."""
        raise BidzooError(f"{self.name} has no critic.")


class Thought(NamedTuple):
    """A network's answer for the `chosen` rows. In the others the first legal action is played."""

    masks: Masks
    chosen: Ints
    logits: Floats
    moves: Masks
    memory: Floats | None

    def actions(self, rng: np.random.Generator) -> Ints:
        actions, luck = self.masks.argmax(axis=1), rng.random(len(self.masks))[self.chosen]
        actions[self.chosen] = sampled_actions(self.logits, self.moves, luck, actions[self.chosen])
        return actions

    def probabilities(self) -> Doubles:
        chances = np.zeros(self.masks.shape)
        odds = chances[self.chosen]
        spread_odds(self.logits, self.moves, odds)
        chances[self.chosen] = odds
        forced = np.flatnonzero(~chances.any(axis=1))
        chances[forced, self.masks[forced].argmax(axis=1)] = 1
        return chances
