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
    """Seats one policy alone among copies of another, and gives a whole report.

    Args:
        game: A game, or its name.
        alone: A policy, or anything that `load_policy` takes.
        field: The policy of all other seats.
        num_players: By default the game's usual count.
        games: The most to play.
        seconds: Stops it after about this long. A timed contest plays on one thread, and finishes
            at least 16 deals.
        seed: Picks the deals and the policies' own luck.
        witness: `witness(tables, rows, actions, first)` sees every move just before it is played.
            Row `r` holds game `first + r`, in which `alone` has the seat of that number modulo the
            player count.
        **options: As for `head_to_head`.

    Returns:
        The report. After Ctrl-C or SIGTERM it holds the games that had finished.

    Raises:
        BidzooError: As for `head_to_head`.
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
    """The bare figures of one policy alone among copies of another, for a program's own use.

    It plays all its games or raises, and measures no style.

    Args:
        game: A game, or its name.
        alone: A policy, or anything that `load_policy` takes.
        field: The policy of all other seats.
        num_players: By default the game's usual count.
        games: How many to play, rounded up to whole deals.
        seed: Picks the deals and the policies' own luck.
        batch_size: Has no effect.
        threads: How many blocks of deals are played at the same time.
        progress: Is told the games finished, and their total.
        luck_adjusted: Whether to take the luck out of the figures.
        **game_options: The game's own options.

    Returns:
        The lone policy's results.

    Raises:
        BidzooError: If an argument is wrong, or a policy cannot be loaded or breaks a rule.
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
