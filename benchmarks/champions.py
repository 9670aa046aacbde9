"""The shipped networks' strength: among styles, among each other, and with search.

Every figure is seeded, and is a win share in percent, with the larger half of its 95% interval.
"""

import harness  # isort: skip

import sys

import bidzoo
from bidzoo_training.arena import play_matchup

GAMES = {"for_sale": 6_000, "flea_market": 12_000}
SEARCH_GAMES = {"for_sale": 1_200, "flea_market": 1_200}
SEED = 2027
"""No choice between checkpoints or settings was made on this seed's deals."""


def share(game: str, alone: str, field: str, games: int | None = None, **options) -> str:
    matchup = play_matchup(game, alone, field, games=games or GAMES[game], seed=SEED, **options)
    return harness.percent(matchup.win_share, matchup.interval)


def styles(name: str) -> None:
    game = bidzoo.get_game(name)
    harness.heading(f"{game.title}: `champion` alone among a style")
    harness.row("Among", *(f"{count} players" for count in game.players))
    for style in game.styles:
        shares = (share(name, "champion", style.name, num_players=n) for n in game.players)
        harness.row(f"`{style.name}`" + " (held out)" * style.held_out, *shares)


def ladder(game: str) -> None:
    harness.heading(f"{bidzoo.get_game(game).title}: the networks")
    harness.row("Player", "Alone among `heuristic`", "Alone among `champion`")
    for player in ("novice", "club", "champion", "champion-recall", "champion-search"):
        games = SEARCH_GAMES[game] if player == "champion-search" else None
        fields = ("heuristic", "champion")
        harness.row(f"`{player}`", *(share(game, player, field, games) for field in fields))


if __name__ == "__main__":
    for name in sys.argv[1:] or GAMES:
        styles(name)
        ladder(name)
