"""A game as a run of frames, one for each turn, as one seat saw it.

All that a person is shown of a game is made here, and from three things only: their seat's view,
whose turn it is, and the actions that were not secret.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bidzoo.engine import Match
from bidzoo.kit import has, members_of
from bidzoo.kit.scene import Centre, Event, Outlook, Place, Question, Story, Turn
from bidzoo_app._table._plain import scene_of


@dataclass(frozen=True)
class Recap:
    """The table between the end of one round and the start of the next."""

    centre: Centre
    seats: Sequence[Place]
    told: int
    """How many of its frame's lines have happened by then."""


@dataclass(frozen=True)
class Frame:
    """The table after `turn` actions, and what the last of them brought."""

    turn: int
    mover: int | None
    centre: Centre
    seats: Sequence[Place]
    lines: Sequence[Event]
    """For the log. Their places count from seat 0, so they are seats."""
    recap: Recap | None
    secret: bool
    """Whether the mover's choice is a secret one, which shows too little to linger on."""


class Viewer:
    """Looks at a game from one seat, or with `reveal` over everybody's shoulder."""

    def __init__(self, names: Sequence[str], seat: int, *, reveal: bool = False) -> None:
        self._names = names
        self.seat = seat
        self._reveal = reveal
        self._everyone = range(len(names))

    def frames(self, match: Match, first: int, last: int) -> list[Frame]:
        """The frames of the turns from `first` to `last`, both included."""
        start = max(first - 1, 0)
        before, now = match.rewound(start), match.rewound(start)
        rounds = _secret_rounds_over(now)
        found = []
        if first == 0:
            story = scene_of(match.game).narrate(None, self.outlook(now, self.seat))
            found.append(self._frame(now, self._lines(now, story, self.seat, rounds), None))
        for action in match.actions[start:last]:
            now.play(action)
            if _ends_secret_round(before):
                rounds += 1
            teller = before.mover if self._reveal else self.seat
            story = self._story(before, now, teller)
            lines = self._lines(now, story, teller, rounds)
            found.append(self._frame(now, lines, self._recap(before, now, story)))
            before.play(action)
        return found

    def question(self, match: Match) -> Question | None:
        """What this seat is asked, if it is to move."""
        if match.over or match.mover != self.seat:
            return None
        return scene_of(match.game).ask(self.outlook(match, self.seat), members_of(match.legal))

    def labels(self, match: Match) -> dict[int, str]:
        """This seat's legal actions, in words."""
        question = self.question(match)
        return {move.action: move.label for move in question.moves} if question else {}

    def reason(self, match: Match, better: int, worse: int) -> str:
        """What speaks for one of this seat's legal actions and not for another, if anything."""
        outlook = self.outlook(match, self.seat)
        return scene_of(match.game).contrast(outlook, match.options_left(), better, worse)

    def moment(self, match: Match) -> str:
        """A few words by which a person knows this point of the game again."""
        scene = scene_of(match.game)
        outlook = self.outlook(match, self.seat)
        words = scene.moment(outlook) if scene.moment else scene.centre(outlook).heading
        rounds = _secret_rounds_over(match)
        return _numbered(match, rounds + 1 if match.choosers else rounds, words)

    def _story(self, before: Match, now: Match, teller: int) -> Story:
        seen = now.actions[-1] if before.mover == teller or not before.choosers else None
        turn = Turn(self.outlook(before, teller), self._place(before.mover, teller), seen)
        return scene_of(now.game).narrate(turn, self.outlook(now, teller))

    def _lines(self, match: Match, story: Story, teller: int, rounds_over: int) -> list[Event]:
        return [
            Event(
                _numbered(match, rounds_over + 1, event.text) if event.heading else event.text,
                None if event.place is None else (teller + event.place) % len(self._names),
                event.heading,
            )
            for event in story.events
        ]

    def _recap(self, before: Match, now: Match, story: Story) -> Recap | None:
        if story.recap is None:
            return None
        if not story.recap_places:
            seats = self._seats(now)
        elif self._reveal:
            seats = [self._story(before, now, seat).recap_places[0] for seat in self._everyone]
        else:
            seats = [story.recap_places[self._place(seat, self.seat)] for seat in self._everyone]
        headings = (index for index, event in enumerate(story.events) if event.heading)
        return Recap(story.recap, seats, next(headings, len(story.events)))

    def _frame(self, match: Match, lines: Sequence[Event], recap: Recap | None) -> Frame:
        scene = scene_of(match.game)
        centre = scene.centre(self.outlook(match, self.seat))
        if not match.over and (countdown := scene.countdown(match.options_left())):
            centre = replace(centre, detail=f"{centre.detail} {countdown}".strip())
        mover = None if match.over else match.mover
        secret = bool(match.choosers)
        return Frame(len(match.actions), mover, centre, self._seats(match), lines, recap, secret)

    def _seats(self, match: Match) -> list[Place]:
        scene = scene_of(match.game)
        if self._reveal or match.over:
            return [scene.place(self.outlook(match, seat), 0) for seat in self._everyone]
        own = self.outlook(match, self.seat)
        return [scene.place(own, self._place(seat, self.seat)) for seat in self._everyone]

    def outlook(self, match: Match, seat: int) -> Outlook:
        seats = [*self._everyone[seat:], *self._everyone[:seat]]
        choosers = frozenset(at for at, other in enumerate(seats) if has(match.choosers, other))
        return Outlook(match.view(seat, "recall"), [self._names[s] for s in seats], choosers)

    def _place(self, seat: int, viewer: int) -> int:
        return (seat - viewer) % len(self._names)


def _ends_secret_round(match: Match) -> bool:
    return match.choosers.bit_count() == 1


def _secret_rounds_over(match: Match) -> int:
    return sum(map(_ends_secret_round, match.replayed()))


def _numbered(match: Match, number: int, words: str) -> str:
    return f"Round {number}: {words}" if scene_of(match.game).counts_rounds else words
