"""The page on which a person types in a position from a real game, and the coach answers it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from bidzoo import BidzooError
from bidzoo.kit import Game, one_of
from bidzoo.kit.arrays import Options
from bidzoo.kit.coaching import Entry
from bidzoo_app._table._coach import Coach, GradedMove
from bidzoo_app._table._roster import Roster
from bidzoo_app._table._wording import in_words
from bidzoo_training.grading import advise

Typed = str | Sequence[str]
"""A field's text, or that of each seat's."""


@dataclass(frozen=True)
class Answer:
    conclusion: list[str]
    moves: list[GradedMove]
    warning: str | None


def position_form(game: Game) -> dict[str, list[dict[str, object]]]:
    """The fields of each phase. A game that has no words for its positions has no form."""
    phases = game.coaching.phases if game.coaching else {}
    return {phase: [*map(_field, entries)] for phase, entries in phases.items()}


def _field(entry: Entry) -> dict[str, object]:
    def text(value: object) -> str:
        return " ".join(map(str, value)) if isinstance(value, list) else str(value)

    example = entry.example
    each_seat = entry.by_seat and isinstance(example, list) and [*map(text, example)]
    shown = {
        key: vars(entry)[key] for key in ("name", "label", "meaning", "many", "by_seat", "needed")
    }
    return shown | {
        "digits": not (entry.many or entry.words),
        "example": each_seat or text(example),
    }


def answer(roster: Roster, options: Options, phase: str, typed: Mapping[str, Typed]) -> Answer:
    """The coach's answer to the form. A refusal names a field as the form does."""
    game, coach = roster.game, Coach(roster, options)
    if game.coaching is None:
        raise BidzooError(f"{game.title} has no form for positions. Use bidzoo advise.")
    phase = one_of("phase", phase, game.coaching.phases)
    try:
        advice = advise(game, {**typed, **asdict(options), "phase": phase}, master=coach.judge)
    except BidzooError as error:
        message = str(error)
        for entry in game.coaching.phases[phase]:
            if message.startswith((f"{entry.name} ", f"{entry.name}:")):
                message = entry.label + message.removeprefix(entry.name)
        raise BidzooError(in_words(game, message)) from None
    likeliest = max(advice.moves, key=lambda move: move.probability)
    moves = [
        GradedMove(
            move.action,
            move.name.capitalize(),
            move.probability,
            move.chance,
            "advised" if move is likeliest else "equal" if move.in_mix else "worse",
        )
        for move in advice.moves
    ]
    return Answer(advice.conclusion, moves, coach.warning)
