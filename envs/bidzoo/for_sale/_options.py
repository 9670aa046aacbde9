"""For Sale's editions, and the options that override them."""

from dataclasses import dataclass
from typing import NamedTuple

from bidzoo.for_sale._rules import DECK_SIZE, MAX_CASH
from bidzoo.kit import Record, one_of, option, whole_number

ROUNDINGS = ("down", "up")


class Preset(NamedTuple):
    cash: dict[int, int]
    rounds: dict[int, int]
    pass_rounding: str
    properties_break_ties: bool


PRESETS = {
    "base": Preset({3: 14, 4: 14, 5: 14, 6: 14}, {3: 8, 4: 5, 5: 4, 6: 5}, "down", True),
    "gryphon": Preset({3: 18, 4: 18, 5: 14, 6: 14}, {3: 8, 4: 7, 5: 6, 6: 5}, "up", False),
    "iello": Preset({3: 28, 4: 21, 5: 16, 6: 14}, {3: 10, 4: 7, 5: 6, 6: 5}, "up", False),
}


@dataclass(frozen=True)
class Options:
    """The rules in force. An option that is left out takes its value from the preset `rules`."""

    num_players: int = 4
    rules: str = option("base", "the edition", parse=str, choices=tuple(PRESETS))
    starting_cash: int = option(None, "each player's cash, in thousands")
    rounds: int = option(None, "how many properties each player buys, and then sells")
    pass_rounding: str = option(
        None, "how the half bid that a pass costs is rounded", parse=str, choices=ROUNDINGS
    )

    def __post_init__(self) -> None:
        n = self.num_players
        rules = one_of("rules", self.rules, PRESETS)
        preset = PRESETS[rules]
        cash = preset.cash[n] if self.starting_cash is None else self.starting_cash
        rounds = preset.rounds[n] if self.rounds is None else self.rounds
        rounding = preset.pass_rounding if self.pass_rounding is None else self.pass_rounding
        vars(self).update(
            rules=rules,
            starting_cash=whole_number("starting_cash", cash, 0, MAX_CASH),
            rounds=whole_number(f"With {n} players, rounds", rounds, 1, DECK_SIZE // n),
            pass_rounding=one_of("pass_rounding", rounding, ROUNDINGS),
        )


def configure(game: Record, options: Options) -> None:
    game["starting_cash"] = options.starting_cash
    game["rounds"] = options.rounds
    game["rounds_up"] = options.pass_rounding == "up"
    game["properties_break_ties"] = PRESETS[options.rules].properties_break_ties


def most_turns(options: Options) -> int:
    """An auction has a bid for each total and a pass for all but one; a sale, a pick each."""
    return options.rounds * (options.starting_cash + 2 * options.num_players - 1)


def most_score(options: Options) -> int:
    return options.starting_cash + 15 * options.rounds
