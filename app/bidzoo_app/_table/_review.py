"""The coach's review of one seat's play in a finished game."""

import time
from dataclasses import dataclass

from bidzoo.engine import Match
from bidzoo_app._table._coach import grades_at
from bidzoo_app._table._frames import Viewer
from bidzoo_training.grading import Judge, loss_of

COSTLIEST = 3
LEAST_MISTAKE = 0.001
"""A seat that is far behind can lose less than this, which is not worth a lesson."""
MAX_DECISIONS = 300
"""A review of a longer game covers its last decisions."""


@dataclass(frozen=True)
class Decision:
    turn: int
    moment: str
    played: str
    chance: float
    """The chance of winning once it was made."""
    better: str
    cost: float
    lesson: str
    """For a mistake, the end of a sentence that says that `better` was better."""


@dataclass(frozen=True)
class Review:
    """A review, which is finished when it has a decision for each of its `steps`."""

    steps: int
    decisions: list[Decision]
    mistakes: list[Decision]
    """The costliest, in order."""
    result: float
    """The seat's share of the win."""
    summary: str
    unit: str = "The coach counts in points: a point is one more win in 100 games."


def review(
    judge: Judge, finished: Match, viewer: Viewer, decisions: list[Decision], seconds: float
) -> Review:
    """Adds to the viewer's `decisions` for about this long, so that a caller can show progress."""
    own = [len(match.actions) for match in finished.replayed() if match.mover == viewer.seat]
    turns = own[-MAX_DECISIONS:]
    deadline = time.monotonic() + seconds
    for turn in turns[len(decisions) :]:
        decisions.append(_decision(judge, finished.rewound(turn), viewer, finished.actions[turn]))
        if time.monotonic() > deadline:
            break
    mistakes = sorted((each for each in decisions if each.lesson), key=lambda each: -each.cost)
    result = float(finished.results().win_shares[viewer.seat])
    summary = _summary(1 / finished.options.num_players, result, mistakes)
    return Review(len(turns), decisions, mistakes[:COSTLIEST], result, summary)


def _decision(judge: Judge, match: Match, viewer: Viewer, played: int) -> Decision:
    labels = viewer.labels(match)
    grades = grades_at(judge, match)
    better = int(grades.advised[0])
    cost = 0.0 if labels[played] == labels[better] else loss_of(grades, played)
    lesson = ""
    if cost >= LEAST_MISTAKE:
        reason = viewer.reason(match, better, played)
        lesson = f"by {100 * cost:.1f} points" + (f", because {reason}." if reason else ".")
    return Decision(
        turn=len(match.actions),
        moment=viewer.moment(match),
        played=labels[played],
        chance=float(grades.chances[0, played]),
        better=labels[better],
        cost=cost,
        lesson=lesson,
    )


def _summary(fair: float, result: float, mistakes: list[Decision]) -> str:
    """A seat's play is what the grades charge it. The rest of its result was out of its hands."""
    lost = sum(mistake.cost for mistake in mistakes)
    rest = result - fair + lost
    play = f"mistakes cost {100 * lost:.1f} points" if mistakes else "no move was a clear mistake"
    return (
        f"On the way from a fair chance of {fair:.0%} to {result:.0%}, {play}. The deal and the "
        f"opponents {'took away' if rest < 0 else 'added'} {100 * abs(rest):.1f} points."
    )
