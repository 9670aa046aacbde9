"""The coach: how good each move is, and which to make, from one seat's knowledge only."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidzoo import MissingExtraError
from bidzoo.engine import Match
from bidzoo.extras import needs_extra
from bidzoo.kit import listed
from bidzoo_app._table._frames import Viewer
from bidzoo_app._table._roster import CHAMPION, MASTER, Roster
from bidzoo_app._table._sitting import NotNowError
from bidzoo_app._table._wording import other_rules, points

ROLLOUTS = 16
"""The imagined games in one sample. The spread between samples gives an estimate its margin."""
HINT_SAMPLES = 16
HINT_GAMES = 4096
"""The most imagined games in a hint. With many legal moves, each gets fewer samples."""
NEGLIGIBLE = 0.005
"""Chances that are closer than this are about equal, however well they are known."""
DECIDED = 0.02
"""A game is all but decided if every move leaves the chance this near to nothing or certainty."""
LEAST_IN_A_MIX = 0.02
"""A solved round gives every move some probability. Those with less are no part of its mix."""
EVEN_MIX = 0.02
"""The moves of a mix are equal in theory. The solver can leave them further apart than this."""
NAMED_EQUALS = 3
POINTS = "A point is one more win in 100 games."

Samples = NDArray[np.float64]
Grade = Literal["advised", "equal", "worse"]


@dataclass(frozen=True)
class GradedMove:
    action: int
    label: str
    probability: float
    """How often the coach makes this move."""
    chance: float
    """The estimate of the share of the win that follows it."""
    grade: Grade


@dataclass(frozen=True)
class Hint:
    advice: str
    """What to do, and why."""
    comparison: str
    """How the other moves compare."""
    moves: list[GradedMove]
    """One of these is advised, or else each move of a mix."""
    margin: float
    """How far a chance may be off by the luck of the sample, 19 times in 20."""
    method: str
    warning: str | None


class Gap(NamedTuple):
    """How much better one move is than another."""

    size: float
    margin: float

    @property
    def clear(self) -> bool:
        return self.size > max(self.margin, NEGLIGIBLE)


def gap(better: Samples, worse: Samples, comparisons: int = 1) -> Gap:
    """From paired samples. The margin allows for picking the largest of several `comparisons`."""
    return Gap(float(np.mean(better - worse)), _margin(better - worse, comparisons))


def mix_of(likes: NDArray[np.float64]) -> list[int]:
    """The moves that an equilibrium with these probabilities plays, the likeliest first."""
    return [n for n in np.argsort(-likes, kind="stable").tolist() if likes[n] >= LEAST_IN_A_MIX]


def why_no_coach(roster: Roster) -> str | None:
    try:
        Coach(roster, roster.game.make_options())
    except NotNowError as reason:
        return str(reason)
    return None


class Coach:
    """A game's `master`, which solves rounds of secret choices, or else its champion's search."""

    def __init__(self, roster: Roster, options: Any) -> None:
        game, self._solves = roster.game, MASTER in roster.installed
        self.name = MASTER if self._solves else CHAMPION
        if self.name not in roster.installed:
            raise NotNowError(f"{game.title} has no champion, so there is no coach.")
        if game.rules.imagine is None:
            raise NotNowError(f"{game.title} cannot be searched, so there is no coach.")
        try:
            self._player: Any = roster.load(self.name)
            self._judge: Any = self._player if self._solves else roster.search(options, ROLLOUTS)
            with needs_extra("train", "The coach"):
                import scipy.special  # noqa: F401
        except MissingExtraError:
            raise NotNowError(
                'The coach needs PyTorch. In a clone of bidzoo, run: pip install ".[train]"'
            ) from None
        warning = other_rules(game, self._player, options)
        self.warning = warning and f"The coach may be wrong, as {warning}"

    def solves(self, match: Match) -> bool:
        """Whether it knows an equilibrium of this turn, and its chances without sampling."""
        return self._solves and bool(match.choosers)

    def probabilities(self, match: Match) -> NDArray[np.float64]:
        observation, mask = match.observe(match.mover, self._player.observation)
        return self._player.probabilities(observation[None], mask[None])[0]

    def sample(self, match: Match, actions: Sequence[int], count: int) -> dict[int, Samples]:
        """Estimates of the mover's chance of winning after each action, all with the same luck."""
        count = 1 if self.solves(match) else count
        observation, mask = match.observe(match.mover, "recall")
        masks = np.zeros((count, len(mask)), np.int8)
        masks[:, actions] = 1
        # Not seeded from the deal, which is a secret. Asking twice gives the same answer, and
        # looks of different sizes are independent.
        rng = np.random.default_rng([len(match.actions), count])
        chances = self._judge.win_chances(np.tile(observation, (count, 1)), masks, rng)
        return {action: chances[:, action] for action in actions}

    def hint(self, match: Match, viewer: Viewer) -> Hint:
        """Advice for the viewer, who is to move."""
        labels, likes = viewer.labels(match), self.probabilities(match)
        count = min(HINT_SAMPLES, HINT_GAMES // (ROLLOUTS * len(labels)))
        samples = self.sample(match, list(labels), count)
        advised = mix_of(likes) if self.solves(match) else [_soundest(samples, likes)]
        chances = {n: float(samples[n].mean()) for n in labels}
        if decided := max(chances.values()) < DECIDED or min(chances.values()) > 1 - DECIDED:
            del advised[1:]  # With nothing at stake, every move would be in the mix.
        leads = {n: gap(samples[advised[0]], samples[n]) for n in labels if n not in advised}
        grades: dict[int, Grade] = {n: "worse" if leads[n].clear else "equal" for n in leads}
        moves = [
            GradedMove(n, label, float(likes[n]), chances[n], grades.get(n, "advised"))
            for n, label in labels.items()
        ]
        if len(advised) > 1:
            advice, comparison = _tell_of_mix([move for move in moves if move.grade == "advised"])
        else:
            reason = viewer.reason(match, advised[0]) if leads else "you have no other move"
            advice = f"{labels[advised[0]]}{f', because {reason}' if reason else ''}."
            comparison = _tell_of_others({f'"{labels[n]}"': lead for n, lead in leads.items()})
        if decided and leads:
            comparison = "The game is all but decided, so this choice matters little."
        margin = max(map(_margin, samples.values()))
        noise = f", give or take {points(margin)} points" if margin else ""
        method = f"Chances are from what you know, if {self.name} plays on in every seat{noise}."
        return Hint(advice, comparison, moves, margin, f"{method} {POINTS}", self.warning)


def _soundest(samples: dict[int, Samples], likes: NDArray[np.float64]) -> int:
    """The coach's habit rests on far more games than the samples, so only a clear gap beats it."""
    habit = max(samples, key=likes.__getitem__)
    gains = {n: gap(samples[n], samples[habit], max(len(samples) - 1, 1)) for n in samples}
    return max((n for n in gains if gains[n].clear), key=gains.__getitem__, default=habit)


def _tell_of_mix(mix: Sequence[GradedMove]) -> tuple[str, str]:
    mix = sorted(mix, key=lambda move: -move.probability)
    shares = listed((f"{move.label} ({move.probability:.0%})" for move in mix), "or")
    advice = f"Mix your play, so that your rivals cannot count on one choice: {shares}."
    if np.ptp([move.chance for move in mix]) > EVEN_MIX:
        return advice, "None of these is a mistake, though the coach could not make them equal."
    return advice, "These are about equal, and none of them is a mistake."


def _tell_of_others(leads: dict[str, Gap]) -> str:
    equals = [label for label, lead in leads.items() if not lead.clear]
    if len(equals) > NAMED_EQUALS:
        which = "All" if len(equals) == len(leads) else len(equals)
        return f"{which} other moves are about equal to it."
    if equals:
        return f"{listed(equals, 'and')} {'are' if equals[1:] else 'is'} about equal to it."
    if not leads:
        return ""
    next_best = min(leads, key=leads.__getitem__)
    return f"That is {points(leads[next_best].size)} points better than {next_best}."


def _margin(samples: Samples, comparisons: int = 1) -> float:
    """Half the width of the 95% interval round the samples' mean. A lone sample is exact."""
    from scipy.special import stdtrit  # It comes with the coach's extra, which a table can lack.

    if len(samples) == 1:
        return 0.0
    spread = samples.std(ddof=1) / len(samples) ** 0.5
    return float(stdtrit(len(samples) - 1, 1 - 0.025 / comparisons) * spread)
