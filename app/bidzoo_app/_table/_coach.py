"""The coach: a master's grades, put in a game's words, from one seat's knowledge only."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from bidzoo.engine import Match
from bidzoo.kit.arrays import Options
from bidzoo_app._table._frames import Viewer
from bidzoo_app._table._roster import Roster
from bidzoo_training.grading import Grades, Hint, Judge, advise, grade, hint_from


def grades_at(judge: Judge, match: Match) -> Grades:
    """The mover's position, as the only row."""
    observation, mask = match.observe(match.mover, "recall")
    return grade(judge.under(match.options_left()), observation[None], mask[None])


def hint(judge: Judge, match: Match, viewer: Viewer) -> Hint:
    """Advice for the viewer, who is to move."""
    outlook = viewer.outlook(match, viewer.seat)
    return hint_from(match.game, match.options_left(), grades_at(judge, match), [outlook])


def answer(
    roster: Roster, options: Options, phase: str, typed: Mapping[str, str | Sequence[str]]
) -> dict[str, object]:
    """Advice for a position that was typed in, with a text for each field or for each seat's."""
    position = {**typed, **asdict(options), "phase": phase}
    advice = advise(roster.game, position, master=roster.judge(options))
    return {"hint": advice.hint, "guesses": advice.guesses}
