"""Policies in the seats of many games, or of one: the one place where a policy is called."""

import copy
from collections.abc import Iterable, Sequence
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike

from bidzoo.engine import NOBODY, ONLY_ROW, Match, Rows, Tables, Turns, lowest_actions
from bidzoo.errors import IllegalActionError
from bidzoo.kit.arrays import Floats, Ints, Masks, Options
from bidzoo.policies._memory import Memories, answer_with_memory
from bidzoo.policies._protocol import Policy, checked_answer, has_memory, takes_forced_turns, under
from bidzoo.policies._scripted import is_scripted, play_scripted


class Seating:
    """The policy in each seat of each game, and what it remembers there.

    It tells each policy the rules in force, and checks every answer, so that the actions which it
    gives can be played. It makes a policy's forced moves itself, unless the policy has memory or
    `takes_forced_turns`.

    Args:
        policies: The policy of each player. `None` is a player whose moves are yours to make.
        players: For each game and seat an index into `policies`, or `NOBODY`. By default there is
            one game, with a policy for each seat in order.
    """

    def __init__(self, policies: Sequence[Policy | None], players: ArrayLike | None = None) -> None:
        self.policies = list(policies)
        self.players = np.array([range(len(policies))] if players is None else players, np.int32)
        self._memories = Memories(*self.players.shape)
        self._told: dict[tuple[int, Options], tuple[Policy, Policy]] = {}
        """By player and options: the policy that was told them, and what it gave."""

    def restart(self, rows: Rows | slice = slice(None), players: ArrayLike | None = None) -> None:
        """Clears all memory in these `rows`, whose games start anew, perhaps with new `players`."""
        self._memories.forget(rows)
        if players is not None:
            self.players[rows] = players

    def turns(
        self, tables: Tables, rows: Rows | None = None, *, every_turn: Iterable[int] = ()
    ) -> Turns:
        """The turn loop over `tables`, or over some `rows` of them.

        The players of `every_turn`, and policies with memory, get their forced turns too.
        """
        remembering = (player for player, policy in enumerate(self.policies) if has_memory(policy))
        return Turns(tables, self.players, rows, every_turn=[*every_turn, *remembering])

    def ask(self, player: int, tables: Tables, rows: ArrayLike, rng: np.random.Generator) -> Ints:
        """The actions of `player` in these `rows` of `tables`, with its luck from `rng`.

        It must be the mover in each. Ask once for each turn.

        Raises:
            IllegalActionError: If its policy breaks a rule.
        """
        rows = np.asarray(rows, np.int64)
        policy = self.policies[player]
        assert policy is not None
        if takes_forced_turns(policy) and not hasattr(policy, "under"):
            return self._answers(policy, tables, rows, rng)
        legal = tables.legal[rows]
        actions = lowest_actions(legal)
        has_choice = legal & (legal - 1) != 0
        asked = np.flatnonzero(has_choice | takes_forced_turns(policy))
        groups = tables.by_options(rows[asked]) if hasattr(policy, "under") else []
        told = [(self._under(player, options), asked[places]) for options, places in groups]
        for each, places in told or [(policy, asked)]:
            try:
                actions[places] = self._answers(each, tables, rows[places], rng)
            except IllegalActionError as error:
                error.row = error.row if error.row is None else int(places[error.row])
                raise
        return actions

    def move(self, player: int, tables: Tables, rows: ArrayLike, rng: np.random.Generator) -> None:
        """Plays what `ask(player, tables, rows, rng)` gives.

        A scripted player goes on until it is another's turn.
        """
        rows = np.asarray(rows, np.int64)
        if is_scripted(policy := self.policies[player], tables):
            play_scripted(policy, tables, rows, self.players, player, rng)
        else:
            tables.play(rows, self.ask(player, tables, rows, rng))

    def play(self, tables: Tables, rng: np.random.Generator, rows: Rows | None = None) -> None:
        """Plays `tables`, or some `rows` of them, until a seat with no policy is to move.

        The policies take their luck from `rng`.
        """
        rows = np.arange(len(self.players)) if rows is None else np.asarray(rows, np.int64)
        # A lone game takes the long way, to draw the same luck as a `Match`.
        is_batch = len(self.players) > 1
        if is_batch and len(self.policies) == 1 and is_scripted(self.policies[0], tables):
            self.move(0, tables, rows, rng)
            return
        turns = Turns(tables, self.players, rows, every_turn=True)
        for player, queue in turns.longest_first():
            if self.policies[player] is None:
                turns.stop(queue)
            else:
                tables.play(queue, self.ask(player, tables, queue, rng))

    def ask_match(self, match: Match, rng: np.random.Generator) -> int:
        """The action of the mover's policy in a single `match`, with its luck from `rng`."""
        policy = self._policy_in(match.mover)
        assert policy is not None
        if match.legal.bit_count() == 1 and not takes_forced_turns(policy):
            return match.legal.bit_length() - 1
        policy = self._under(self.players.item(0, match.mover), match.options)
        observation, mask = match.observe(match.mover, policy.observation)
        given = self._call(policy, ONLY_ROW, [match.mover], observation[None], mask[None], rng)
        return checked_answer(match.game, policy, given, np.array([match.legal])).item()

    def play_match(self, match: Match, rng: np.random.Generator) -> None:
        """Plays a single `match` with `rng`, until a seat with no policy is to move or it ends."""
        while match.legal and self._policy_in(match.mover) is not None:
            match.play(self.ask_match(match, rng))

    def catch_up(self, match: Match, rng: np.random.Generator) -> None:
        """Gives each seat the memory of a `match`, which it may not have played itself.

        The policies start afresh and are shown each of their turns, with `rng` for luck. Their
        answers are not played.
        """
        self.restart(ONLY_ROW)
        if any(has_memory(self._policy_in(seat)) for seat in range(match.options.num_players)):
            for again in match.replayed():
                if has_memory(self._policy_in(again.mover)):
                    self.ask_match(again, rng)

    def _policy_in(self, seat: int) -> Policy | None:
        player = self.players.item(0, seat)
        return None if player == NOBODY else self.policies[player]

    def _under(self, player: int, options: Options) -> Policy:
        policy = cast(Policy, self.policies[player])
        if self._told.get((player, options), (None,))[0] is not policy:
            self._told[player, options] = policy, under(policy, options)
        return self._told[player, options][1]

    def _answers(
        self, policy: Policy, tables: Tables, rows: Rows, rng: np.random.Generator
    ) -> Ints:
        if not len(rows):
            return np.zeros(0, np.int64)
        seats = tables.movers[rows]
        seen = tables.observe(rows, policy.observation, seats)
        given = self._call(policy, rows, seats, *seen, rng)
        return checked_answer(tables.game, policy, given, tables.legal[rows])

    def _call(
        self,
        policy: Policy,
        rows: Rows,
        seats: ArrayLike,
        observations: Floats,
        masks: Masks,
        rng: np.random.Generator,
    ) -> object:
        if not has_memory(policy):
            return policy.act(observations, masks, rng)
        seats = np.asarray(seats)
        memory = self._memories.read(policy, rows, seats)
        actions, memory = answer_with_memory(policy, observations, masks, memory, rng)
        self._memories.write(rows, seats, memory)
        return actions

    def __deepcopy__(self, _memo: dict[int, object]) -> Self:
        """Copies have their own memory, but share the policies, which may be large networks."""
        twin = copy.copy(self)
        twin.policies = list(self.policies)
        twin.players = self.players.copy()
        twin._memories = copy.deepcopy(self._memories)
        return twin
