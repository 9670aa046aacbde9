"""`bidzoo advise`: a master's answer to a position that a person typed in."""

import argparse

from rich.console import Console

from bidzoo_app._arena_display import say, show_grid
from bidzoo_app._flags import add_master
from bidzoo_app._outputs import check_outputs, deliver
from bidzoo_training.arena import Cell, Grid
from bidzoo_training.grading import Advice, advise


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("game", metavar="GAME", help="a name from bidzoo list")
    add("position", metavar="POSITION", help="a TOML file with what you can see and remember")
    add_master(parser)
    add("--json", metavar="FILE", help="write the advice here; - prints it")


def run(args: argparse.Namespace) -> None:
    check_outputs([args.position, args.master], json=args.json)
    deliver(lambda: advise(args.game, args.position, master=args.master), _show, args)


def _show(advice: Advice, console: Console) -> None:
    rows = [
        [Cell(move.name), Cell(f"{move.probability:.0%}"), Cell(f"{move.chance:.1%}"),
         Cell("in the mix" if move.in_mix else f"{100 * move.cost:z.1f}")]
        for move in advice.moves
    ]  # fmt: skip
    header = ["Move", "The master plays it", "Chance of winning", "Points lost"]
    show_grid(Grid(f"{advice.game.title}: your moves", header, [rows]), console)
    say(console, "A point is one win in 100 games.\n", "dim")
    for warning in advice.warnings:
        say(console, warning, "yellow")
    for index, line in enumerate(advice.conclusion):
        say(console, line, "" if index else "bold")
