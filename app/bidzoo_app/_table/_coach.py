"""The coach: advice on a move, and a review of a finished game, from one seat's knowledge only."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import Match
from bidzoo_app._table._frames import Viewer, rewound
from bidzoo_app._table._roster import Roster, rules_warning
from bidzoo_app._table._sitting import NotNowError, Sitting

ROLLOUTS = 16
"""The imagined games in one sample. The spread between samples gives an estimate its margin."""
HINT_SAMPLES, SKIM_SAMPLES, CLOSE_SAMPLES = 16, 4, 64
HINT_GAMES = 4096
"""The most imagined games in a hint. With many legal moves, each gets fewer samples."""
SUSPECTS, COSTLIEST = 6, 3
LEAST_COST = 0.0005
"""A smaller cost would be shown as 0.0 points."""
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
        self._search = roster.search(options, ROLLOUTS)

    def hint(self, match: Match, viewer: Viewer) -> Hint:
        """Advice for the viewer, who is to move."""
        observation, mask = match.observe(match.mover, self._champion.observation)
        likes = self._champion.probabilities(observation[None], mask[None])[0]
        labels = viewer.labels(match)
        count = min(HINT_SAMPLES, HINT_GAMES // (ROLLOUTS * len(labels)))
        samples = self._sample(match, list(labels), count)
        moves = [
            Advice(action, label, float(likes[action]), float(chance))
            for (action, label), chance in zip(labels.items(), samples.mean(axis=0), strict=True)
        ]
        margin = max(map(_margin, samples.T))
        return Hint(moves, margin, rules_warning(self._champion, match.options))

    def review(self, sitting: Sitting, seat: int) -> Iterator[Review]:
        """Yields the review after each step of the work, so that a caller can show progress.

        The largest of many noisy gaps is mostly noise. So a first look only picks suspects, and
        their costs are measured afresh, on samples that had no part in picking them.
        """
        viewer, actions = sitting.viewer(seat), sitting.match.actions
        turns = [len(match.actions) for match in _decisions(sitting.match, seat)][-MAX_DECISIONS:]
        result = float(sitting.match.results().win_shares[seat])
        review, suspects = Review(len(turns) + SUSPECTS + 1, result), []
        for match in _decisions(sitting.match, seat, min(turns, default=0)):
            turn, labels = len(match.actions), viewer.labels(match)
            means = self._sample(match, list(labels), SKIM_SAMPLES).mean(axis=0)
            chances = dict(zip(labels, means.tolist(), strict=True))
            had = chances.pop(actions[turn])
            review.points.append(Point(turn, viewer.moment(match), labels[actions[turn]], had))
            if chances:
                other = max(chances, key=chances.__getitem__)
                suspects.append((chances[other] - had, turn, other))
            review.done += 1
            yield review
        mistakes = []
        for _, turn, other in sorted(suspects, reverse=True)[:SUSPECTS]:
            mistakes.append(
                self._compare(rewound(sitting.match, turn), viewer, actions[turn], other)
            )
            review.done += 1
            yield review
        costly = sorted((m for m in mistakes if m.cost >= LEAST_COST), key=lambda m: -m.cost)
        review.mistakes, review.done = costly[:COSTLIEST], review.steps
        yield review

    def _compare(self, match: Match, viewer: Viewer, played: int, other: int) -> Mistake:
        had, could = self._sample(match, [played, other], CLOSE_SAMPLES).T
        turn, labels, gaps = len(match.actions), viewer.labels(match), could - had
        cost, moment = float(gaps.mean()), viewer.moment(match)
        return Mistake(turn, moment, labels[played], labels[other], cost, _margin(gaps))

    def _sample(self, match: Match, actions: list[int], count: int) -> NDArray[np.float64]:
        """The mover's chance of winning: a row for each sample, and a column for each action."""
        observation, mask = match.observe(match.mover, "recall")
        masks = np.zeros((count, len(mask)), np.int8)
        masks[:, actions] = 1
        # Not seeded from the deal, which is a secret. Asking twice gives the same answer, and
        # looks of different sizes are independent.
        rng = np.random.default_rng([len(match.actions), count])
        return self._search.win_chances(np.tile(observation, (count, 1)), masks, rng)[:, actions]


def _decisions(finished: Match, seat: int, first: int = 0) -> Iterator[Match]:
    """The game at each of the seat's turns. It is one object, which moves on between yields."""
    match = rewound(finished, first)
    for action in finished.actions[first:]:
        if match.mover == seat:
            yield match
        match.play(action)


def _margin(samples: NDArray[np.float64]) -> float:
    """Half the width of the 95% interval round the samples' mean."""
    from scipy.special import stdtrit  # It comes with the champion's extra, which a table can lack.

    return float(stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / len(samples) ** 0.5)
