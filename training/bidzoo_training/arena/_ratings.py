"""Many policies, each alone among each other one: the cross-play matrix, and ratings from it."""

import os
from collections.abc import Mapping, Sequence
from itertools import combinations, permutations
from typing import Any

import numpy as np

from bidzoo.errors import BidzooError
from bidzoo.kit import Game, one_of, short_list, whole_number
from bidzoo.kit.arrays import Doubles
from bidzoo.policies import RANDOM, PolicySource, ScriptedPolicy
from bidzoo_training.arena._meeting import Meeting
from bidzoo_training.arena._play.blocks import Lineup
from bidzoo_training.arena._play.contest import Contest, one_among
from bidzoo_training.arena._play.entrants import Entrant, enter
from bidzoo_training.arena._play.folders import as_folder, checkpoints_in, distinct_labels
from bidzoo_training.arena._play.tally import GROUPS
from bidzoo_training.arena._results.kinds import Rating, Ratings
from bidzoo_training.arena._results.report import Background
from bidzoo_training.arena._statistics.cycles import find_cycles
from bidzoo_training.arena._statistics.plackett_luce import Orders, bootstrap_ratings
from bidzoo_training.arena._statistics.samples import ERROR_RATE, Estimate, Interval
from bidzoo_training.arena._statistics.verdict import DEPENDS, STRONGER, WEAKER, Duel, outcome_of

DEFAULT_RATING_GAMES = 2_000
DEFAULT_SNAPSHOTS = 8
MAX_POLICIES = 40
RATE_BY = ("wins", "places")

Pairs = Mapping[tuple[Entrant, Entrant], Lineup]


def rate(
    game: str | Game,
    policies: Sequence[PolicySource] | str | os.PathLike[str],
    *,
    num_players: int | None = None,
    games: int = DEFAULT_RATING_GAMES,
    seed: int = 0,
    rate_by: str = "wins",
    snapshots: int = DEFAULT_SNAPSHOTS,
    **options: Any,
) -> Ratings:
    """Rates policies on Elo's scale, from games of each alone among each other. `random` joins.

    Args:
        game: A game, or its name.
        policies: Each is anything that `load_policy` takes, or a run's folder.
        num_players: By default the game's usual count.
        games: For each cell of the cross-play matrix.
        seed: Picks the deals and the policies' own luck.
        rate_by: `"wins"` fits who won, and `"places"` the whole finishing order.
        snapshots: The most checkpoints to take from each folder.
        **options: As for `head_to_head`.

    Returns:
        The report, with the ratings, the cross-play matrix and any cycles.

    Raises:
        BidzooError: As for `head_to_head`, or if there are over 40 policies.
    """
    meeting = Meeting(game, num_players, games, seed, **options)
    given = [policies] if isinstance(policies, str | os.PathLike) else policies
    given = short_list("policies", given, MAX_POLICIES)
    snapshots = whole_number("snapshots", snapshots, 1, MAX_POLICIES)
    rate_by = one_of("rate_by", rate_by, RATE_BY)
    entrants, runs, notes = _field(meeting.game, given, snapshots)
    pairs = {
        pair: one_among(*pair, meeting.options, stream)
        for stream, pair in enumerate(permutations(entrants, 2))
    }

    def conclude(contest: Contest, background: Background) -> Ratings:
        beats, table_dependent = _duels(contest, entrants, pairs)
        return Ratings(
            background,
            ratings=_fit(contest, pairs, runs, rate_by),
            rate_by=rate_by,
            matchups=[contest.matchup(lineup) for lineup in contest.tallies],
            cycles=find_cycles(beats),
            table_dependent=table_dependent,
            _notes=notes,
        )

    arguments = [os.fspath(each) if isinstance(each, str | os.PathLike) else None for each in given]
    thinned = snapshots if any(runs.values()) else None
    command = meeting.command("arena", arguments, rate_by=rate_by, snapshots=thinned)
    return meeting.hold(list(pairs.values()), command, conclude)


def _field(
    game: Game, given: Sequence[PolicySource], snapshots: int
) -> tuple[list[Entrant], dict[Entrant, str | None], list[str]]:
    """Who takes part, the folder that each came from, and a note on any that were left out."""
    folders = [as_folder(game, source) for source in given]
    runs_given = list(filter(None, folders))
    labels = dict(zip(runs_given, distinct_labels(runs_given), strict=True))
    listed: list[tuple[PolicySource, str | None, str | None]] = []
    notes = []
    for source, folder in zip(given, folders, strict=True):
        if folder is None:
            listed.append((source, None, None))
            continue
        paths, found = checkpoints_in(folder, snapshots)
        prefix = f"{labels[folder]}/" if len(labels) > 1 else ""
        listed += [(path, prefix + path.stem, str(folder)) for path in paths]
        if found > len(paths):
            notes.append(
                f"{folder} has {found} checkpoints, of which {len(paths)} played. "
                "--snapshots sets how many."
            )
    if len(listed) > MAX_POLICIES:
        raise BidzooError(
            f"The arena rates at most {MAX_POLICIES} policies, not {len(listed)}. "
            "Name fewer, or lower --snapshots."
        )
    sources, names, runs = zip(*listed, (RANDOM.name, None, None), strict=True)
    entrants = enter(game, sources, names)
    if any(map(_is_random, entrants[:-1])):
        entrants.pop()
    if len(entrants) < 2:
        raise BidzooError("There is nothing to rate but random. Name some more policies.")
    return entrants, dict(zip(entrants, runs, strict=False)), notes


def _is_random(entrant: Entrant) -> bool:
    return isinstance(entrant.policy, ScriptedPolicy) and entrant.policy.name == RANDOM.name


def _fit(
    contest: Contest, pairs: Pairs, runs: Mapping[Entrant, str | None], rate_by: str
) -> list[Rating]:
    """With one policy among copies of another, the lone one's place is the whole order."""
    anchor = next(filter(_is_random, runs))
    entrants = sorted(runs, key=lambda entrant: entrant is not anchor)
    size = len(contest.lineups[0].seats)
    orders = np.concatenate([np.where(np.eye(size), *map(entrants.index, pair)) for pair in pairs])
    tallies = [contest.tallies.get(lineup) for lineup in pairs.values()]
    unplayed = np.zeros((GROUPS, size))
    counts = np.hstack([tally.grouped_places if tally else unplayed for tally in tallies])
    rng = np.random.default_rng(contest.plan.seed)
    model = Orders(orders, places=1 if rate_by == "wins" else size - 1)
    best, resampled = bootstrap_ratings(model, counts[counts.any(axis=1)], rng)

    def estimate(value: float, resamples: Doubles) -> Estimate:
        low, high = np.quantile(resamples, [ERROR_RATE / 2, 1 - ERROR_RATE / 2]).tolist()
        return Estimate(round(float(value), 3), Interval(round(low, 3), round(high, 3)))

    ranked = np.argsort(-best, kind="stable").tolist()
    ratings = []
    for index, below in zip(ranked, [*ranked[1:], None], strict=True):
        entrant, own = entrants[index], resampled[:, index]
        lead = None
        if below is not None:
            lead = estimate(best[index] - best[below], own - resampled[:, below])
        value, interval = estimate(best[index], own)
        ratings.append(Rating(entrant.name, value, interval, lead, runs[entrant], entrant.steps))
    return ratings


def _duels(
    contest: Contest, entrants: list[Entrant], pairs: Pairs
) -> tuple[dict[str, list[str]], list[tuple[str, str]]]:
    """Whom each policy is stronger than, and where it depends. All pairs share the error rate."""
    beats: dict[str, list[str]] = {entrant.name: [] for entrant in entrants}
    table_dependent = []
    for one, other in combinations(entrants, 2):
        there, back = pairs[one, other], pairs[other, one]
        duel = Duel(len(there.seats), contest.wins(there), contest.wins(back))
        outcome = outcome_of(duel.leans(ERROR_RATE / (len(pairs) // 2)))
        if outcome == STRONGER:
            beats[one.name].append(other.name)
        elif outcome == WEAKER:
            beats[other.name].append(one.name)
        elif outcome == DEPENDS:
            table_dependent.append((one.name, other.name))
    return beats, table_dependent
