"""Tunes a scripted player's habits by play, or measures `heuristic` against the other styles.

    python benchmarks/tune_players.py                       # measures
    python benchmarks/tune_players.py --game for_sale --tune heuristic

Tuning is an evolution strategy. Each deal is played twice, with the habits nudged one way and then
the opposite way, and the habits move towards the nudges that won. It starts from the style's
present habits, and prints the new ones. The held-out styles are never among the opponents.
"""

import argparse
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from numpy.typing import NDArray

import bidzoo
from bidzoo.engine._kernels import clear, new_scratch
from bidzoo.engine._tables import NO_LOG, NO_SCRIPT, Tables
from bidzoo.kit import PLAYING, Game, Style, has, lowest, size
from bidzoo.kit._chance import mix
from bidzoo.kit._compile import kernel
from bidzoo.policies._scripted import RANDOM, ScriptedPolicy

NUDGE = 0.07  # As a share of each habit's range, like the step.
FIRST_STEP = 0.015
DEALS_A_TABLE = 64


@cache
def play_out_kernel(game: Game, one_choose: Any, other_choose: Any) -> Any:
    """Whole games in compiled code, with one style in the set `seats` and the other in the rest."""
    play, legal_actions, observe = game.rules.play, game.rules.legal_actions, game.rules.observe
    width = game.fields.sizes["table"]

    def play_out(
        games: Any, seats: Any, one: Any, other: Any, sights: Any, cells: Any, deal: Any
    ) -> None:
        for row in range(len(games)):
            state, turn = games[row], 0
            while state.status == PLAYING:
                legal = legal_actions(state, state.mover)
                action = lowest(legal)
                if size(legal) > 1:
                    clear(cells[0], width)
                    observe(state, state.mover, sights[0], 0)
                    luck = mix(~state.key, turn)
                    if has(seats[row], state.mover):
                        action = one_choose(sights[0], legal, one[row], luck)
                    else:
                        action = other_choose(sights[0], legal, other[row], luck)
                    if not has(legal, action):
                        raise ValueError("A style chose an illegal action.")
                play(state, deal, action)
                turn += 1

    return kernel(play_out)


class Players(NamedTuple):
    """A style, with a record of habits for each game."""

    style: Style
    habits: NDArray[np.void]


def lone_shares(
    game: Game, options: Any, keys: Any, seats: Any, lone: Players, field: Players
) -> NDArray[np.float64]:
    """The win share in each game of one player, in these seats, among copies of another."""
    tables, rows = Tables(game, len(keys)), np.arange(len(keys))
    tables.start(rows, options, keys)
    one, other, own_seats = lone, field, 1 << seats
    if lone.style.choose.__module__ > field.style.choose.__module__:
        one, other, own_seats = field, lone, ~own_seats  # Both directions share a compiled loop.
    play_out = play_out_kernel(game, one.style.choose, other.style.choose)
    scratch = new_scratch(game, 1)
    play_out(tables.states, own_seats, one.habits, other.habits, *scratch, (NO_SCRIPT, NO_LOG))
    return tables.results(rows).win_shares[rows, seats]


def every_table(game: Game) -> list[Any]:
    return [
        game.make_options(num_players=n, **rules) for rules in game.presets for n in game.players
    ]


def as_shipped(game: Game, style: Style, count: int) -> Players:
    return Players(style, np.repeat(ScriptedPolicy(game, style).own, count))


def placed(style: Style, places: NDArray[np.float64]) -> Players:
    """The players whose habits lie at these places, from 0 to 1, in their ranges."""
    low, high = np.array([style.ranges[name] for name in style.habits]).T
    values = low + np.clip(places, 0, 1) * (high - low)
    return Players(style, unstructured_to_structured(values, names=list(style.habits)))


def meetings(game: Game, itself: Players, rng: np.random.Generator) -> list[tuple[Players, bool]]:
    """The rivals of one round of tuning, each with whether the tuned player is the lone one."""
    count, found = len(itself.habits), []
    for other in (other for other in game.styles if not other.held_out):
        if other is itself.style:
            usual = varied = itself
        else:
            usual = as_shipped(game, other, count)
            varied = Players(other, ScriptedPolicy(game, other)._random_habits(count, rng))
        found += [(usual, True), (varied, True), (usual if rng.random() < 0.5 else varied, False)]
        if other is game.styles[0]:  # The strongest rival matters most.
            found += [(usual, True)] * 3
    return found


def slope(game: Game, style: Style, place: Any, rng: np.random.Generator) -> NDArray[np.float64]:
    """The way in which to move the habits, from one round of games at every kind of table."""
    count, total = DEALS_A_TABLE, np.zeros(len(place))
    itself = placed(style, np.tile(place, (count, 1)))
    for options in every_table(game):
        for rivals, alone in meetings(game, itself, rng):
            nudges = rng.standard_normal((count, len(place)))
            keys = rng.bit_generator.random_raw(count)
            seats = rng.integers(options.num_players, size=count)
            for sign in (1, -1):
                nudged = placed(style, place + sign * NUDGE * nudges)
                if alone:
                    won = lone_shares(game, options, keys, seats, nudged, rivals)
                else:
                    won = -lone_shares(game, options, keys, seats, rivals, nudged)
                total += sign * options.num_players * won @ nudges
    return total


def tune(game: Game, style: Style, steps: int, seed: int) -> dict[str, float]:
    """Climbs in shrinking steps, and returns the mean habits of the last third."""
    rng = np.random.default_rng(seed)
    low, high = np.array([style.ranges[name] for name in style.habits]).T
    path = [(np.array(list(style.habits.values())) - low) / (high - low)]
    for step in range(steps):
        way = slope(game, style, path[-1], rng)
        length = FIRST_STEP * (1 - 0.8 * step / steps) / max(np.sqrt(np.mean(way**2)), 1e-9)
        path.append(np.clip(path[-1] + length * way, 0, 1))
    best = low + np.mean(path[2 * steps // 3 + 1 :], axis=0) * (high - low)
    return {name: float(f"{value:.3g}") for name, value in zip(style.habits, best, strict=True)}


def fair_shares(game: Game, lone: Style, field: Style, deals: int, seed: int) -> str:
    """A lone player's wins over its fair share, across all tables, with a 95% interval."""
    rng, means, variances = np.random.default_rng(seed), [], []
    for options in every_table(game):
        n = options.num_players
        keys = np.repeat(rng.bit_generator.random_raw(deals), n)
        sides = (as_shipped(game, style, len(keys)) for style in (lone, field))
        shares = lone_shares(game, options, keys, np.tile(np.arange(n), deals), *sides)
        by_deal = shares.reshape(deals, n).sum(axis=1)
        means.append(by_deal.mean())
        variances.append(by_deal.var(ddof=1) / deals)
    return f"{np.mean(means):.2f} ± {1.96 * np.sqrt(np.sum(variances)) / len(means):.2f}"


def print_table(game: Game, deals: int, seed: int) -> None:
    best, *others = game.styles
    print(f"\n| {game.title} | `{best.name}` among them | One among `{best.name}` |\n|---|---|---|")
    for other in (RANDOM, *others):
        among = fair_shares(game, best, other, deals, seed)
        print(f"| `{other.name}` | {among} | {fair_shares(game, other, best, deals, seed)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=bidzoo.list_games(), help="default: every game")
    parser.add_argument("--tune", metavar="STYLE", help="tune this style instead of measuring")
    parser.add_argument("--steps", type=int, default=60, help="steps of tuning")
    parser.add_argument("--deals", type=int, default=1000, help="deals measured at each table")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.steps < 1 or args.deals < 2 or args.seed < 0:
        parser.error("give at least 1 step and 2 deals, and a seed of 0 or more")
    for game in map(bidzoo.get_game, [args.game] if args.game else bidzoo.list_games()):
        styles = {style.name: style for style in game.styles}
        if args.tune is None:
            print_table(game, args.deals, args.seed)
        elif args.tune in styles:
            print(game.name, args.tune, tune(game, styles[args.tune], args.steps, args.seed))
        else:
            parser.error(f"{game.title} has the styles {', '.join(styles)}")


if __name__ == "__main__":
    main()
