"""How a command lists its flags, and those that several commands share."""

import argparse
import dataclasses
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import bidzoo
from bidzoo.errors import shown

_LARGEST = 10**100  # Far above any limit, and it keeps 1e999999 from being written out.

Flag = Callable[[argparse._ActionsContainer], object]
"""Adds itself to a parser."""


def flag(name: str, **settings: Any) -> Flag:
    return lambda parser: parser.add_argument(name, **settings)


def either(*flags: Flag) -> Flag:
    return lambda parser: add_flags(parser.add_mutually_exclusive_group(), flags)


def section(title: str, *flags: Flag) -> Flag:
    return lambda parser: add_flags(parser.add_argument_group(title), flags)


def add_flags(parser: argparse._ActionsContainer, flags: Iterable[Flag]) -> None:
    for add in flags:
        add(parser)


def whole_number(text: str) -> int:
    """What every flag of `type=int` takes: `1000000`, `1_000_000` or `1e6`."""
    with suppress(ArithmeticError):
        number = Decimal(text)
        if abs(number) < _LARGEST and number == int(number):
            return int(number)
    raise argparse.ArgumentTypeError(f"give a whole number, such as 4 or 1e6, not {shown(text)}")


def game_options(parser: argparse._ActionsContainer) -> None:
    """A flag for each option of any registered game. The game refuses those of the others."""
    found: dict[str, list[tuple[str, Any]]] = {}
    for game in map(bidzoo.get_game, bidzoo.list_games()):
        for option in dataclasses.fields(game.options):
            if option.name != "num_players":
                found.setdefault(option.name, []).append((game.title, option.metadata))
    group = parser.add_argument_group("game options")
    for name, uses in found.items():
        about = uses[0][1]
        meanings = "; ".join(f"{title}: {use['meaning']}" for title, use in uses)
        # A plug-in's option may be named like one of the command's own flags, which comes first.
        with suppress(argparse.ArgumentError):
            group.add_argument(
                f"--{name.replace('_', '-')}",
                type=about["parse"],
                nargs="+" if about["many"] else None,
                metavar="|".join(about["choices"]) or "N",
                help=meanings.replace("%", "%%"),
            )


def players(help: str = "the player count (default: the usual one)", **settings: Any) -> Flag:
    return flag(
        "--players", **{"type": int, "metavar": "N"} | settings, dest="num_players", help=help
    )


IMPORTS = flag(
    "--import",
    dest="imports",
    action="append",
    metavar="MODULE",
    help="first import this module, which registers your own games, networks or algorithms; "
    "it may be in the current folder, and the flag may be repeated",
)
GAME = flag("game", metavar="GAME", help="a name from bidzoo list")
SEED = flag("--seed", type=int, metavar="S", help="picks the deals (default 0)")
THREADS = flag(
    "--threads", type=int, metavar="T", help="default: the usable cores, and up to 4 for games"
)
MASTER = flag("--master", metavar="FILE", help="judge by this master (default: ours)")
LUCK_ADJUSTED = flag(
    "--luck-adjusted", action="store_true", help="take the luck out, for narrower intervals"
)
BUDGET = (
    either(
        flag("--minutes", type=float, metavar="M", help="train for this long"),
        flag("--steps", type=int, metavar="N", help="or on this many decisions"),
    ),
    flag("--seed", type=int, metavar="S", help="default: 0"),
    THREADS,
    flag("--device", metavar="cpu|cuda|mps", help="for self-play's network (default: cpu)"),
)
