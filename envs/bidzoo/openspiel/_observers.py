"""What a player sees now, and all that they have seen. Both skip over chance nodes."""

from typing import Any

import numpy as np

from bidzoo.kit import Fields
from bidzoo.openspiel._positions import Position
from bidzoo.openspiel._state import SpielState
from bidzoo.records import named_values


class Sight:
    """The observation of the other APIs, as a tensor and under its fields' names."""

    def __init__(self, fields: Fields, level: str) -> None:
        self._level = level
        self.tensor = np.zeros(fields.sizes[level], np.float32)
        self.dict = {name: self.tensor[at] for name, at in fields.slices(level).items()}

    def set_from(self, state: SpielState, player: int) -> None:
        seat, settled, level = state._seat(player), state._position.settled, self._level
        self.tensor[:] = 0 if settled is None else settled.table(level).observe(seat, level)[0]

    def string_from(self, state: SpielState, player: int) -> str:
        seat, settled = state._seat(player), state._position.settled
        view = {} if settled is None else vars(settled.table(self._level).view(seat, self._level))
        return f"player_{seat} {named_values(view)}".strip()


class Memory(Sight):
    """The information state: a line for each turn, with the move and what it changed in recall.

    The tensor is the recall observation, or the history in a game with that observation.
    """

    def string_from(self, state: SpielState, player: int) -> str:
        return information_state(state._position, state._seat(player))


def information_state(position: Position, seat: int) -> str:
    lines = [f"player_{seat}"]
    seen: dict[str, Any] = {}
    for step in position.steps():
        if step.chance is not None:
            lines.append(_move(step, seat))
            break
        if seat not in step.memories:
            view = vars(step.table().view(seat, "recall"))
            news = {name: now for name, now in view.items() if not seen or seen[name] != now}
            step.memories[seat] = view, f"{_move(step, seat)} {named_values(news)}".strip()
        seen, line = step.memories[seat]
        lines.append(line)
    return "\n".join(lines)


def _move(step: Position, seat: int) -> str:
    if (before := step.before) is None:
        return "deal:"
    unseen = before.secret and before.mover != seat
    move = "chooses" if unseen else step.settings.game.actions[step.action]
    return f"player_{before.mover} {move}:"
