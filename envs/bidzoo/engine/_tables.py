"""Many games side by side, each started, played and observed when its owner says so.

This is the engine as adapters, the trainer and the arena use it.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bidzoo.engine import _kernels
from bidzoo.engine._histories import HISTORY, note_turns, read_events
from bidzoo.engine._kernels import Script, new_scratch
from bidzoo.engine._observations import size_of
from bidzoo.engine._payoffs import REWARDS
from bidzoo.errors import BidzooError, shown
from bidzoo.kit import PLAYING, TRUNCATED, UNSCRIPTED, Game, known_keys
from bidzoo.kit.arrays import Bools, Doubles, Floats, Ints, Keys, Masks, Options, Records

Rows = Ints
"""Indices of games."""
NO_SCRIPT: Script = np.zeros(0, np.int8)
NO_LOG = np.zeros((0, 3), np.int64)
_STATES_AT_ONCE = 1024


class Results(NamedTuple):
    """The `scores`, `ranks`, `win_shares` and `rewards`, by game and seat.

    All but the scores are 0 until the end.
    """

    scores: Ints
    ranks: Ints
    win_shares: Doubles
    rewards: Doubles


@lru_cache(maxsize=256)
def template_for(game: Game, options: Options) -> Records:
    """The record from which every game with these options starts."""
    template = np.zeros(1, game.rules.state)
    template["num_players"] = options.num_players
    game.configure(template[0], options)
    return template


def script_from(outcomes: Mapping[int, int]) -> Script:
    """The script that fixes these `outcomes`, which are given by slot."""
    script = np.full(max(outcomes, default=-1) + 1, UNSCRIPTED, np.int8)
    script[list(outcomes)] = list(outcomes.values())
    return script


def read_deal(game: Game, options: Options, deal: object) -> Script:
    """The script for a `deal` as users write it, which is checked. `None` fixes nothing."""
    if deal is None:
        return NO_SCRIPT
    if not isinstance(deal, Mapping):
        raise BidzooError(f"A deal must be a dict, not {shown(deal)}.")
    known_keys(f"{game.title} deal key", deal, game.deals.keys)
    return script_from(game.deals.read(deal, options))


def deal_among(reset_options: object) -> object:
    """The deal among the `options` of a `reset`, or `None`. Other keys are ignored."""
    if not isinstance(reset_options, Mapping | None):
        raise BidzooError(f"options must be a dict, not {shown(reset_options)}.")
    return (reset_options or {}).get("deal")


def _integers(values: ArrayLike) -> Ints:
    return np.ascontiguousarray(values, np.int64)


def _keys(values: ArrayLike) -> Keys:
    return np.ascontiguousarray(values, np.uint64)


class Tables:
    """Many games. Methods take `rows`, an array of the indices of the games that they concern.

    They check nothing: pass rows that exist, and actions that are legal.

    Args:
        game: What is played.
        size: How many games there is room for.
        history: Whether to keep the events. Only then can they give that observation, and they play
            more slowly.
    """

    _histories: Records | None = None
    _options: tuple[Options, ...] = ()
    """All that games were started with."""
    _option_indices: Ints | None = None
    """Which of those each game has."""

    def __init__(self, game: Game, size: int, *, history: bool = False) -> None:
        self.game = game
        self.states = np.zeros(size, game.rules.state)
        self.script = NO_SCRIPT
        """Shared by all the games that were started with `scripted=True`."""
        if history:
            self.keep_history()

    def keep_history(self) -> None:
        """Keeps the events of each game that starts from now on."""
        if self._histories is None:
            self._histories = np.zeros((len(self.states), self.game.players[-1]), HISTORY)

    @property
    def keeps_history(self) -> bool:
        """Whether events are kept, in which case every move must go through `play`."""
        return self._histories is not None

    @classmethod
    def holding(cls, game: Game, states: Records, script: Script = NO_SCRIPT) -> Self:
        """Tables of this `game` that hold the very records `states`, under this `script`."""
        tables = cls.__new__(cls)
        tables.game, tables.states, tables.script = game, states, script
        return tables

    def copy(self, rows: ArrayLike | None = None) -> Self:
        """New tables with a copy of each game in `rows`, by default all. Rows may repeat."""
        rows = self.rows if rows is None else _integers(rows)
        # With `take`, since indexing and `copy` go through a record field by field.
        tables = self.holding(self.game, self.states.take(rows), self.script)
        if self._histories is not None:
            tables._histories = self._histories[rows]
        if self._option_indices is not None:
            tables._options, tables._option_indices = self._options, self._option_indices[rows]
        return tables

    def redeal(self, keys: ArrayLike) -> None:
        """Takes all that is still to be drawn from the games' new `keys`, and from no script."""
        self.states["key"] = keys
        self.states["scripted"] = 0

    @property
    def rows(self) -> Rows:
        """Those of all the games."""
        return np.arange(len(self.states))

    @property
    def keys(self) -> Keys:
        """Each game's luck."""
        return self.states["key"]

    @property
    def counts(self) -> NDArray[np.int8]:
        """The number of players in each game."""
        return self.states["num_players"]

    @property
    def choosers(self) -> NDArray[np.int8]:
        """The seats of each game that still owe a secret choice, as a bit set."""
        return self.states["choosers"]

    @property
    def movers(self) -> NDArray[np.int8]:
        """The seat that is to move in each game."""
        return self.states["mover"]

    @property
    def legal(self) -> Ints:
        """Each mover's legal actions as a bit set, which is empty once the game is over."""
        return self.states["legal"]

    @property
    def legal_or_wait(self) -> Ints:
        """The same, but with `wait` where the game is over, as in a mask."""
        return np.where(self.over, 1 << self.game.wait, self.legal)

    @property
    def over(self) -> Bools:
        """Whether each game has ended."""
        return np.not_equal(self.states["status"], PLAYING)

    @property
    def truncated(self) -> Bools:
        """Whether each game was cut short."""
        return np.equal(self.states["status"], TRUNCATED)

    def start(
        self, rows: ArrayLike, options: Options, keys: ArrayLike, *, scripted: bool = False
    ) -> None:
        """Starts a game in each row.

        Args:
            rows: Where to start them.
            options: From `game.make_options`. Other rows may have other options.
            keys: Each game's luck, from `kit.deal_keys`.
            scripted: Whether `self.script` fixes their draws, as far as it goes.
        """
        template = template_for(self.game, options)
        script = self.script if scripted else NO_SCRIPT
        start = _kernels.start_kernel(self.game)
        start(self.states, _integers(rows), template, _keys(keys), script, NO_LOG)
        self._note(rows, self.states, ())
        if options not in self._options:
            self._options += (options,)
        if self._option_indices is None:
            self._option_indices = np.zeros(len(self.states), np.int64)
        self._option_indices[_integers(rows)] = self._options.index(options)

    def by_options(self, rows: Rows) -> list[tuple[Options, Ints]]:
        """The options that the games in `rows` were started with, each with its places there.

        It is empty for games that were only imagined.
        """
        if self._option_indices is None or len(self._options) == 1:
            return [(options, np.arange(len(rows))) for options in self._options]
        indices = self._option_indices[rows]
        return [(self._options[i], np.flatnonzero(indices == i)) for i in np.unique(indices)]

    def imagine(
        self, rows: ArrayLike, options: Options, keys: ArrayLike, observations: Floats
    ) -> None:
        """Sets up in `rows` games that fit movers' recall `observations`, with them in seat 0.

        Hidden things come from the `keys`. `options` supplies only what observations do not show.
        With fewer observations than rows, each serves an equal run of them.
        """
        template = template_for(self.game, options)
        sights = self.game.fields.sights(observations)
        imagine = _kernels.imagine_kernel(self.game)
        imagine(self.states, _integers(rows), template, _keys(keys), sights)

    def play(self, rows: ArrayLike, actions: ArrayLike) -> None:
        """Plays the legal `actions`, one in each of the unfinished games in `rows`."""
        play = _kernels.play_kernel(self.game)
        before = self.states if self._histories is None else self.states.take(_integers(rows))
        play(self.states, _integers(rows), _integers(actions), self.script, NO_LOG)
        self._note(rows, before, actions)

    def _note(self, rows: ArrayLike, before: Records, actions: ArrayLike) -> None:
        if self._histories is not None:
            note_turns(
                self.game, self._histories, _integers(rows), before, self.states, _integers(actions)
            )

    def events(self, rows: ArrayLike, seats: ArrayLike) -> Floats:
        """What `"history"` adds to recall for the `seats`, one in each of the `rows`.

        Raises:
            BidzooError: If these tables keep no history.
        """
        if self._histories is None:
            raise BidzooError(
                'These games keep no history, so no policy can play from "history" in them. '
                "Tables keep it if they are made with history=True."
            )
        return read_events(self._histories, _integers(rows), _integers(seats))

    def would_draw(self, rows: ArrayLike, actions: ArrayLike) -> Bools:
        """Whether chance would draw anything, were the legal `actions` played in these `rows`."""
        copies = self.copy(rows)
        copies.states["logged"] = 0
        play = _kernels.play_kernel(self.game)
        play(
            copies.states, copies.rows, _integers(actions), self.script, np.zeros((1, 3), np.int64)
        )
        return np.not_equal(copies.states["logged"], 0)

    def observe(
        self, rows: ArrayLike, level: str, seats: ArrayLike | None = None
    ) -> tuple[Floats, Masks]:
        """What one seat sees in each of these games.

        Args:
            rows: The games to observe.
            level: Any kind of observation, or `"full"`, which a policy must never get.
            seats: Whose they are, by default the movers'.

        Returns:
            New arrays, with an observation and a mask for each row.
        """
        rows = _integers(rows)
        seats = _integers(self.movers[rows] if seats is None else seats)
        if level == "history":
            recall, masks = self.observe(rows, "recall", seats)
            return np.hstack([recall, self.events(rows, seats)]), masks
        observations = np.empty((len(rows), size_of(self.game, level)), np.float32)
        masks = np.empty((len(rows), len(self.game.actions)), np.int8)
        observe = _kernels.observe_kernel(self.game, level)
        observe(self.states, rows, seats, False, *new_scratch(self.game), observations, masks)
        return observations, masks

    def state(self, rows: ArrayLike) -> Floats:
        """The games in `rows`, secrets included, as seat 0 would see them; then who is to move."""
        rows = _integers(rows)
        width = self.game.fields.sizes["full"]
        state = np.zeros((len(rows), width + self.game.players[-1]), np.float32)
        for first in range(0, len(rows), _STATES_AT_ONCE):
            part = slice(first, first + _STATES_AT_ONCE)
            state[part, :width], _ = self.observe(rows[part], "full", np.zeros_like(rows[part]))
        state[np.arange(len(rows)), width + self.movers[rows].astype(np.int64)] = ~self.over[rows]
        return state

    def scores(self, rows: ArrayLike, seats: ArrayLike) -> Ints:
        """The present scores of the `seats`, one in each of the `rows`."""
        rows = _integers(rows)
        scores = np.empty(len(rows), np.int64)
        _kernels.score_kernel(self.game)(self.states, rows, _integers(seats), scores)
        return scores

    def results(self, rows: ArrayLike, reward: str = "win") -> Results:
        """The `scores`, `ranks`, `win_shares` and `rewards` in these `rows`, under this `reward`.

        Each has as many columns as the game has seats at most.
        """
        rows = _integers(rows)
        shape = len(rows), self.game.players[-1]
        results = Results(
            np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape)
        )
        standings = np.zeros(shape[1], np.int64)
        judge = _kernels.result_kernel(self.game)
        judge(self.states, rows, REWARDS.index(reward), standings, *results)
        return results
