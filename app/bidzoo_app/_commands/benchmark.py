"""`bidzoo benchmark`: a policy's scores by a fixed protocol."""

import argparse

from rich.console import Console

from bidzoo_app._arena_display import progress_display, say, show_grid
from bidzoo_app._outputs import check_outputs, deliver
from bidzoo_training.arena import Cell, Grid, origin_lines
from bidzoo_training.grading import Benchmark, benchmark


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("game", metavar="GAME", help="a name from bidzoo list")
    add("policy", metavar="POLICY", help="a name, a file or module:attribute")
    add("--quick", action="store_true", help="play the short form, which suits slow policies")
    add("--protocol", metavar="NAME", help="such as for_sale-1 (default: the game's newest)")
    add("--json", metavar="FILE", help="write the result here; - prints it")
    add("--csv", metavar="FILE", help="save a row for each score")


def run(args: argparse.Namespace) -> int:
    check_outputs([args.policy], json=args.json, csv=args.csv)

    def work() -> Benchmark:
        with progress_display() as progress:
            return benchmark(
                args.game, args.policy, quick=args.quick, protocol=args.protocol, progress=progress
            )

    return 0 if deliver(work, _show, args).finished else 130


def _show(result: Benchmark, console: Console) -> None:
    rows = []
    for name, (mean, (low, high), games) in result.scores.items():
        scale = 1 if name == "points_lost" else 100
        points = Cell(f"{scale * mean:z.1f}", f"({scale * low:z.1f} to {scale * high:z.1f})")
        rows.append([Cell(name), points, Cell(f"{games:,}")])
    title = f"{result.provenance['policies'][0]['name']} on {result.protocol}"
    show_grid(Grid(title, ["", "Wins in 100 games", "Games"], [rows]), console)
    say(
        console,
        f"In brackets: 95% intervals. The best response is by {result.response}, and its gain is "
        f"a lower bound.\nIt used the {result.observation} observation, and took "
        f"{result.seconds:.0f} s.\n",
        "dim",
    )
    for line in origin_lines(result.provenance):
        say(console, line, "dim")
    if not result.finished:
        say(console, "Cut short, so this is not the whole benchmark.", "yellow")
