"""`bidzoo review`: where a policy or a person loses, move by move."""

import argparse
from pathlib import Path

from bidzoo_app._arena_display import progress_display, show_report
from bidzoo_app._flags import add_game_options, add_master, game_options
from bidzoo_app._outputs import check_outputs, deliver
from bidzoo_training.grading import Review, review

_OUTPUTS = ("json", "csv", "plot", "html", "records")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("game", metavar="GAME", help="a name from bidzoo list")
    add("subject", metavar="POLICY_OR_RECORDS", help="a policy, a record, or a folder of records")
    add("--seat", metavar="N|NAME", help="in records, grade only this seat or player")
    add_master(parser)

    add = parser.add_argument_group("a policy's games").add_argument
    add("--games", type=int, metavar="G", help="games to play among masters (default 1,000)")
    add("--players", type=int, metavar="N", help="the player count (default: the usual one)")
    add("--seed", type=int, metavar="S", help="picks the deals (default 0)")
    add("--luck-adjusted", action="store_true", help="take the luck out of the count of real wins")

    add = parser.add_argument_group("output").add_argument
    add("--json", metavar="FILE", help="save all figures; - prints them in place of the tables")
    add("--csv", metavar="FILE", help="save a row for each decision")
    add("--plot", metavar="FILE", help="save charts as .png, .svg or .pdf")
    add("--html", metavar="FILE", help="save a self-contained report")
    add("--records", metavar="DIR", help="save the games of a policy's costliest moves")
    add_game_options(parser)


def run(args: argparse.Namespace) -> int:
    inputs = [args.subject, args.master, *map(str, Path(args.subject).glob("*.json"))]
    check_outputs(inputs, **{name: getattr(args, name) for name in _OUTPUTS})

    def work() -> Review:
        with progress_display() as progress:
            return review(
                args.game, args.subject, games=args.games, seed=args.seed, seat=args.seat,
                master=args.master, records=args.records, progress=progress,
                num_players=args.players, luck_adjusted=args.luck_adjusted or None,
                **game_options(args),
            )  # fmt: skip

    return 130 if deliver(work, show_report, args).interrupted else 0
