"""The coach's review of one seat's play in a finished game."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from bidzoo import MissingExtraError
from bidzoo.engine import Match
from bidzoo_app._table._coach import Coach
from bidzoo_app._table._sitting import Sitting
from bidzoo_app._table._wording import because, points
from bidzoo_training.arena import luck_of

COSTLIEST = 3
MAX_DECISIONS = 300
"""A review of a longer game covers its last decisions."""


@dataclass(frozen=True)
class Decision:
    turn: int
    moment: str
    played: str
    chance: float
    """The chance of winning once it was made."""
    mixed: bool
    """Whether the move was one of several that an equilibrium plays there."""


@dataclass(frozen=True)
class Mistake:
    turn: int
    moment: str
    played: str
    better: str
    cost: float
    lesson: str


@dataclass
class Review:
    """A review, which is filled in step by step."""

    steps: int
    result: float
    """The seat's share of the win."""
    warning: str | None
    unit: str = "The coach counts in points: a point is one more win in 100 games."
    done: int = 0
    decisions: list[Decision] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    luck: str = ""
    """How much of the result was luck."""
    remarks: list[str] = field(default_factory=list)


def review_of(sitting: Sitting, seat: int, coach: Coach) -> Iterator[Review]:
    """Yields the review after each step of the work, so that a caller can show progress."""
    finished, viewer = sitting.match, sitting.viewer(seat)
    turns = [len(match.actions) for match in _turns_of(finished, seat)][-MAX_DECISIONS:]
    result = float(finished.results().win_shares[seat])
    review, mistakes = Review(len(turns) + 1, result, coach.warning), []
    for match in _turns_of(finished, seat, min(turns, default=0)):
        turn, labels, grades = len(match.actions), viewer.labels(match), coach.grades(match)
        played, better, moment = (
            finished.actions[turn],
            int(grades.advised[0]),
            viewer.moment(match),
        )
        chance, cost = float(grades.chances[0, played]), float(grades.costs[0, played])
        mixed = bool(match.choosers and grades.in_mix[0, played] and grades.in_mix.sum() > 1)
        review.decisions.append(Decision(turn, moment, labels[played], chance, mixed))
        if cost > coach.negligible:
            lesson = f"by {points(cost)} points{because(viewer.reason(match, better, played))}."
            mistakes.append(Mistake(turn, moment, labels[played], labels[better], cost, lesson))
        review.done += 1
        yield review
    review.mistakes = sorted(mistakes, key=lambda mistake: -mistake.cost)[:COSTLIEST]
    with contextlib.suppress(MissingExtraError):  # A game's first appraiser is fitted in PyTorch.
        review.luck = _tell_of_luck(luck_of(finished)[seat], 1 / len(sitting.players), result)
    review.remarks, review.done = list(_remarks(review)), review.steps
    yield review


def _tell_of_luck(luck: float, fair: float, result: float) -> str:
    def did(change: int) -> str:
        return f"{'took away' if change < 0 else 'added'} about {abs(change)}"

    start, end, by_luck = (round(100 * share) for share in (fair, result, luck))
    return (
        f"On the way from a fair chance of {start}% to {end}%, luck {did(by_luck)} "
        f"point{'s' * (abs(by_luck) != 1)}, and everybody's play {did(end - start - by_luck)}."
    )


def _remarks(review: Review) -> Iterator[str]:
    if not review.mistakes:
        yield "The coach found no clear mistake."
    if mixed := sum(decision.mixed for decision in review.decisions):
        were = "choice was" if mixed == 1 else "choices were"
        yield f"{mixed} secret {were} within the right mix, so no mistake, whatever came of it."


def _turns_of(finished: Match, seat: int, first: int = 0) -> Iterator[Match]:
    """The game at each of the seat's turns. It is one object, which moves on between yields."""
    match = finished.rewound(first)
    for action in finished.actions[first:]:
        if match.mover == seat:
            yield match
        match.play(action)
