"""Search at play time: try each move in many imagined games, and lean towards the better ones."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bidzoo import Policy
from bidzoo.engine import Tables, Turns
from bidzoo.errors import BidzooError, shown
from bidzoo.kit import mix, whole_number
from bidzoo.kit.arrays import Bools, Doubles, Floats, Ints, Keys, Options
from bidzoo.policies import checked_inputs, has_memory, policy_name
from bidzoo_training.planning import luck_from
from bidzoo_training.players._network import NetworkPolicy
from bidzoo_training.portable import sampled_actions

DEFAULT_ROLLOUTS = 64
MAX_ROLLOUTS = 100_000
# Imagined games that are played side by side. It bounds the memory, whatever the budget.
_TABLES = 8192
# `act` does not try a move that the network all but rules out.
_LEAST_PRIOR = 0.002
_NO_HORIZON = 10**6
_SEARCHER, _OPPONENT = 0, 1


class SearchPolicy:
    """Improves on a network's choice, from the player's own recall observation alone.

    Each move is tried in the same imagined games, with all that is hidden drawn at random. The
    network plays every seat on, and then its critic judges the position. It borrows the critic, so
    that it works for a network that has no values beside it.

    Args:
        policy: A trained network's policy, with no memory and no history.
        rollouts: The imagined games for each move.
        horizon: How many more choices the player makes before the critic judges.
        temperature: The edge in the chance of winning that makes a move e times as likely.
        name: What reports call it.
        **game_options: The rules that an observation does not show, such as Flea Market's
            `bonus_track`. Whoever seats it tells it those.

    Raises:
        BidzooError: If the policy is of another kind, such as a master; if the game has no
            `imagine` rule; or if a number is out of range.
    """

    observation, takes_forced_turns = "recall", True

    def __init__(
        self,
        policy: Policy,
        rollouts: int = DEFAULT_ROLLOUTS,
        *,
        horizon: int = 2,
        temperature: float = 0.01,
        name: str | None = None,
        **game_options: object,
    ) -> None:
        if has_memory(policy) or getattr(policy, "observation", None) == "history":
            raise BidzooError(
                f"Search cannot take {policy_name(policy)}, which has memory: an imagined game has "
                "no past for its seats to remember."
            )
        if not isinstance(policy, NetworkPolicy):
            raise BidzooError(
                f"Search needs a trained network's policy, not {policy_name(policy)}."
            )
        self._game = policy.encoder.game
        if self._game.rules.imagine is None:
            raise BidzooError(f"{self._game.title} has no `imagine` rule, which search needs.")
        if not isinstance(temperature, int | float) or not temperature > 0:
            raise BidzooError(f"temperature must be a number above 0, not {shown(temperature)}.")
        self.rollouts = whole_number("rollouts", rollouts, 1, MAX_ROLLOUTS)
        self.horizon = whole_number("horizon", horizon, 0, _NO_HORIZON)
        if policy.info.recipe.get("reward", "win") != "win":
            self.horizon = _NO_HORIZON  # Its critic does not know the chance of winning.
        self.temperature = temperature
        """The edge in the chance of winning that makes a move e times as likely."""
        self.name, self.path = name or f"{policy.name}-search", policy.path
        self._policy, self.thread_safe = policy, policy.thread_safe
        self._options = self._game.make_options(**game_options)

    def __repr__(self) -> str:
        return f"<{self.name} policy for {self._game.name}>"

    def under(self, options: Options) -> Self:
        """The same search, in imagined games with these `options`."""
        twin = copy.copy(self)
        twin._options = options
        return twin

    def rules_warning(self, options: Options) -> str | None:
        """A sentence if its network was trained under other rules than these `options`."""
        return self._policy.rules_warning(options)

    def act(
        self, observations: ArrayLike, action_masks: ArrayLike, rng: np.random.Generator
    ) -> Ints:
        """Samples from the network's policy, tilted by the search.

        The best move outright would be predictable, and would chase the rollouts' noise.

        Args:
            observations: A row for each position, with the mover's `"recall"` observation.
            action_masks: The mover's mask in each.
            rng: The source of the imagined games, and of the sample.

        Returns:
            One legal action for each row.
        """
        seen, masks = checked_inputs(self._game, "recall", observations, action_masks)
        prior = self._policy.probabilities(seen, masks)
        tried = prior >= _LEAST_PRIOR
        chances = self._chances(seen, tried & (tried.sum(axis=1, keepdims=True) > 1), rng)
        scores = np.log(prior, where=tried, out=np.full_like(prior, -np.inf))
        scores += np.nan_to_num(chances) / self.temperature
        return (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)

    def win_chances(
        self, observations: ArrayLike, action_masks: ArrayLike, rng: np.random.Generator
    ) -> Doubles:
        """Estimates what each move is worth.

        Args:
            observations: As for `act`.
            action_masks: Likewise.
            rng: Likewise.

        Returns:
            The share of the win after each legal action, and NaN for the others.
        """
        seen, masks = checked_inputs(self._game, "recall", observations, action_masks)
        playable = masks != 0
        playable[:, self._game.wait] = False
        return self._chances(seen, playable, rng)

    def _chances(self, seen: Floats, tried: Bools, rng: np.random.Generator) -> Doubles:
        positions, actions = np.nonzero(tried)
        # The moves of a position meet the same luck, so that their differences are less noisy.
        first_keys = rng.bit_generator.random_raw(len(seen))
        totals = np.zeros(len(positions))
        for first in range(0, len(positions) * self.rollouts, _TABLES):
            jobs = np.arange(first, min(first + _TABLES, len(positions) * self.rollouts))
            move, rollout = np.divmod(jobs, self.rollouts)
            keys = mix(first_keys[positions[move]], rollout)
            shares = self._roll_out(seen[positions[move]], actions[move], keys)
            totals += np.bincount(move, shares, len(totals))
        chances = np.full(tried.shape, np.nan)
        chances[positions, actions] = totals / self.rollouts
        return chances

    def _roll_out(self, seen: Floats, first_actions: Ints, keys: Keys) -> Doubles:
        """The searcher's share of the win in each imagined game. The searcher has seat 0."""
        count, policy = len(keys), self._policy
        tables, everyone = Tables(self._game, count), np.arange(count)
        tables.imagine(everyone, self._options, keys, seen)
        if not ((tables.legal >> first_actions) & 1).all():
            raise BidzooError("A mask allows an action that the rules forbid in its observation.")
        tables.play(everyone, first_actions)

        players = np.full((count, self._game.players[-1]), _OPPONENT, np.int8)
        players[:, 0] = _SEARCHER
        opponents_recall = policy.architecture.observation == "recall"
        recalls = np.where(players == _SEARCHER, policy.observation == "recall", opponents_recall)
        made, judged = np.zeros(players.shape, np.int64), np.full(count, np.nan)
        turns = Turns(tables, players)
        for player, games in turns:
            rows, moves = policy.encoder.read_movers(tables, games, recalls)
            if player == _SEARCHER:
                last = made[games, 0] == self.horizon
                if last.any():
                    judged[games[last]] = policy.critic(rows[last])
                    turns.stop(games[last])
                if last.all():
                    continue
                games, rows, moves = games[~last], rows[~last], moves[~last]
            movers = tables.movers[games].astype(np.int64)
            luck = luck_from(keys[games], made[games, movers] * players.shape[1] + movers)
            made[games, movers] += 1
            tables.play(
                games, sampled_actions(policy.logits(rows), moves, luck, np.zeros_like(games))
            )

        n = tables.counts
        from_critic = np.clip((judged * (n - 1) + 1) / n, 0, 1)  # The win reward, turned round.
        return np.where(tables.over, tables.results(everyone).win_shares[:, 0], from_critic)
