"""`bidzoo check`."""

import argparse

import bidzoo
from bidzoo.contract import DEFAULT_GAMES
from bidzoo_app._flags import add_game_options, game_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("game", metavar="GAME", help="a name from bidzoo list, or one that --import registers")
    add("--players", type=int, metavar="N", help="the player count (default: all)")
    add(
        "--games",
        type=int,
        default=DEFAULT_GAMES,
        metavar="G",
        help=f"games for each player count and edition (default {DEFAULT_GAMES})",
    )
    add("--seed", type=int, default=0, metavar="S", help="that of the first game (default 0)")
    add_game_options(parser)


def run(args: argparse.Namespace) -> int:
    game = bidzoo.get_game(args.game)
    count = {} if args.players is None else {"num_players": args.players}
    breaches = bidzoo.check(game, games=args.games, seed=args.seed, **count, **game_options(args))
    for breach in breaches:
        print(breach, end="\n\n")
    print(f"{game.title} {'breaks' if breaches else 'kept'} the kit's contract in these games.")
    return 1 if breaches else 0
