"""One learner against tables of policies: the core of the Gymnasium and SB3 environments."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bidzoo.adapters._single import Info, Observation
from bidzoo.engine import (
    NOBODY,
    IllegalActions,
    Rows,
    Script,
    Settings,
    Tables,
    checked_seed,
    deal_among,
    get_game,
    lowest_actions,
    many_actions,
    read_deal,
)
from bidzoo.errors import BidzooError
from bidzoo.kit import Game, below, deal_keys, one_of, short_list, uniform, whole_number
from bidzoo.kit.arrays import Bools, Doubles, Ints, Keys, Masks
from bidzoo.policies import (
    Mixture,
    Policy,
    PolicySource,
    Seating,
    load_policies,
    needs_history,
    policy_rng,
)

MAX_OPPONENTS = 4096

Opponents = PolicySource | Sequence[PolicySource] | Mapping[PolicySource, float]

# Seats are drawn with the deal's key, so they do not depend on the batch. No game has these slots.
_SEAT_SLOT = 2**62


def _loaded(opponents: object, game: Game) -> tuple[Policy, ...]:
    """The policies that a user named."""
    many = isinstance(opponents, list | tuple)
    sources = short_list("opponents", opponents if many else [opponents], MAX_OPPONENTS)
    if not sources:
        raise BidzooError('opponents is empty. Name at least one policy, such as "random".')
    return tuple(load_policies(sources, game))


class LearnerSeating(Seating):
    """The learner's seat, and the policies drawn for the other seats, in each of `size` games.

    `policies` has each policy that can be drawn or is still in a game, once.
    """

    def __init__(
        self,
        settings: Settings,
        size: int,
        opponents: Opponents | None,
        seat: int | None,
        opponent_draw: str,
    ) -> None:
        count = settings.num_players
        super().__init__([], np.full((size, count), NOBODY))
        self._game = settings.game
        self._seat = None if seat is None else whole_number("seat", seat, 0, count - 1)
        self._by_table = one_of("opponent_draw", opponent_draw, ("seat", "table")) == "table"
        self.learners = np.zeros(size, np.int64)
        """The learner's seat in each game."""
        if opponents is None:
            has_heuristic = any(style.name == "heuristic" for style in self._game.styles)
            opponents = "heuristic" if has_heuristic else "random"
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Opponents) -> None:
        """Changes what seats draw from. Games in play keep their opponents to the end."""
        mixture = Mixture(opponents, self._game) if isinstance(opponents, Mapping) else None
        self.opponents = mixture.members if mixture else _loaded(opponents, self._game)
        self.weights = mixture.chances if mixture else None
        """How likely each of the opponents is, if they were given weights."""
        self._list_policies()

    def _list_policies(self) -> None:
        """The opponents come first, and then former ones that are still at a table."""
        seated = (self.policies[index] for index in np.unique(self.players[self.players >= 0]))
        distinct = {id(policy): policy for policy in (*self.opponents, *seated)}
        places = {key: index for index, key in enumerate(distinct)}
        moved = [places.get(id(policy), NOBODY) for policy in self.policies]
        self.players[:] = np.take([*moved, NOBODY], self.players)  # NOBODY, or -1, takes the last.
        self.policies = list(distinct.values())
        self._pool = np.array([places[id(policy)] for policy in self.opponents])

    def draw(self, rows: Rows, keys: Keys) -> None:
        """Seats these rows for new games, which have these keys."""
        count = self.players.shape[1]
        slots = _SEAT_SLOT + np.arange(count + 1)
        choices = [count] + [len(self._pool)] * count
        drawn = below(keys[:, None], slots, choices)  # type: ignore[arg-type]
        if self.weights is not None:
            luck = uniform(keys[:, None], slots[1:])  # type: ignore[arg-type]
            bounds = self.weights.cumsum()
            drawn[:, 1:] = np.searchsorted(bounds / bounds[-1], luck, side="right")
        if self._by_table:
            drawn[:, 2:] = drawn[:, 1:2]
        self.learners[rows] = drawn[:, 0] if self._seat is None else self._seat
        self.restart(rows, self._pool[drawn[:, 1:]])
        self.players[rows, self.learners[rows]] = NOBODY
        if len(self.policies) > self._pool.max() + 1:
            self._list_policies()

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = super().__deepcopy__(memo)
        twin.learners = self.learners.copy()
        return twin


class HasOpponents:
    """A mixin for the environments in which one learner plays a table."""

    _settings: Settings
    _seating: LearnerSeating

    @property
    def game(self) -> Game:
        """The game that is played."""
        return self._settings.game

    @property
    def opponents(self) -> tuple[Policy, ...]:
        """The policies from which each opponent is drawn for each game."""
        return self._seating.opponents

    @property
    def opponent_weights(self) -> tuple[float, ...] | None:
        """How likely each of the `opponents` is, or `None` if they were given no weights."""
        return None if self._seating.weights is None else tuple(self._seating.weights.tolist())

    def set_opponents(self, opponents: Opponents) -> None:
        """Sets the opponents of the games that start next.

        Args:
            opponents: A policy, its name or path, a list of them, or a dict of them and weights.

        Raises:
            BidzooError: If a policy cannot be loaded, or a weight is wrong.
        """
        self._seating.set_opponents(opponents)


MAX_ENVS = 2**18
_NO_LIMIT = 2**63 - 1


class LearnerTables(HasOpponents):
    """A mixin whose games stand, between calls, at the learner's turn or at their end.

    A game that ends before the learner's first turn waits for one step, with `wait` as the only
    action, so that its reward is paid like any other.

    `own` names the other arguments of a subclass's maker, for the message on a mistyped one.
    """

    def __init__(
        self,
        game: str | Game,
        size: int,
        own: Sequence[str],
        /,
        *,
        opponents: Opponents | None = None,
        seat: int | None = None,
        opponent_draw: str = "seat",
        max_episode_steps: int | None = None,
        **options: object,
    ) -> None:
        own = [*own, "opponents", "seat", "opponent_draw", "max_episode_steps"]
        self._settings = settings = Settings.parse(get_game(game), own, **options)
        if settings.render_mode is not None:
            raise BidzooError(
                "A native vector environment does not render. Leave out render_mode, "
                "and watch a single environment from gymnasium.make."
            )
        self.num_envs = size = whole_number("The number of environments", size, 1, MAX_ENVS)
        self.observation_fields = settings.observation_fields()
        """Where each named field lies in the observation vector."""
        # Gymnasium reads -1 as no limit.
        limit = _NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps
        self._most_steps = whole_number("max_episode_steps", limit, 1, _NO_LIMIT)
        self._seating = LearnerSeating(settings, size, opponents, seat, opponent_draw)
        self._tables = Tables(settings.game, size)
        self._illegal = IllegalActions(settings)
        self._row_seeds, self._episodes = np.zeros((2, size), np.uint64)
        self._lanes = np.arange(size, dtype=np.uint64)
        self._seeded = np.zeros(size, bool)
        """The rows that the user has seeded. Others draw each deal afresh, also in a copy."""
        self._ranks, self._illegal_counts, self._lengths = np.zeros((3, size), np.int64)
        self._win_shares = np.zeros(size)
        self._finished = np.zeros(size, bool)
        """The games whose reward has been paid, or which `max_episode_steps` has cut short."""
        self._rng = policy_rng()
        self._ready = False
        """False before the first reset, and after an opponent's error has left games mid-turn."""

    @property
    def seats(self) -> Ints:
        """The learner's seat in each game."""
        return self._seating.learners.copy()

    def action_masks(self) -> Masks:
        """The learner's mask in each game, with shape `(num_envs, num_actions)`."""
        self._check_ready()
        octets = self._tables.legal_or_wait.astype("<i8").view(np.uint8).reshape(-1, 8)
        bits = np.unpackbits(octets, axis=1, count=len(self.game.actions), bitorder="little")
        return bits.view(np.int8)

    def _deal(self, rows: Rows, seed: object, options: object) -> None:
        """Starts games in these rows, from a seed or a list of them. `None` is the next game."""
        script = read_deal(self.game, self._settings.options, deal_among(options))
        if len(rows) < self.num_envs:
            self._check_ready()
        seeds = self._checked_seeds(seed)
        if len(script):
            self._set_script(script, rows)
        self._episodes[rows] += 1
        self._reseed(rows, seeds)
        self._start(rows, scripted=len(script) > 0)

    def _set_script(self, script: Script, rows: Rows) -> None:
        tables = self._tables
        playing = ~(tables.over | self._finished)
        in_use = np.delete((tables.states["scripted"] > 0) & playing, rows).any()
        if in_use and not np.array_equal(script, tables.script):
            raise BidzooError(
                "Other games are still playing another scripted deal, and a vector "
                "environment holds one at a time. Finish them, or reset them too."
            )
        tables.script = script

    def _checked_seeds(self, seed: object) -> int | dict[int, int]:
        """One seed for all, or the seed of each row that was given one."""
        seed = seed.tolist() if isinstance(seed, np.ndarray) else seed
        if not isinstance(seed, list | tuple):
            return {} if seed is None else checked_seed(seed)
        if len(seed) != self.num_envs:
            raise BidzooError(f"Give one seed, or {self.num_envs} seeds, not {len(seed)}.")
        return {row: checked_seed(each) for row, each in enumerate(seed) if each is not None}

    def _reseed(self, rows: Rows, seed: int | dict[int, int]) -> None:
        """One seed gives row i a batch's row i. A list gives it a single game's, from `seed[i]`."""
        if isinstance(seed, int):
            self._row_seeds[rows] = seed
            self._lanes[rows] = rows
            self._rng = policy_rng(seed)
        else:
            rows = rows[np.isin(rows, list(seed))]
            self._row_seeds[rows] = np.array([seed[row] for row in rows.tolist()], np.uint64)
            self._lanes[rows] = 0
            if seed or not self._seeded.any():
                self._rng = policy_rng(*seed.values())
        self._episodes[rows] = 0
        self._seeded[rows] = True

    def _deal_next(self, rows: Rows) -> None:
        if len(rows):
            self._episodes[rows] += 1
            self._start(rows, scripted=False)

    def _start(self, rows: Rows, *, scripted: bool) -> None:
        fresh = np.uint64(checked_seed(None))
        seeds: Any = np.where(self._seeded[rows], self._row_seeds[rows], fresh)
        keys = deal_keys(seeds, self._lanes[rows], self._episodes[rows])
        if self._settings.observation == "history" or needs_history(self.opponents):
            self._tables.keep_history()
        self._tables.start(rows, self._settings.options, keys, scripted=scripted)
        self._seating.draw(rows, keys)
        self._finished[rows] = False
        for tally in (self._lengths, self._ranks, self._win_shares, self._illegal_counts):
            tally[rows] = 0
        self._move_opponents(rows)

    def _play(self, actions: ArrayLike) -> tuple[Doubles, Bools, Bools]:
        """Plays on to the learner's next turns, and gives rewards, terminations and truncations.

        Finished games are left as they are. A refused step changes no game.
        """
        self._check_ready()
        tables = self._tables
        legal = self._legal_actions(actions)
        rows = np.flatnonzero(~(tables.over | self._finished))
        tables.play(rows, legal[rows])
        self._move_opponents(rows)

        going = ~self._finished
        self._lengths += going
        ended = tables.over & going
        rewards = np.zeros(self.num_envs)
        if len(rows := np.flatnonzero(ended)):
            results = tables.results(rows, self._settings.reward)
            own = np.arange(len(rows)), self._seating.learners[rows]
            rewards[rows] = results.rewards[own]
            self._ranks[rows] = results.ranks[own]
            self._win_shares[rows] = results.win_shares[own]
        truncated = ended & tables.truncated
        cut = (self._lengths == self._most_steps) & going
        self._finished |= ended | cut
        return rewards, ended & ~truncated, truncated | cut

    def _legal_actions(self, given: ArrayLike) -> Ints:
        """Checks the learner's actions, and applies `on_illegal` to them."""
        if getattr(given, "shape", None) == (self.num_envs, 1):
            given = np.asarray(given)[:, 0]
        actions = many_actions(self.game, given, self.num_envs)
        legal = self._tables.legal_or_wait
        illegal = (legal >> actions & 1 == 0) & ~self._finished
        if not illegal.any():
            return actions
        row = int(illegal.argmax())
        self._illegal.substitute(int(actions[row]), int(legal[row]), f"the learner in game {row}")
        self._illegal_counts += illegal
        return np.where(illegal, lowest_actions(legal), actions)

    def _move_opponents(self, rows: Rows) -> None:
        self._ready = False
        self._seating.play(self._tables, self._rng, rows)
        self._ready = True

    def _look(self, rows: Rows) -> tuple[Observation, Info]:
        """The learner's observations in these games, and an array for each key of the info."""
        seats = self._seating.learners[rows]
        observations, masks = self._tables.observe(rows, self._settings.observation, seats)
        info: Info = {
            "score": self._tables.scores(rows, seats),
            "win_share": self._win_shares[rows],
            "rank": self._ranks[rows],
            "illegal_actions": self._illegal_counts[rows],
        }
        if self._settings.layout == "flat":
            info["action_mask"] = masks
        return self._settings.pack(observations, masks), info

    def _check_ready(self) -> None:
        if not self._ready:
            raise BidzooError("Call reset() for all the games first.")


def split_rows(columns: NDArray[Any] | Info) -> list[Any]:
    """An array of `columns` as a list of its rows, or a dict of arrays as a dict for each row."""
    if not isinstance(columns, dict):
        return columns.tolist() if columns.ndim == 1 else list(columns)
    first, *_ = columns.values()
    rows: list[Info] = [{} for _ in range(len(first))]
    for key, column in columns.items():
        for row, value in zip(rows, split_rows(column), strict=True):
            row[key] = value
    return rows
