"""How long a person at the table waits: for an opponent's move, for a hint, and for a review."""

import harness  # isort: skip

import time

import numpy as np

import bidzoo
from bidzoo.policies import Seating
from bidzoo_app._table._coach import hint
from bidzoo_app._table._lobby import Lobby


def timed(job, *arguments):
    """The processor time in milliseconds, which is the wait on a core that is free."""
    start = time.process_time()
    job(*arguments)
    return 1000 * (time.process_time() - start)


def time_to_move(opponent, match, rng):
    seating = Seating(
        [opponent if seat == match.mover else None for seat in range(match.options.num_players)]
    )
    seating.catch_up(match, rng)
    return timed(seating.ask_match, match, rng)


def champions_game(lobby, options, rng):
    """A finished table at which the champion also made the person's moves."""
    table = lobby.deal(lobby.game, options, 0, ["champion"] * (options.num_players - 1))
    sitting, champion = lobby.sitting(table), lobby.rosters[lobby.game].load("champion")
    champions = Seating([champion] * options.num_players)
    while sitting.live:
        sitting.move(sitting.turn, champions.ask_match(sitting.match, rng))
    return table


def measure(game):
    """Times every opponent and the coach at each of the person's turns, under all usual rules."""
    lobby, rng = Lobby(game, seed=0), np.random.default_rng(0)
    lobby.warm_up()
    roster, hints, reviews = lobby.rosters[game], [], []
    moves = {name: [] for name in roster.names}
    rules = [
        game.make_options(**preset, num_players=n) for preset in game.presets for n in game.players
    ]
    for options in rules:
        table = champions_game(lobby, options, rng)
        sitting = lobby.sitting(table)
        moments = [sitting.match.rewound(turn) for turn in range(sitting.turn)]
        moments = [match for match in moments if match.mover == sitting.seat]
        for name, times in moves.items():
            opponent = roster.load(name)
            time_to_move(opponent, moments[0], rng)
            times += [time_to_move(opponent, match, rng) for match in moments]
        judge = roster.judge(options)
        hints += [timed(hint, judge, match, sitting.viewer()) for match in moments]
        reviews.append(timed(sitting.review, sitting.seat, float("inf")))
    return moves, hints, reviews


def main():
    harness.heading("The longest wait at the table, in milliseconds")
    harness.row("Game", "An opponent's move", "A hint", "A game's review")
    for game in map(bidzoo.get_game, bidzoo.list_games()):
        moves, hints, reviews = measure(game)
        waits = max(map(max, moves.values())), max(hints), max(reviews)
        harness.row(game.name, *(f"{wait:.0f}" for wait in waits))


if __name__ == "__main__":
    main()
