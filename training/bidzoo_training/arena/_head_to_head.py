"""Two policies, each alone among the other."""

from typing import Any

from bidzoo.kit import Game
from bidzoo.policies import PolicySource
from bidzoo_training.arena._meeting import Meeting
from bidzoo_training.arena._play.blocks import Block
from bidzoo_training.arena._play.contest import DEFAULT_GAMES, Contest, one_among
from bidzoo_training.arena._play.entrants import enter
from bidzoo_training.arena._results.kinds import HeadToHead
from bidzoo_training.arena._results.report import Background
from bidzoo_training.arena._statistics.samples import ERROR_RATE
from bidzoo_training.arena._statistics.verdict import UNDECIDED, Duel, judge, outcome_of

MOST_GAMES_UNTIL_DECIDED = 1_000_000


def head_to_head(
    game: str | Game,
    first: PolicySource,
    second: PolicySource,
    *,
    num_players: int | str | None = None,
    games: int | None = None,
    seed: int = 0,
    until_decided: bool = False,
    **options: Any,
) -> HeadToHead:
    """Seats each of two policies alone among copies of the other, and gives a verdict.

    Args:
        game: A game, or its name.
        first: A policy, or anything that `load_policy` takes. The verdict is on this one.
        second: The other.
        num_players: A player count or `"all"`. By default the game's usual count.
        games: For each direction and count, by default 10,000. With `until_decided` it is the most
            to play, by default 1,000,000.
        seed: Picks the deals and the policies' own luck.
        until_decided: Whether to stop as soon as there is a verdict.
        **options: The game's own options, and these. `luck_adjusted` takes the luck out of the
            figures, which narrows their intervals. `records` is a folder for the first
            `max_records` games of each matchup. `progress` is called with the games finished and
            the most that will be played. `threads` play at the same time, which changes no number.
            `batch_size` has no effect.

    Returns:
        The report. After Ctrl-C or SIGTERM it holds the games that had finished.

    Raises:
        BidzooError: If an argument is wrong, or a policy cannot be loaded or breaks a rule. A
            policy's error has the game at fault as its `record`, and any finished games as its
            `report`.
    """
    if games is None:
        games = MOST_GAMES_UNTIL_DECIDED if until_decided else DEFAULT_GAMES
    meeting = Meeting(game, num_players, games, seed, **options)
    one, other = enter(meeting.game, [first, second])
    pairs = {
        rules.num_players: (one_among(one, other, rules, 0), one_among(other, one, rules, 1))
        for rules in meeting.all_options
    }

    def duel(contest: Contest, count: int) -> Duel:
        return Duel(count, *map(contest.wins, pairs[count]))

    def stop_if_decided(contest: Contest, block: Block) -> None:
        count = len(block.lineup.seats)
        if block.lineup is pairs[count][1]:  # Both directions have now played the same deals.
            leans = duel(contest, count).leans(ERROR_RATE / len(pairs), sequential=True)
            if outcome_of(leans) != UNDECIDED:
                contest.retired.update(pairs[count])

    lineups = [lineup for pair in pairs.values() for lineup in pair]

    def conclude(contest: Contest, background: Background) -> HeadToHead:
        played = [lineup for lineup in lineups if lineup in contest.tallies]
        duels = [duel(contest, count) for count in pairs]
        return HeadToHead(
            background,
            policies=(one.name, other.name),
            matchups=[contest.matchup(lineup, sequential=until_decided) for lineup in played],
            verdict=judge(one.name, other.name, duels, sequential=until_decided),
            sequential=until_decided,
        )

    command = meeting.command("arena", [one.source, other.source], until_decided=until_decided)
    return meeting.hold(lineups, command, conclude, stop_if_decided if until_decided else None)
