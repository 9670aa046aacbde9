"""One policy alone among another."""

from typing import Any

from bidzoo import get_game
from bidzoo.kit import Game
from bidzoo.policies import PolicySource
from bidzoo_training.arena._meeting import Meeting
from bidzoo_training.arena._play.blocks import Witness
from bidzoo_training.arena._play.contest import DEFAULT_GAMES, Contest, GameCounter, Plan, one_among
from bidzoo_training.arena._play.entrants import Entrant, enter, warn_of_other_rules
from bidzoo_training.arena._results.kinds import OneWay
from bidzoo_training.arena._statistics.standings import Matchup


def one_way(
    game: str | Game,
    alone: PolicySource | Entrant,
    field: PolicySource | Entrant,
    *,
    num_players: int | None = None,
    games: int = DEFAULT_GAMES,
    seconds: float | None = None,
    seed: int = 0,
    witness: Witness | None = None,
    **options: Any,
) -> OneWay:
    """Seats the policy `alone` among copies of `field`, and gives a whole report.

    It stops after `games`, or after about `seconds` if that comes first. A timed contest plays on
    one thread, and finishes at least 16 deals. The other arguments, and what becomes of an
    interruption or an error, are as for `head_to_head`.

    `witness(tables, rows, actions, first)` sees every move just before it is played. Row `r` holds
    game `first + r`, in which `alone` has the seat of that number modulo the player count.
    """
    meeting = Meeting(game, num_players, games, seed, seconds, witness, **options)
    one, other = enter(meeting.game, [alone, field])
    lineup = one_among(one, other, meeting.options)
    return meeting.hold(
        [lineup], None, lambda contest, background: OneWay(background, contest.matchup(lineup))
    )


def play_matchup(
    game: str | Game,
    alone: PolicySource,
    field: PolicySource,
    *,
    num_players: int | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    batch_size: int = 1,
    threads: int = 1,
    progress: GameCounter | None = None,
    luck_adjusted: bool = False,
    **game_options: Any,
) -> Matchup:
    """The bare figures of the policy `alone` among copies of `field`, for a program's own use.

    It plays all its `games` or raises, and measures no style. The other arguments are as for
    `head_to_head`.
    """
    game = get_game(game)
    plan = Plan(games, seed, batch_size, threads, progress, luck_adjusted=luck_adjusted)
    count = game.options.num_players if num_players is None else num_players
    options = game.make_options(num_players=count, **game_options)
    entrants = enter(game, [alone, field])
    warn_of_other_rules(entrants, [options], stacklevel=2)
    lineup = one_among(entrants[0], entrants[1], options)
    contest = Contest(game, [lineup], plan)
    contest.play()
    return contest.matchup(lineup)
