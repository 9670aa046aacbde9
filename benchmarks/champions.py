"""The shipped players' strength: among every style, among each other, and with search.

Usage: python benchmarks/champions.py [GAME [CHECKPOINT]]. Every figure is seeded, and is a win
share in percent, with the larger half of its 95% interval.
"""

import harness  # isort: skip

import sys

import bidzoo
from bidzoo_training.arena import play_matchup

GAMES = {"for_sale": 12_000, "flea_market": 24_000}
SEARCH_GAMES = {"for_sale": 3_000, "flea_market": 2_400}
SEED = 2027
"""No choice between checkpoints or settings was made on this seed's deals."""


def share(game: str, alone: str, field: str, games: int | None = None, **options) -> str:
    matchup = play_matchup(game, alone, field, games=games or GAMES[game], seed=SEED, **options)
    return harness.percent(matchup.win_share, matchup.interval)


def both_ways(game: str, first: str, second: str, **options) -> list[str]:
    """For each player count: the first alone among the second, and then the reverse."""
    return [
        " / ".join(
            share(game, *pair, num_players=count, **options)
            for pair in ((first, second), (second, first))
        )
        for count in bidzoo.get_game(game).players
    ]


def measure(name: str, champion: str) -> None:
    game = bidzoo.get_game(name)
    harness.heading(f"{game.title}: {champion} alone among an opponent / the reverse")
    harness.row("Opponent", *(f"{count} players" for count in game.players))
    for style in game.styles:
        label = f"`{style.name}`" + " (held out)" * style.held_out
        harness.row(label, *both_ways(name, champion, style.name))
    for rival in ("novice", "club"):
        harness.row(f"`{rival}`", *both_ways(name, champion, rival))
    for preset in game.presets[1:]:
        label = ", ".join(f"`{value}`" for value in preset.values())
        harness.row(f"`heuristic`, {label}", *both_ways(name, champion, "heuristic", **preset))


def ladder(game: str) -> None:
    harness.heading(f"{game}, four players: alone among heuristic, and alone among champions")
    harness.row("Player", "Alone among `heuristic`", "Alone among `champion`")
    for player in ("novice", "club", "champion", "champion-recall", "champion-search"):
        games = SEARCH_GAMES[game] if player == "champion-search" else None
        fields = ("heuristic", "champion")
        harness.row(f"`{player}`", *(share(game, player, field, games) for field in fields))


if __name__ == "__main__":
    for name in sys.argv[1:2] or GAMES:
        measure(name, *sys.argv[2:3] or ["champion"])
        if not sys.argv[2:]:
            ladder(name)
