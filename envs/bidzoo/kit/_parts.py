"""The parts that a `Game` is put together from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from bidzoo.kit._chance import Deal, Key
from bidzoo.kit._compile import Record
from bidzoo.kit._fields import Features, Fields
from bidzoo.kit.arrays import Floats, Options, Records

PLAYING, FINISHED, TRUNCATED = range(3)


def state_dtype(**fields: DTypeLike) -> np.dtype[np.void]:
    """Declares the record of one game in play.

    Every game has four more fields. Rules read `num_players`, and keep the others up to date:
    `mover` is the seat whose turn it is; `choosers` is the set of seats that still owe a secret
    choice, and empty on open turns; and `status` is `PLAYING`, `FINISHED` or `TRUNCATED`.

    Args:
        **fields: The NumPy type of each of the game's own fields, such as `np.int8` or
            `(np.int8, 8)`.

    Returns:
        The type, for `Rules.state`.
    """
    common = {
        "key": np.uint64,
        "legal": np.int64,
        "episode": np.uint32,
        "scripted": np.int32,
        "logged": np.uint32,
        "num_players": np.int8,
        "mover": np.int8,
        "choosers": np.int8,
        "status": np.int8,
    }
    return np.dtype(list((common | fields).items()), align=True)


def option(
    default: object,
    meaning: str,
    *,
    parse: Callable[[str], object] = int,
    many: bool = False,
    choices: Sequence[str] = (),
) -> Any:
    """Declares one of a game's options, with what a command line or a form needs to ask for it.

    Args:
        default: Its value if none is given.
        meaning: A few words, for `--help` and the start screen.
        parse: Turns typed text into a value.
        many: Whether it is a list of such values.
        choices: The words that it may be, if it is one of a few.

    Returns:
        A field for the dataclass `Game.options`.
    """
    metadata = {"meaning": meaning, "parse": parse, "many": many, "choices": tuple(choices)}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Rules:
    """A game's compiled functions, each marked with `@rule`. `game` is one record of `state`."""

    state: np.dtype[np.void]
    """The record of one game in play, from `state_dtype`."""
    start: Callable[[Record, Deal], None]
    """`start(game, deal)` sets up a record that is zero but for what `Game.configure` wrote."""
    legal_actions: Callable[[Record, int], int]
    """`legal_actions(game, seat)` is the set of actions open to a chooser. Never empty."""
    play: Callable[[Record, Deal, int], None]
    """`play(game, deal, action)` plays the mover's legal action, and all up to the next turn."""
    score: Callable[[Record, int], int]
    """`score(game, seat)` is that seat's points so far, from 0 up. Higher is better."""
    standing: Callable[[Record, int], int]
    """`standing(game, seat)` ranks the seats at the end, with tie-breaks. Equal numbers share."""
    observe: Callable[[Record, int, Record, int], None]
    """`observe(game, seat, sight, level)` fills a zeroed sight up to that index of `LEVELS`."""
    imagine: Callable[[Record, Record], None] | None = None
    """`imagine(game, sight)` rebuilds, from the mover's recall, a game with the mover in seat 0.

    It gets a fresh record with a new key, from which it draws what is hidden. Search needs it.
    """
    fold: Callable[[Record], None] | None = None
    """`fold(game)` rewrites a game into one form for all those that would go on alike.

    A planner then solves them once. Blank what no longer matters, such as a passer's bid.
    """


@dataclass(frozen=True)
class Deals:
    """Translates between a deal as users write it and the outcomes of numbered slots."""

    keys: tuple[str, ...]
    """The keys that a written deal may have."""
    read: Callable[[Mapping[str, Any], Options], dict[int, int]]
    """`read(deal, options)` checks a deal, and gives the outcome of each slot that it fixes."""
    write: Callable[[Mapping[int, int], Options], dict[str, Any]]
    """`write(outcomes, options)` is the reverse, for the slots that a game has drawn."""
    most_draws: Callable[[Options], int]
    """The most draws that a game with these options can make."""
    hidden: Callable[[Record, int], Iterable[int]] = lambda _game, _seat: ()
    """`hidden(game, seat)` gives the slots that may have been drawn, but that it has not seen."""


@dataclass(frozen=True)
class Style:
    """A scripted player: a compiled function, and the numbers that set its habits."""

    name: str
    """What `load_policy` finds it by."""
    meaning: str
    """How it plays, in a few words."""
    choose: Callable[[Record, int, Record, Key], int]
    """`choose(sight, legal, habits, key)` returns one of the set `legal`. `key` is its luck."""
    habits: Mapping[str, float]
    """The usual value of each habit, by name."""
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Plausible values of each habit, for tuning and for a league's random players."""
    observation: str = "table"
    """The level of the sight that `choose` gets."""
    held_out: bool = False
    """Whether it is kept out of all training, to test trained players on."""


@dataclass(frozen=True)
class Encoding:
    """How a network sees the game and names its moves, where that beats the raw observation."""

    version: int
    """Stored in checkpoints. What a released version computes never changes."""
    sizes: Mapping[str, int]
    """The number of features at each of the `LEVELS`."""
    features: Callable[[Record, Floats, int], None]
    """`features(sight, out, level)` fills a zeroed vector, also for a seat that waits."""
    num_moves: int
    """How many outputs the policy has."""
    action: Callable[[Record, int], int]
    """`action(sight, move)` is the action that a move stands for. It need not be legal."""
    layout: Features | Fields | None = None
    """The `Features` that name what `features` writes, and whose `sizes` these are."""

    def names(self, level: str) -> list[str]:
        """A name for each feature up to this `level`. Without a `layout` they are numbered."""
        if self.layout is None:
            return [f"feature[{index}]" for index in range(self.sizes[level])]
        return self.layout.names(level)

    def slices(self, level: str) -> dict[str, slice]:
        """Where each named group of the features up to this `level` lies."""
        if self.layout is None:
            return {"feature": slice(0, self.sizes[level])}
        return self.layout.slices(level)


@dataclass(frozen=True)
class Appraisal:
    """What decides who will win, between two rounds.

    A planner learns each seat's chance of winning from it. Leave out what chance has just turned
    up for the next round. Without an appraisal, a planner reads each seat's recall observation.
    """

    version: int
    """Stored in checkpoints. What a released version computes never changes."""
    shared: np.dtype[np.void]
    """The `dtype` of the `Features` that concern all seats."""
    each_seat: np.dtype[np.void]
    """Those of one seat. Seats are sorted by the first: a rough forecast, or the turn order."""
    write: Callable[[Record, Record, Records], int]
    """`write(game, shared, seats)` fills zeroed records, and returns the period of the game.

    Each period gets a network of its own. It is a number from 0 to 255, such as the rounds left.
    """
    rewind: Callable[[Record], None] | None = None
    """`rewind(game)` takes back what chance has just done, in a copy that `write` then gets.

    Give it if a draw can pay or end the game. It leaves a game that was won by a move as it is.
    """


@dataclass(frozen=True, eq=False)
class Tells:
    """What opponents' moves give away. Its rules read recall sights, and fill zeroed records.

    An opponent is named by its `place`, from 1 clockwise. `before` and `now` are the sights of two
    turns in a row, and `before` is all zero at the first.
    """

    version: int
    """Stored in checkpoints. What a released version computes never changes."""
    secret_actions: range
    """The actions that are chosen in secret, and in no other way."""
    deeds: np.dtype[np.void]
    """The `float32` fields for what one opponent did in the open between two turns."""
    write_deeds: Callable[[Record, Record, int, Record], None]
    """`write_deeds(before, now, place, out)` leaves `out` zero if the opponent did nothing."""
    choices: Callable[[Record, int], int]
    """`choices(sight, place)` is the set of secret actions that the opponent now chooses from."""
    choice: np.dtype[np.void]
    """The `float32` fields for one of those actions, with all that may speak for it."""
    write_choice: Callable[[Record, int, int, Record], None]
    """`write_choice(sight, place, action, out)`."""
    revealed: Callable[[Record, int], int]
    """`revealed(sight, place)` is the opponent's action in the last secret round."""
