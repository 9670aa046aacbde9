"""Who sits where when one learner plays a table of policies."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import NOBODY, Settings
from bidzoo.errors import BidzooError
from bidzoo.kit import Game, below, short_list, whole_number
from bidzoo.policies import Policy, PolicySource, Seating, load_policies

MAX_OPPONENTS = 4096

Opponents = PolicySource | Sequence[PolicySource]

# Seats are drawn with the deal's key, so they do not depend on the batch. No game has these slots.
_SEAT_SLOT = 2**62


def load_opponents(opponents: Opponents, game: Game) -> tuple[Policy, ...]:
    """The policies that a user named."""
    many = isinstance(opponents, list | tuple)
    sources = short_list("opponents", opponents if many else [opponents], MAX_OPPONENTS)
    if not sources:
        raise BidzooError('opponents is empty. Name at least one policy, such as "random".')
    return tuple(load_policies(sources, game))


class Rivals(Seating):
    """The learner's seat, and a policy drawn for every other seat, in each of `size` games.

    `policies` has each policy that can be drawn or is still in a game, once.
    """

    def __init__(
        self, settings: Settings, size: int, opponents: Opponents | None, seat: int | None
    ) -> None:
        game, count = settings.game, settings.num_players
        super().__init__([], np.full((size, count), NOBODY))
        self._game = game
        self._seat = None if seat is None else whole_number("seat", seat, 0, count - 1)
        self.learners = np.zeros(size, np.int64)
        """The learner's seat in each game."""
        if opponents is None:
            has_heuristic = any(style.name == "heuristic" for style in game.styles)
            opponents = "heuristic" if has_heuristic else "random"
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Opponents) -> None:
        """Changes what seats draw from. Games in play keep their rivals to the end."""
        self.opponents = load_opponents(opponents, self._game)
        self._list_policies()

    def _list_policies(self) -> None:
        """The opponents come first, and then former ones that are still at a table."""
        seated = (self.policies[index] for index in np.unique(self.players[self.players >= 0]))
        distinct = {id(policy): policy for policy in (*self.opponents, *seated)}
        places = {key: index for index, key in enumerate(distinct)}
        moved = np.array([*(places.get(id(policy), NOBODY) for policy in self.policies), NOBODY])
        self.policies, self.players[:] = list(distinct.values()), moved[self.players]
        self._pool = np.array([places[id(policy)] for policy in self.opponents])

    def draw(self, rows: Any, keys: NDArray[np.uint64]) -> None:
        """Seats these rows for new games, which have these keys."""
        count = self.players.shape[1]
        slots = _SEAT_SLOT + np.arange(count + 1)
        choices: Any = [count] + [len(self._pool)] * count
        drawn = below(keys[:, None], slots, choices)  # type: ignore[arg-type]
        self.learners[rows] = drawn[:, 0] if self._seat is None else self._seat
        self.restart(rows, self._pool[drawn[:, 1:]])
        self.players[rows, self.learners[rows]] = NOBODY
        if len(self.policies) > self._pool.max() + 1:
            self._list_policies()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = super().__deepcopy__(memo)
        twin.learners = self.learners.copy()
        return twin


class HasOpponents:
    """A mixin for the environments in which one learner plays a table."""

    _settings: Settings
    _rivals: Rivals

    @property
    def game(self) -> Game:
        return self._settings.game

    @property
    def opponents(self) -> tuple[Policy, ...]:
        """The policies from which each rival is drawn for each game."""
        return self._rivals.opponents

    def set_opponents(self, opponents: Opponents) -> None:
        """Takes a policy, its name or path, or a list of them, for the games that start next."""
        self._rivals.set_opponents(opponents)
