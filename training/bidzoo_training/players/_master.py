"""The master: it solves each round as if masters sat in every seat."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from bidzoo.engine import Tables, Turns, masks_of
from bidzoo.errors import BidzooError, listed
from bidzoo.files import PathLike
from bidzoo.kit.arrays import Doubles, Floats, Ints, Masks, Options
from bidzoo.policies import Seating, checked_inputs
from bidzoo_training.planning import (
    Effort,
    Equilibrium,
    Lookahead,
    Plan,
    Values,
    choosers_turns,
    equilibria,
    folded,
    imagined,
    recall_keys,
    survey,
)
from bidzoo_training.players._files import JudgeError, Planning
from bidzoo_training.players._network import NetworkPolicy
from bidzoo_training.players._planning import PlanningPolicy, model_of

if TYPE_CHECKING:
    from bidzoo_training.networks import Network

_ROLLOUTS = 256
"""The imagined games behind each chance for an open move that a master does not plan."""
_LONGEST = 2.25
"""Errors add up over a game. So one that is judged may last only this many times as long as under
the default rules, or else as under each of the rules that the master was trained for."""


class MasterPolicy(PlanningPolicy):
    """Solves each round as it plays. Get one from `load_policy`.

    Args:
        open_policy: The network that guides its plans.
        values: What judges the positions between rounds.
        effort: How it plans its open moves. Without one, the network makes them.
        options: The game's options, for the rules that an observation does not show.
        errors: How far its grades were from real losses, at the end of its run.
    """

    open_policy: NetworkPolicy

    def __init__(
        self,
        open_policy: NetworkPolicy,
        values: Values,
        effort: Effort | None,
        options: Options,
        errors: tuple[JudgeError, ...] = (),
    ) -> None:
        guide = model_of(open_policy, values.game)
        lookahead = Lookahead(values, guide, effort) if effort else None
        super().__init__(Equilibrium(values), open_policy, open_policy.name, options, lookahead)
        self.round_values, self.effort, self.errors = values, effort, errors
        self.path, self.info, self.steps = open_policy.path, open_policy.info, open_policy.steps
        self.thread_safe = open_policy.thread_safe
        self._counts = {rules["num_players"] for rules in self.info.rules}

    @property
    def network(self) -> "Network":
        """Its network in PyTorch."""
        return self.open_policy.network

    @property
    def _memory_key(self) -> int:  # type: ignore[override]
        # Without an appraisal the values see what chance drew, which differs from seat to seat.
        return hash(self.options) | 1 if self.round_values.appraisal.version else 0

    def as_judge(self, options: Options, remedy: Callable[[], str]) -> Self:
        """Itself `under` these `options`. Raises `BidzooError` if it may not judge them.

        The message ends with what `remedy` gives, if another master could.
        """
        found = survey(self._game, options)
        changes = self.info.outside(options) or self._shorter_games(options)
        trained = f", since it was trained for {changes}" if changes else ""
        refusal = f"{self.name} cannot judge these rules{trained}."
        if found.is_cut_short:
            raise BidzooError(
                f"{refusal} No master can, since games are often cut short, at a time that no "
                "observation shows."
            )
        if changes and found.obstacle:
            raise BidzooError(f"{refusal} No master can, since {found.obstacle}.")
        if changes:
            raise BidzooError(f"{refusal} {remedy()}")
        if not self.info.is_finished:
            raise BidzooError(
                f"{self.name} cannot judge, since its run has not finished. Resume that first."
            )
        return self.under(options)

    def _shorter_games(self, options: Options) -> str:
        game, count = self._game, options.num_players
        limit = survey(game, options).turns / _LONGEST
        if survey(game, game.make_options(num_players=count)).turns >= limit:
            return ""
        own = (
            game.make_options(**each) for each in self.info.rules if each["num_players"] == count
        )
        return "much shorter games" if any(survey(game, each).turns < limit for each in own) else ""

    def save(self, path: PathLike) -> None:
        """Writes its checkpoint to `path`."""
        extra = {
            "master": Planning.of(self.round_values, self.effort, errors=self.errors).model_dump()
        }
        self.network.save(path, self.info, extra, values=self.round_values.weights(np.float16))

    def win_chances(
        self, observations: ArrayLike, action_masks: ArrayLike, rng: object = None
    ) -> Doubles:
        """Finds what each move is worth among masters, from the solved round.

        Args:
            observations: A row for each position, with the mover's `"recall"` observation.
            action_masks: The mover's mask in each.
            rng: Is not used, since one position always gets one answer. `SearchPolicy` needs it.

        Returns:
            The share of the win after each legal action, and NaN for the others.
        """
        return self.assess(observations, action_masks)[1]

    def values(self, observations: ArrayLike) -> Doubles:
        """The `"win"` reward that the mover can expect among masters, by recall `observations`."""
        no_moves = np.zeros((*np.shape(observations)[:1], len(self._game.actions)), np.int8)
        seen, _ = checked_inputs(self._game, "recall", observations, no_moves)
        tables = imagined(self._game, self.options, seen, no_moves, np.arange(len(seen)))
        probabilities, chances = self.assess(seen, masks_of(self._game, tables.legal))
        shares = np.nansum(probabilities * chances, axis=1)
        return (tables.counts * shares - 1) / (tables.counts - 1)

    def assess(self, observations: ArrayLike, action_masks: ArrayLike) -> tuple[Doubles, Doubles]:
        """`probabilities` and `win_chances` for these `observations` and `action_masks` at once."""
        seen, masks = checked_inputs(self._game, "recall", observations, action_masks)
        is_to_move = np.count_nonzero(masks[:, : self._game.wait], axis=1) > 0
        probabilities, chances = self._think(seen, masks, is_to_move)
        for row in np.flatnonzero(is_to_move & np.isnan(chances).all(axis=1)):
            chances[row, masks[row] != 0] = self._rolled_out(seen[row], masks[row])
        return probabilities, chances

    def equilibria(self, tables: Tables) -> Plan:
        """Every seat's plan, by `[game, seat]`, for the secret round at whose start `tables` are.

        A round is solved from the same seat whoever asks, so that one solution serves them all.
        """
        if not self._memory_key:
            return equilibria(tables, self.round_values)
        turns, rows = choosers_turns(folded(tables))
        keys = recall_keys(turns, turns.rows)
        canonical = np.lexsort((keys, rows))[rows.searchsorted(tables.rows)]

        def solve(asked: Ints) -> Plan:
            seen, masks = turns.observe(canonical[asked], "recall")
            turned = imagined(self._game, self.options, seen, masks, keys[canonical[asked]])
            return equilibria(turned, self.round_values)

        questions = keys[canonical] ^ np.int64(self._memory_key).view(np.uint64)
        return _turned_back(self._plans.plan(questions, solve), turns.movers[canonical].astype(int))

    def _check_count(self, count: int) -> None:
        if self._counts and count not in self._counts:
            raise BidzooError(
                f"{self.name} has learnt no values for {count} players, only for "
                f"{listed(sorted(self._counts), 'and')}."
            )

    def _choose(self, tables: Tables) -> Plan:
        mixes, chances, cells = self.equilibria(tables)
        return Plan(mixes[:, 0], chances[:, 0], cells)

    def _rolled_out(self, seen: Floats, mask: Masks) -> Floats:
        """The chance after each legal move, if the network plays on to the next secret round."""
        actions, rng = np.flatnonzero(mask), np.random.default_rng(0)
        # The moves meet the same cards, so that their differences are less noisy.
        keys = np.tile(rng.bit_generator.random_raw(_ROLLOUTS), len(actions))
        copies = len(keys), 1
        tables = imagined(self._game, self.options, np.tile(seen, copies), mask, keys)
        tables.play(tables.rows, actions.repeat(_ROLLOUTS))
        players = np.zeros((len(keys), self._game.players[-1]), np.int64)
        seating, turns = Seating([self.open_policy], players), Turns(tables, players)
        for player, rows in turns:
            is_secret = tables.choosers[rows] != 0
            turns.stop(rows[is_secret])
            if len(rows := rows[~is_secret]):
                tables.play(rows, seating.ask(player, tables, rows, rng))
        own = self.round_values.chances(tables, tables.rows)[:, 0]
        return own.reshape(len(actions), _ROLLOUTS).mean(axis=1)


def _turned_back(plan: Plan, firsts: Ints) -> Plan:
    """A plan for all seats that counts each game's seats from its first, as counted from seat 0."""
    n = plan.mix.shape[1]
    places = (np.arange(n) - firsts[:, None]) % n
    games = np.arange(len(firsts))[:, None]
    by_chooser = plan.chances[games, places]
    chances = np.take_along_axis(by_chooser, places[:, None, None, :], axis=3)
    return Plan(plan.mix[games, places], chances, plan.cells)
