"""Plays a round of games to the end, and gathers the learner's decisions."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import NO_LOG, NO_SCRIPT, Tables
from bidzoo.kit import PLAYING, Game, deal_keys, kernel, lowest, size
from bidzoo_training._compute import Compute
from bidzoo_training._encoder import Encoder, sample
from bidzoo_training._league import LEARNER, League
from bidzoo_training._network import Network
from bidzoo_training._recipe import Recipe
from bidzoo_training._stopwatch import Stopwatch

# Batches and the arena count their episodes from 0, so they never meet a deal of training's.
FIRST_EPISODE = 2**40


@dataclass
class Decisions:
    """The learner's decisions in the order made, with an entry in each array for each."""

    rows: NDArray[np.float32]
    moves: NDArray[np.int8]
    picked: NDArray[np.int64]
    log_probs: NDArray[np.float32]
    values: NDArray[np.float32]
    advantages: NDArray[np.float32]
    games: NDArray[np.int32]
    seats: NDArray[np.int8]
    exposed: NDArray[np.bool_]
    """Secret choices made without recall, which a rival with recall could learn to foresee."""

    @classmethod
    def room_for(cls, count: int, encoder: Encoder) -> Self:
        return cls(
            np.zeros((count, encoder.width), np.float32),
            np.zeros((count, encoder.num_moves), np.int8),
            np.zeros(count, np.int64),
            np.zeros(count, np.float32),
            np.zeros(count, np.float32),
            np.zeros(count, np.float32),
            np.zeros(count, np.int32),
            np.zeros(count, np.int8),
            np.zeros(count, np.bool_),
        )

    def __len__(self) -> int:
        return len(self.picked)

    def __getitem__(self, part: slice) -> "Decisions":
        return Decisions(*(array[part] for array in vars(self).values()))


@cache
def sort_kernel(game: Game) -> Any:
    play, legal_actions = game.rules.play, game.rules.legal_actions

    def sort_by_mover(
        states: Any, players: Any, script: Any, log: Any, waiting: Any, counts: Any
    ) -> None:
        """Plays forced moves, and lists under `waiting[p]` the games where player p must choose."""
        for player in range(len(counts)):
            counts[player] = 0
        for row in range(len(states)):
            game = states[row]
            while size(game.legal) == 1:
                play(game, (script, log), lowest(game.legal))
                game.legal = legal_actions(game, game.mover) if game.status == PLAYING else 0
            if game.legal:
                player = players[row, game.mover]
                waiting[player, counts[player]] = row
                counts[player] += 1

    return kernel(sort_by_mover)


def turns(tables: Tables, players: NDArray[np.int8]) -> Any:
    """Yields `(player, rows)` until every game is over. Play an action in each of the rows."""
    sort = sort_kernel(tables.game)
    counts = np.zeros(players.max() + 1, np.int64)
    waiting = np.zeros((len(counts), len(players)), np.int64)
    while True:
        sort(tables.states, players, NO_SCRIPT, NO_LOG, waiting, counts)
        if not counts.any():
            return
        for player, count in enumerate(counts.tolist()):
            if count:
                yield player, waiting[player, :count]


@kernel
def _estimate_advantages(
    games: Any, seats: Any, values: Any, returns: Any, gae_lambda: float, advantages: Any
) -> None:
    """Goes back through each player's own decisions. `returns` starts as the final rewards."""
    for index in range(len(values) - 1, -1, -1):
        game, seat = games[index], seats[index]
        advantages[index] = returns[game, seat] - values[index]
        returns[game, seat] = values[index] + gae_lambda * advantages[index]


class Collector:
    def __init__(
        self, recipe: Recipe, network: Network, league: League, compute: Compute, watch: Stopwatch
    ) -> None:
        self._recipe, self._network, self._league = recipe, network, league
        self._compute, self._watch = compute, watch
        self._options = recipe._tables()
        self._tables = Tables(network.encoder.game, recipe.games)
        self._store = Decisions.room_for(16 * recipe.games, network.encoder)

    def collect(self, iteration: int, margin_bonus: float, rng: np.random.Generator) -> Decisions:
        """The decisions of one round, which are valid until the next."""
        recipe, tables = self._recipe, self._tables
        self._deal(iteration, rng)
        counts = tables.states["num_players"].astype(np.int64)
        seating = self._league.seat(counts, rng)
        recalls = self._recalls(rng.random(seating.players.shape), counts)
        count = 0
        for player, rows in turns(tables, seating.players):
            if player == LEARNER:
                actions = self._decide(self._reserve(count, len(rows)), rows, recalls, rng)
                count += len(rows)
            else:
                actions = seating.opponents[player - 1](tables, rows, rng)
                self._watch.lap("opponents")
            tables.play(rows, actions)
        made = self._store[:count]
        returns = self._rewards(margin_bonus)
        _estimate_advantages(
            made.games, made.seats, made.values, returns, recipe.gae_lambda, made.advantages
        )
        self._watch.lap("engine")
        return made

    def _deal(self, iteration: int, rng: np.random.Generator) -> None:
        recipe = self._recipe
        lanes = self._compute.rank * recipe.games + np.arange(recipe.games)
        keys = deal_keys(recipe.seed, lanes, FIRST_EPISODE + iteration)
        drawn = rng.integers(len(self._options), size=recipe.games)
        for index, options in enumerate(self._options):
            rows = np.flatnonzero(drawn == index)
            self._tables.start(rows, options, keys[rows])

    def _recalls(self, lots: Any, counts: Any) -> NDArray[np.bool_]:
        """Which seats of each game play with recall, from a lot between 0 and 1 for each."""
        recipe = self._recipe
        if recipe.observation == "both" and recipe.lone_recall:
            return np.arange(lots.shape[1]) == (lots[:, :1] * counts[:, None]).astype(int)
        return lots < {"table": 0, "both": 0.5, "recall": 1}[recipe.observation]

    def _decide(self, into: Decisions, rows: Any, recalls: Any, rng: np.random.Generator) -> Any:
        into.games[:], into.seats[:] = rows, self._tables.movers[rows]
        if self._recipe.secret_entropy != 1:
            is_secret = self._tables.states["choosers"][rows] != 0
            into.exposed[:] = is_secret & ~recalls[rows, into.seats]
        self._network.encoder.read_tables(self._tables, rows, recalls, into.rows, into.moves)
        if not self._recipe.critic_sees_all:
            into.rows[:, self._network.encoder.actor_width :] = 0
        self._watch.lap("engine")
        logits, into.values[:] = self._compute.infer(self._network, into.rows)
        actions = np.empty(len(rows), np.int64)
        sample(logits, into.moves, rng.random(len(rows)), into.picked, into.log_probs, actions)
        self._watch.lap("inference")
        return actions

    def _reserve(self, used: int, more: int) -> Decisions:
        """The next stretch of the store, which grows until it holds a round and then stays."""
        if used + more > len(self._store):
            old = self._store[:used]
            self._store = Decisions.room_for(2 * (used + more), self._network.encoder)
            for name, array in vars(old).items():
                vars(self._store)[name][:used] = array
        return self._store[used : used + more]

    def _rewards(self, margin_bonus: float) -> NDArray[np.float64]:
        rows = np.arange(self._recipe.games)
        rewards = self._tables.results(rows, "win").rewards
        if margin_bonus:
            margins = self._tables.results(rows, "margin").rewards
            rewards += margin_bonus * margins / (margins[:, 0].std() or 1)
        return rewards
