"""A game as a run of frames, one for each turn, as one seat saw it.

All that a person is shown of a game is made here, and from three things only: their seat's view,
whose turn it is, and the actions that were not secret.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bidzoo.engine import Match
from bidzoo.kit import has, members_of
from bidzoo.kit.scene import Centre, Outlook, Place, Question, Story, Turn
from bidzoo_app._table._plain import scene_of


@dataclass(frozen=True)
class Line:
    """A line of the log, about a seat or about nobody."""

    text: str
    seat: int | None
    heading: bool


@dataclass(frozen=True)
class Frame:
    """The table after `turn` actions, and what the last of them brought."""

    turn: int
    mover: int | None
    centre: Centre
    seats: Sequence[Place]
    lines: Sequence[Line]
    recap: Centre | None
    secret: bool
    """Whether the mover's choice is a secret one, which shows too little to linger on."""


def rewound(match: Match, turn: int) -> Match:
    """The same game, after only its first `turn` actions."""
    earlier = Match(match.game, match.options, match.key, match.script)
    earlier.play_all(match.actions[:turn])
    return earlier


class Viewer:
    """Looks at a game from one seat, or with `reveal` over everybody's shoulder."""

    def __init__(self, names: Sequence[str], seat: int, *, reveal: bool = False) -> None:
        self._names, self._seat, self._reveal = names, seat, reveal

    def frames(self, match: Match, first: int, last: int) -> list[Frame]:
        """The frames of the turns from `first` to `last`, both included."""
        scene, now = scene_of(match.game), rewound(match, max(first - 1, 0))
        found = []
        if first == 0:
            story = scene.narrate(None, self._outlook(now, self._seat))
            found.append(self._frame(now, story, self._seat))
        for action in match.actions[len(now.actions) : last]:
            teller = now.mover if self._reveal else self._seat
            seen = action if now.mover == teller or not now.choosers else None
            turn = Turn(self._outlook(now, teller), self._place(now.mover, teller), seen)
            now.play(action)
            story = scene.narrate(turn, self._outlook(now, teller))
            found.append(self._frame(now, story, teller))
        return found

    def question(self, match: Match) -> Question | None:
        """What this seat is asked, if it is to move."""
        if match.over or match.mover != self._seat:
            return None
        return scene_of(match.game).ask(self._outlook(match, self._seat), members_of(match.legal))

    def labels(self, match: Match) -> dict[int, str]:
        """This seat's legal actions, in words."""
        question = self.question(match)
        return {move.action: move.label for move in question.moves} if question else {}

    def moment(self, match: Match) -> str:
        """A few words by which a person knows this point of the game again."""
        return scene_of(match.game).centre(self._outlook(match, self._seat)).heading

    def _frame(self, match: Match, story: Story, teller: int) -> Frame:
        scene, own, count = scene_of(match.game), self._outlook(match, self._seat), len(self._names)
        if self._reveal or match.over:
            seats = [scene.place(self._outlook(match, seat), 0) for seat in range(count)]
        else:
            seats = [scene.place(own, self._place(seat, self._seat)) for seat in range(count)]
        lines = [
            Line(e.text, None if e.place is None else (teller + e.place) % count, e.heading)
            for e in story.events
        ]
        mover = None if match.over else match.mover
        secret = bool(match.choosers)
        return Frame(
            len(match.actions), mover, scene.centre(own), seats, lines, story.recap, secret
        )

    def _outlook(self, match: Match, seat: int) -> Outlook:
        seats = [*range(seat, len(self._names)), *range(seat)]
        choosers = frozenset(at for at, other in enumerate(seats) if has(match.choosers, other))
        return Outlook(match.view(seat, "recall"), [self._names[s] for s in seats], choosers)

    def _place(self, seat: int, viewer: int) -> int:
        return (seat - viewer) % len(self._names)
