"""Plays an iteration's games to the end, and gathers the learner's decisions."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from bidzoo.engine import REWARDS, Tables, lowest_actions
from bidzoo.errors import BidzooError, shown
from bidzoo.kit import deal_keys
from bidzoo.kit.arrays import Bools, Doubles, Floats, Ints
from bidzoo.policies import Seating, needs_history
from bidzoo_training.algorithms import CompiledMlp, Compute, Decisions, Setup, count_pieces
from bidzoo_training.portable import Encoder, sample
from bidzoo_training.registry import registered
from bidzoo_training.stages._compiled_turns import Seats, play_on
from bidzoo_training.stages._league import LEARNER, SCRIPTED, League
from bidzoo_training.stages._stopwatch import Stopwatch

# Batches and the arena count their episodes from 0, so they never meet a deal of training's.
FIRST_EPISODE = 2**40
_SHARE_WITH_RECALL = {"table": 0, "both": 0.5, "recall": 1, "history": 1}
_LEAST_GAMES, _TURNS_AT_ONCE = 96, 64

Bootstrap = Callable[[Tables, Ints, Bools], Floats | Doubles]
"""`bootstrap(tables, rows, is_learner)` gives each seat's chance of winning the games in `rows`.

These stand at the start of a round of secret choices. `is_learner` and the answer have a row for
each of them, and a column for each seat that the game can have.
"""


class _Store:
    """Room for decisions, which grows until it holds an iteration's and then stays."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._all = encoder, Decisions.room_for(0, encoder)
        self.used = 0

    def room(self, more: int) -> Decisions:
        """The stretch after those that are `used`."""
        if self.used + more > len(self._all):
            old = self._all[: self.used]
            self._all = Decisions.room_for(2 * (self.used + more), self._encoder)
            self._all[: self.used] = old
        return self._all[self.used : self.used + more]

    def join(self, others: list["_Store"], compute: Compute) -> Decisions:
        """Its own decisions, followed by theirs."""
        others = [each for each in others if each.used]
        edges = np.cumsum([0, *(each.used for each in others)])
        room = self.room(edges[-1])

        def copy(number: int) -> None:
            room[edges[number] : edges[number + 1]] = others[number]._all[: others[number].used]

        compute.map(copy, range(len(others)))
        return self._all[: self.used + edges[-1]]


class Collector:
    """With a `bootstrap`, a game stops at its first secret round, and is paid by that."""

    def __init__(
        self, setup: Setup, league: League, watch: Stopwatch, bootstrap: Bootstrap | None
    ) -> None:
        self._network, self._recipe, self._compute = setup
        if bootstrap and self._recipe.reward != "win":
            raise BidzooError(
                'Games are paid by their chances of winning, so reward must be "win".'
            )
        self._league, self._watch, self._bootstrap = league, watch, bootstrap
        network, games = self._network, self._compute.share(self._recipe.games)
        self._options = self._recipe.game_options()
        history = network.encoder.with_events or needs_history(league.opponents)
        self._tables = Tables(network.game, games, history=history)
        self._compiled: CompiledMlp | None = None
        self._stores: dict[int, _Store] = defaultdict(lambda: _Store(network.encoder))
        self._memory = np.zeros((games, network.game.players[-1], network.memory_size), np.float32)

    @np.errstate(all="ignore")  # The learner reports a run that diverges.
    def collect(self, iteration: int, margin_bonus: float, rng: np.random.Generator) -> Decisions:
        """The decisions of the iteration with this number, which are valid until the next."""
        tables = self._tables
        self._compiled = self._compute.compiled(self._network)
        self._deal(iteration, rng)
        counts = tables.counts.astype(np.int64)
        seating = self._league.seat(counts, rng)
        recalls = self._recalls(rng.random(seating.players.shape), counts)
        members = self._league.population.seated(len(counts), self._recipe.baseline_share, rng)
        self._watch.lap("engine")
        made = self._play(seating, Seats(seating.players, members, recalls), rng)
        made.settle(self._rewards(seating, margin_bonus), self._recipe.gae_lambda)
        self._watch.lap("engine")
        return made

    def _play(self, seating: Seating, seats: Seats, rng: np.random.Generator) -> Decisions:
        """The games with other policies are the first piece, which stays on the calling thread."""
        tables, encoder, compute = self._tables, self._network.encoder, self._compute
        mlp, population = None if tables.keeps_history else self._compiled, self._league.population
        is_shared = (seats.players <= SCRIPTED).all(axis=1) & bool(mlp)
        pieces = [] if is_shared.all() else [np.flatnonzero(~is_shared)]
        if is_shared.any():
            count = max(count_pieces(is_shared.size, _LEAST_GAMES) - len(pieces), 1)
            pieces += np.array_split(np.flatnonzero(is_shared), count)
        rngs = [rng, *rng.spawn(len(pieces) - 1)]
        for store in self._stores.values():
            store.used = 0

        def play(number: int) -> None:
            # A lone thread plays the pieces in order, and so has nothing to join.
            store, rng = self._stores[number if compute.num_threads > 1 else 0], rngs[number]
            for player, rows in self._turns(seating, pieces[number]):
                if player > SCRIPTED:
                    self._move(seating, player, rows, rng)
                elif mlp:
                    into, open_only = store.room(_TURNS_AT_ONCE * len(rows)), bool(self._bootstrap)
                    store.used += play_on(
                        mlp, encoder, population, tables, rows, seats, open_only, into, rng
                    )
                elif player == SCRIPTED:
                    members = seats.members[rows, tables.movers[rows]]
                    seen = tables.observe(rows, population.observation)
                    tables.play(rows, population.act_with_memory(*seen, members, rng)[0])
                    self._watch.lap("opponents")
                else:
                    into = store.room(len(rows))
                    tables.play(rows, self._decide(into, rows, seats.recalls, rng))
                    store.used += len(rows)

        compute.map(play, range(len(pieces)))
        self._watch.lap("inference")
        return self._stores[0].join([self._stores[n] for n in range(1, len(pieces))], compute)

    def _move(self, seating: Seating, player: int, rows: Ints, rng: np.random.Generator) -> None:
        self._watch.lap("inference")
        if self._bootstrap:  # A turn at a time, so that no game passes its first secret choice.
            self._tables.play(rows, seating.ask(player, self._tables, rows, rng))
        else:
            seating.move(player, self._tables, rows, rng)
        self._watch.lap("opponents")

    def _deal(self, iteration: int, rng: np.random.Generator) -> None:
        rows = self._tables.rows
        lanes = self._compute.rank * len(rows) + rows
        keys = deal_keys(self._recipe.seed, lanes, FIRST_EPISODE + iteration)
        drawn = rng.integers(len(self._options), size=len(rows))
        for index, options in enumerate(self._options):
            rows = np.flatnonzero(drawn == index)
            self._tables.start(rows, options, keys[rows])
        self._memory.fill(0)

    def _recalls(self, lots: Doubles, counts: Ints) -> Bools:
        """Which seats of each game play with recall, from a lot between 0 and 1 for each."""
        recipe = self._recipe
        if recipe.observation == "both" and recipe.lone_recall:
            return np.arange(lots.shape[1]) == (lots[:, :1] * counts[:, None]).astype(int)
        return lots < _SHARE_WITH_RECALL[recipe.observation]

    def _turns(self, seating: Seating, rows: Ints) -> Iterator[tuple[int, Ints]]:
        if self._bootstrap:
            return self._open_turns(seating, rows)
        remembering = [LEARNER] if self._network.memory_size else []
        return iter(seating.turns(self._tables, rows, every_turn=remembering))

    def _open_turns(self, seating: Seating, games: Ints) -> Iterator[tuple[int, Ints]]:
        """The turns before each game's first secret choice, even if that is a forced one."""
        tables = self._tables
        turns = seating.turns(tables, games, every_turn=range(len(seating.policies)))
        for player, rows in turns:
            is_secret, legal = tables.choosers[rows] != 0, tables.legal[rows]
            turns.stop(rows[is_secret])
            skips_forced = player == LEARNER and not self._network.memory_size
            is_forced = ~is_secret & (legal & (legal - 1) == 0) & skips_forced
            tables.play(rows[is_forced], lowest_actions(legal[is_forced]))
            if len(free := rows[~is_secret & ~is_forced]):
                yield player, free

    def _decide(
        self, into: Decisions, rows: Ints, recalls: Bools, rng: np.random.Generator
    ) -> Ints:
        into.games[:], into.seats[:] = rows, self._tables.movers[rows]
        into.secret[:] = self._tables.choosers[rows] != 0
        into.exposed[:] = into.secret & ~recalls[rows, into.seats]
        self._network.encoder.read_tables(self._tables, rows, recalls, into.rows, into.moves)
        self._watch.lap("engine")
        into.logits[:], into.values[:] = self._infer(into)
        actions = np.empty(len(rows), np.int64)
        sample(into.logits, into.moves, rng.random(len(rows)), into.picked, into.log_probs, actions)
        self._watch.lap("inference")
        return actions

    def _infer(self, turns: Decisions) -> tuple[Floats, Floats]:
        if self._compiled:
            return self._compiled.forward(turns.rows)
        seats = turns.games, turns.seats
        memory = self._memory[seats] if self._network.memory_size else None
        logits, values, memory = self._compute.infer(self._network, turns.rows, memory)
        if memory is not None:
            self._memory[seats] = memory
        return logits, values

    def _rewards(self, seating: Seating, margin_bonus: float) -> Doubles:
        """That of each seat of each game. Only `"win"` gets the bonus."""
        tables, name = self._tables, self._recipe.reward
        if name not in REWARDS:
            return _from_scores(name, tables)
        rewards = tables.results(tables.rows, name).rewards
        if margin_bonus and name == "win" and not self._bootstrap:
            margins = tables.results(tables.rows, "margin").rewards
            rewards += margin_bonus * margins / (margins[:, 0].std() or 1)
        if self._bootstrap and len(rows := np.flatnonzero(~tables.over)):
            counts = tables.counts[rows, None].astype(np.int64)
            is_learner = (seating.players[rows] == LEARNER) & (np.arange(rewards.shape[1]) < counts)
            rewards[rows] = (counts * self._bootstrap(tables, rows, is_learner) - 1) / (counts - 1)
        return rewards


def _from_scores(name: str, tables: Tables) -> Doubles:
    """What a registered function pays."""
    scores, counts = tables.results(tables.rows).scores, tables.counts
    rewards = np.zeros(scores.shape)
    for count in np.unique(counts).tolist():
        given = scores[counts == count, :count].astype(np.float64)
        paid = np.asarray(registered("reward", name)(given))
        if (
            paid.shape != given.shape
            or paid.dtype.kind not in "biuf"
            or not np.isfinite(paid).all()
        ):
            raise BidzooError(
                f'The reward "{name}" must return finite numbers in the shape of its scores, '
                f"{given.shape}, not {shown(paid)}."
            )
        rewards[counts == count, :count] = paid
    return rewards
