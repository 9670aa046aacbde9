"""Flea Market's options."""

from dataclasses import dataclass, replace

from bidzoo.errors import BidzooError
from bidzoo.flea_market._rules import FINAL_PRIZE, MAX_OFFER, NUM_TOKENS
from bidzoo.kit import Record, option, short_list, whole_number

# The rulebook does not print the track. This one fits its example of $4, and runs from 0 to 10.
BONUS_TRACK = (0, 1, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10)
MONEY_LIMIT = 10_000
ROUND_LIMIT = 10_000
FAR_OFF = 100
"""No player looks this many rounds ahead."""


@dataclass(frozen=True)
class Options:
    """The rules in force."""

    num_players: int = 4
    bonus_track: tuple[int, ...] = option(
        BONUS_TRACK, "an owner's bonus with 1 to 16 tokens off the board", many=True
    )
    starting_cash: int = option(24, "each player's cash at the start")
    target_cash: int = option(45, "the cash that wins")
    max_rounds: int = option(500, "the rounds after which a game is cut short")

    def __post_init__(self) -> None:
        vars(self).update(
            bonus_track=checked_track(self.bonus_track),
            starting_cash=whole_number("starting_cash", self.starting_cash, 0, MONEY_LIMIT),
            target_cash=whole_number("target_cash", self.target_cash, 1, MONEY_LIMIT),
            max_rounds=whole_number("max_rounds", self.max_rounds, 1, ROUND_LIMIT),
        )
        if self.starting_cash >= self.target_cash:
            raise BidzooError(
                f"starting_cash ({self.starting_cash}) must be below target_cash "
                f"({self.target_cash}), or everyone wins before the first turn."
            )


def checked_track(given: object) -> tuple[int, ...]:
    entries = short_list("bonus_track", given, NUM_TOKENS)
    if len(entries) != NUM_TOKENS:
        raise BidzooError(f"bonus_track takes {NUM_TOKENS} numbers, not {len(entries)}.")
    track = [whole_number(f"bonus_track[{k}]", n, 0, MONEY_LIMIT) for k, n in enumerate(entries)]
    for k in range(1, NUM_TOKENS):
        if track[k] < track[k - 1]:
            raise BidzooError(
                f"bonus_track must never fall, but bonus_track[{k}] is {track[k]} "
                f"after {track[k - 1]}."
            )
    return tuple(track)


def configure(game: Record, options: Options) -> None:
    game["bonus_track"] = options.bonus_track
    game["starting_cash"] = options.starting_cash
    game["target_cash"] = options.target_cash
    game["max_rounds"] = options.max_rounds


def options_left(game: Record, options: Options) -> Options:
    """The round in play counts as one that is left. A limit that is far off stays as it is."""
    left = max(options.max_rounds - int(game["round"]), 1)
    return options if left > FAR_OFF else replace(options, max_rounds=left)


def most_turns(options: Options) -> int:
    return 2 * options.num_players * options.max_rounds


def most_score(options: Options) -> int:
    """One payment at most can take a player past the target."""
    return options.target_cash - 1 + max(options.bonus_track[-1], MAX_OFFER, FINAL_PRIZE)
