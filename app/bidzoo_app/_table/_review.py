"""The coach's review of one seat's play in a finished game."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from bidzoo.engine import Match
from bidzoo_app._table._coach import POINTS, Coach, gap, mix_of
from bidzoo_app._table._frames import Viewer
from bidzoo_app._table._sitting import Sitting
from bidzoo_app._table._wording import points
from bidzoo_training.arena import luck_of

SKIM_SAMPLES, CLOSE_SAMPLES = 4, 64
SUSPECTS, COSTLIEST = 6, 3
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
    margin: float
    lesson: str


@dataclass
class Review:
    """A review, which is filled in step by step."""

    steps: int
    result: float
    """The seat's share of the win."""
    warning: str | None
    done: int = 0
    decisions: list[Decision] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    luck: str = ""
    """How much of the result was luck."""
    remarks: list[str] = field(default_factory=list)


def review_of(sitting: Sitting, seat: int, coach: Coach) -> Iterator[Review]:
    """Yields the review after each step of the work, so that a caller can show progress.

    The largest of many noisy gaps is mostly noise. So a first look only picks suspects, and
    their costs are measured afresh, on samples that had no part in picking them.
    """
    finished, viewer = sitting.match, sitting.viewer(seat)
    turns = [len(match.actions) for match in _turns_of(finished, seat)][-MAX_DECISIONS:]
    result = float(finished.results().win_shares[seat])
    review, suspects = Review(len(turns) + SUSPECTS + 1, result, coach.warning), []
    for match in _turns_of(finished, seat, min(turns, default=0)):
        turn, labels = len(match.actions), viewer.labels(match)
        mix = mix_of(coach.probabilities(match)) if coach.solves(match) else []
        samples, played = coach.sample(match, list(labels), SKIM_SAMPLES), finished.actions[turn]
        chances = {action: float(estimates.mean()) for action, estimates in samples.items()}
        had, mixed = chances.pop(played), played in mix and len(mix) > 1
        review.decisions.append(Decision(turn, viewer.moment(match), labels[played], had, mixed))
        if chances and played not in mix:
            other = max(mix or chances, key=chances.__getitem__)
            suspects.append((chances[other] - had, turn, other))
        review.done += 1
        yield review
    mistakes: list[Mistake] = []
    for _, turn, other in sorted(suspects, reverse=True)[:SUSPECTS]:
        mistakes += _proven(coach, viewer, finished.rewound(turn), finished.actions[turn], other)
        review.done += 1
        yield review
    review.mistakes = sorted(mistakes, key=lambda mistake: -mistake.cost)[:COSTLIEST]
    review.luck = _tell_of_luck(luck_of(finished)[seat], 1 / len(sitting.players), result)
    review.remarks, review.done = list(_remarks(review)), review.steps
    yield review


def _proven(coach: Coach, viewer: Viewer, match: Match, played: int, other: int) -> list[Mistake]:
    """The mistake, if a close look finds that the other move was clearly better."""
    samples = coach.sample(match, [played, other], CLOSE_SAMPLES)
    cost = gap(samples[other], samples[played])
    if not cost.clear:
        return []
    labels, reason = viewer.labels(match), viewer.reason(match, other)
    noise = f" ± {points(cost.margin)}" if cost.margin else ""
    lesson = f"by {points(cost.size)}{noise} points{f', because {reason}' if reason else ''}."
    turn, moment = len(match.actions), viewer.moment(match)
    return [Mistake(turn, moment, labels[played], labels[other], *cost, lesson)]


def _tell_of_luck(luck: float, fair: float, result: float) -> str:
    def did(change: int) -> str:
        return f"{'took away' if change < 0 else 'added'} about {abs(change)}"

    start, end, by_luck = (round(100 * share) for share in (fair, result, luck))
    return (
        f"On the way from a fair chance of {start}% to {end}%, luck {did(by_luck)} points, "
        f"and everybody's play {did(end - start - by_luck)}."
    )


def _remarks(review: Review) -> Iterator[str]:
    if not review.mistakes:
        yield "The coach found no clear mistake."
    if mixed := sum(decision.mixed for decision in review.decisions):
        were = "choice was" if mixed == 1 else "choices were"
        yield f"{mixed} secret {were} within the right mix, so no mistake, whatever came of it."
    yield POINTS


def _turns_of(finished: Match, seat: int, first: int = 0) -> Iterator[Match]:
    """The game at each of the seat's turns. It is one object, which moves on between yields."""
    match = finished.rewound(first)
    for action in finished.actions[first:]:
        if match.mover == seat:
            yield match
        match.play(action)
