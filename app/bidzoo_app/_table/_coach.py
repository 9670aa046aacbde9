"""The coach: advice on a move, and a review of a finished game, from one seat's knowledge only."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bidzoo._match import Match
from bidzoo.kit import size
from bidzoo_app._table._frames import Viewer, rewound
from bidzoo_app._table._roster import Roster, rules_warning
from bidzoo_app._table._sitting import NotNowError, Sitting

HINT_ROLLOUTS = 256
SKIM_ROLLOUTS = 96
"""The budget of a review's first look at each decision."""
SUSPECTS, SECOND_LOOKS, COSTLIEST = 6, 4, 3
MAX_DECISIONS = 300
"""A review of a longer game covers its last decisions."""


@dataclass(frozen=True)
class Advice:
    action: int
    label: str
    probability: float
    """How often the champion makes this move."""
    chance: float
    """The search's estimate of the share of the win that follows it."""


@dataclass(frozen=True)
class Hint:
    moves: list[Advice]
    margin: float
    """How far a chance may be off by the luck of the sample, 19 times in 20."""
    warning: str | None


@dataclass(frozen=True)
class Point:
    """A decision, and the chance of winning once it was made."""

    turn: int
    moment: str
    played: str
    chance: float


@dataclass(frozen=True)
class Mistake:
    turn: int
    moment: str
    played: str
    better: str
    cost: float
    margin: float


@dataclass
class Review:
    """A review, which is filled in step by step."""

    steps: int
    result: float
    """The seat's share of the win."""
    done: int = 0
    points: list[Point] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)


def why_no_coach(roster: Roster) -> str | None:
    title = roster.game.title
    if "champion" not in roster.installed:
        return f"{title} has no champion, so there is no coach."
    if roster.game.rules.imagine is None:
        return f"{title} cannot be searched, so there is no coach."
    if not roster.can_load("champion"):
        return 'The coach needs PyTorch. In a clone of bidzoo, run: pip install ".[train]"'
    return None


class Coach:
    def __init__(self, roster: Roster, options: Any) -> None:
        if reason := why_no_coach(roster):
            raise NotNowError(reason)
        self._champion: Any = roster.load("champion")
        self._roster, self._options = roster, options

    def hint(self, match: Match, viewer: Viewer) -> Hint:
        """Advice for the viewer, who is to move."""
        observation, mask = match.observe(match.mover, self._champion.observation)
        likes = self._champion.probabilities(observation[None], mask[None])[0]
        chances = self._chances(match, HINT_ROLLOUTS)
        moves = [
            Advice(action, label, float(likes[action]), float(chances[action]))
            for action, label in viewer.labels(match).items()
        ]
        margin = _margin([max(move.chance for move in moves)], HINT_ROLLOUTS)
        return Hint(moves, margin, rules_warning(self._champion, self._options))

    def review(self, sitting: Sitting, seat: int) -> Iterator[Review]:
        """Yields the review after each step of the work, so that a caller can show progress.

        The largest of many noisy gaps is mostly noise. So the first look only picks suspects,
        and their costs are measured afresh, on samples that had no part in picking them.
        """
        viewer, actions = sitting.viewer(seat), sitting.match.actions
        moments = _decisions(sitting.match, seat)
        result = float(sitting.match.results().win_shares[seat])
        review = Review(len(moments) + SUSPECTS * SECOND_LOOKS + 1, result)
        suspects = []
        for match in moments:
            turn, chances = len(match.actions), self._chances(match, SKIM_ROLLOUTS)
            played = actions[turn]
            label = viewer.labels(match)[played]
            review.points.append(Point(turn, viewer.moment(match), label, float(chances[played])))
            if size(match.legal) > 1:
                others = np.where(np.arange(len(chances)) == played, np.nan, chances)
                rival = int(np.nanargmax(others))
                suspects.append((chances[rival] - chances[played], match, review.points[-1], rival))
            review.done += 1
            yield review
        mistakes = []
        for _, match, point, better in sorted(suspects, key=lambda row: -row[0])[:SUSPECTS]:
            looks = []
            for look in range(1, SECOND_LOOKS + 1):
                looks.append(self._chances(match, HINT_ROLLOUTS, look))
                review.done += 1
                yield review
            had, could = np.mean(looks, axis=0)[[actions[point.turn], better]].tolist()
            margin = _margin([had, could], SECOND_LOOKS * HINT_ROLLOUTS)
            instead = viewer.labels(match)[better]
            mistakes.append(
                Mistake(point.turn, point.moment, point.played, instead, could - had, margin)
            )
        costly = sorted((m for m in mistakes if m.cost > 0), key=lambda m: -m.cost)
        review.mistakes, review.done = costly[:COSTLIEST], review.steps
        yield review

    def _chances(self, match: Match, rollouts: int, look: int = 0) -> Any:
        observation, mask = match.observe(match.mover, "recall")
        # Not seeded from the deal, which is a secret. Asking twice gives the same answer.
        rng = np.random.default_rng([len(match.actions), look])
        search = self._roster.search(self._options, rollouts)
        return search.win_chances(observation[None], mask[None], rng)[0]


def _decisions(finished: Match, seat: int) -> list[Match]:
    """The game as it stood at each of the seat's turns."""
    match = rewound(finished, 0)
    turns = []
    for turn, action in enumerate(finished.actions):
        if match.mover == seat:
            turns.append(turn)
        match.play(action)
    return [rewound(finished, turn) for turn in turns[-MAX_DECISIONS:]]


def _margin(chances: list[float], rollouts: int) -> float:
    """The 95% margin of one chance, or of the gap between two, were the rollouts independent."""
    shrunk = [(chance * rollouts + 2) / (rollouts + 4) for chance in chances]  # Never 0 or 1.
    return 1.96 * math.sqrt(sum(p * (1 - p) for p in shrunk) / rollouts)
