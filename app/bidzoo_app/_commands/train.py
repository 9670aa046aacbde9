"""`bidzoo train`."""

import argparse
import os
import tomllib
from typing import Any

from rich.console import Console
from rich.table import Column, Table

import bidzoo_training
from bidzoo import BidzooError
from bidzoo.commands import command_line
from bidzoo.kit import shown
from bidzoo_app._flags import add_budget, add_game_options, game_options
from bidzoo_app._training_bar import training_bar

_RECIPE_FLAGS = ("minutes", "steps", "players", "observation", "seed", "threads", "device", "init")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="GAME_OR_CONFIG", help="a game, a shipped recipe's name, or a TOML file")
    add_budget(parser)
    add("--players", type=int, nargs="+", metavar="N", help="player counts (default: all)")
    add("--observation", metavar="table|recall|both", help="what the network plays from")
    add("--init", metavar="POLICY", help="a checkpoint or shipped player to fine-tune")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="any key of the recipe")
    add("--out", metavar="DIR", help="the run's folder (default: a new one under runs/)")
    add("--resume", action="store_true", help="go on with the run in DIR")
    add_game_options(parser)


def run(args: argparse.Namespace) -> int:
    overrides = dict(map(_setting, args.set)) | game_options(args)
    overrides |= {
        name: value for name in _RECIPE_FLAGS if (value := getattr(args, name)) is not None
    }
    with training_bar() as show:
        result = bidzoo_training.train(
            args.source, out=args.out, resume=args.resume, progress=show, **overrides
        )
    if os.environ.get("RANK", "0") == "0":
        _summarise(result)
    return 0 if result.finished else 130


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or key in ("source", "out", "resume", "progress"):
        raise BidzooError(
            f"--set takes a recipe's KEY=VALUE, such as width=256, not {shown(text)}."
        )
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def _summarise(result: "bidzoo_training.TrainResult") -> None:
    trained = f"{result.steps:,} decisions in {result.seconds:.0f} s"
    if not result.finished:
        print(f"Stopped after {trained}, and saved. To go on:")
        print("  " + command_line(["bidzoo", "train", str(result.folder), "--resume"]))
        return
    numbers = ("players", "games", "win share", "95% interval", "fair share")
    table = Table("alone", "among", *(Column(name, justify="right") for name in numbers), box=None)
    for matchup in result.baselines:
        low, high = matchup.interval
        table.add_row(
            matchup.alone, matchup.field, str(matchup.num_players), f"{matchup.games:,}",
            f"{matchup.win_share:.1%}", f"{low:.1%} to {high:.1%}", f"{matchup.fair_share:.1%}",
        )  # fmt: skip
    Console(markup=False).print(table)
    print(f"Trained on {trained}. The player is {result.checkpoint}")
