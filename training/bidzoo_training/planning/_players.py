"""Players who plan their secret choices, and leave the open moves to another policy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidzoo import Policy
from bidzoo.engine import Tables, Turns, masks_of
from bidzoo.errors import BidzooError
from bidzoo.kit import Game, mix
from bidzoo.policies import Seating, checked_inputs, is_thread_safe, rules_warning
from bidzoo_training.planning._matrix import copied
from bidzoo_training.planning._plans import Equilibrium, Plan, Planner, probabilities_of
from bidzoo_training.planning._values import Values

ROLLOUTS = 16
"""The imagined games behind each chance that `win_chances` gives for an open move."""


class PlanningPolicy:
    """Plans each secret choice from its own recall observation alone, and so has no memory.

    Args:
        planner: What makes the secret choices.
        open_policy: The policy for all other moves.
        name: What reports call it.
        options: The game's options, for the rules that an observation does not show.
    """

    observation = "recall"

    def __init__(self, planner: Planner, open_policy: Policy, name: str, options: Any) -> None:
        self.planner, self.open_policy, self.name = planner, open_policy, name
        self.thread_safe = is_thread_safe(open_policy) and isinstance(planner, Equilibrium)
        self.path, self.info, self.steps = None, None, 0
        """As for a trained policy. Only a master has a checkpoint."""
        self._game, self._options = planner.values.game, options

    def __repr__(self) -> str:
        return f"<{self.name} policy for {self._game.name}>"

    def rules_warning(self, options: Any) -> str | None:
        return rules_warning(self.open_policy, options)

    def act(
        self, observations: Any, action_masks: Any, rng: np.random.Generator
    ) -> NDArray[np.int64]:
        seen, masks = checked_inputs(self._game, "recall", observations, action_masks)
        actions, is_open = masks.argmax(axis=1), masks.sum(axis=1) > 1
        for rows, plan in self._plans(seen, masks, is_open, rng):
            bounds = _within(plan.mix, masks[rows]).cumsum(axis=1)
            actions[rows] = (bounds > bounds[:, -1:] * rng.random((len(rows), 1))).argmax(axis=1)
            is_open[rows] = False
        if is_open.any():
            actions[is_open] = self.open_policy.act(*self._for_open(seen, masks, is_open), rng)
        return actions

    def probabilities(self, observations: Any, action_masks: Any) -> NDArray[np.float64]:
        """The chance of each action, with a row for each observation."""
        seen, masks = checked_inputs(self._game, "recall", observations, action_masks)
        found, is_open = (masks != 0).astype(np.float64), masks.sum(axis=1) > 1
        rng = np.random.default_rng(0)  # Only a policy that must be sampled draws from it.
        for rows, plan in self._plans(seen, masks, is_open, rng):
            found[rows], is_open[rows] = _within(plan.mix, masks[rows]), False
        if is_open.any():
            asked = self._for_open(seen, masks, is_open)
            found[is_open] = probabilities_of(self.open_policy, *asked, rng)
        return found

    def _plans(
        self, seen: Any, masks: Any, wanted: Any, rng: np.random.Generator
    ) -> Iterator[tuple[NDArray[np.int64], Plan]]:
        """The plans for those of the `wanted` rows that are secret choices."""
        rows = np.flatnonzero(wanted)
        # Luck that follows from the observation, so that one position always gets one plan.
        keys = mix(seen[rows].view(np.uint32), np.arange(seen.shape[1])).sum(axis=1)
        tables = imagined(self._game, self._options, seen[rows], masks[rows], keys)
        counts = np.where(tables.states["choosers"], tables.states["num_players"], 0)
        for count in np.unique(counts[counts > 0]):
            own = np.flatnonzero(counts == count)
            yield rows[own], self.planner.plan(copied(self._game, tables.states, own), rng)

    def _for_open(self, seen: Any, masks: Any, rows: Any) -> tuple[Any, Any]:
        return seen[rows, : self._game.fields.sizes[self.open_policy.observation]], masks[rows]


class MasterPolicy(PlanningPolicy):
    """Solves each secret round as it plays, and samples its part of the equilibrium.

    Get one from `load_policy`.
    """

    def __init__(self, values: Values, open_policy: Any, name: str, options: Any) -> None:
        super().__init__(Equilibrium(values), open_policy, name, options)
        self.values = values
        self.network = open_policy.network
        """That of its open moves, which is what another run can start from."""
        self.path, self.info, self.steps = open_policy.path, open_policy.info, open_policy.steps

    def under(self, options: Any) -> "MasterPolicy":
        """The same master in games with these options, of which an observation may show few."""
        return MasterPolicy(self.values, self.open_policy, self.name, options)

    def win_chances(
        self, observations: Any, action_masks: Any, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        """The share of the win after each legal action among masters, and NaN for the others.

        In a secret round it follows from the equilibrium. For an open move it is the mean over
        `ROLLOUTS` imagined games, played on to the next secret round.
        """
        seen, masks = checked_inputs(self._game, "recall", observations, action_masks)
        tried, chances = masks != 0, np.full(masks.shape, np.nan)
        tried[:, self._game.wait] = False
        for rows, plan in self._plans(seen, masks, tried.any(axis=1), rng):
            chances[rows], tried[rows] = np.where(tried[rows], plan.chances[..., 0], np.nan), False
        for row in np.flatnonzero(tried.any(axis=1)):
            actions = np.flatnonzero(tried[row])
            # The moves meet the same cards, so that their differences are less noisy.
            keys = np.tile(rng.bit_generator.random_raw(ROLLOUTS), len(actions))
            games, same = np.arange(len(keys)), np.full(len(keys), row)
            tables = imagined(self._game, self._options, seen[same], masks[same], keys)
            tables.play(games, actions.repeat(ROLLOUTS))
            play_open_turns(tables, self.open_policy, rng)
            own = self.values.chances(tables, games)[:, 0]
            chances[row, actions] = own.reshape(len(actions), ROLLOUTS).mean(axis=1)
        return chances


def imagined(game: Game, options: Any, seen: Any, masks: Any, keys: Any) -> Tables:
    """For each recall observation a game that fits it, with the observer to move in seat 0."""
    tables = Tables(game, len(seen))
    tables.imagine(np.arange(len(seen)), options, keys, seen)
    forbidden = (masks != 0) & ~masks_of(game, tables.legal)
    if forbidden.any() or not np.isin(tables.states["num_players"], game.players).all():
        raise BidzooError("A mask allows an action that the rules forbid in its observation.")
    return tables


def play_open_turns(tables: Tables, policy: Policy, rng: np.random.Generator) -> int:
    """Plays each game on to a secret choice, or to its end. Returns the decisions made."""
    players, made = np.zeros((len(tables.states), tables.game.players[-1]), np.int64), 0
    seating, turns = Seating([policy], players), Turns(tables, players)
    for player, rows in turns:
        is_secret = tables.states["choosers"][rows] != 0
        turns.stop(rows[is_secret])
        if len(rows := rows[~is_secret]):
            tables.play(rows, seating.ask(player, tables, rows, rng))
            made += len(rows)
    return made


def _within(mixes: Any, masks: Any) -> NDArray[np.float64]:
    """Mixes over just the actions of a mask, which may allow fewer than the rules do."""
    weights = (mixes.astype(np.float64) + 1e-30) * (masks != 0)
    return weights / weights.sum(axis=1, keepdims=True)
