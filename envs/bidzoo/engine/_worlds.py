"""The way in for users' own search: imagined tables, behind checks."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bidzoo.engine._actions import checked_actions
from bidzoo.engine._observations import FEATURES
from bidzoo.engine._registry import get_game
from bidzoo.engine._tables import Tables
from bidzoo.errors import BidzooError, shown
from bidzoo.kit import Game, one_of, whole_number
from bidzoo.kit.arrays import Bools, Doubles, Floats, Ints, Masks

MAX_WORLDS = 2**16


class Worlds:
    """Games that all look the same to the player who is to move, and differ in what is hidden.

    They come from that player's observation alone, so a search on them cannot cheat. The player has
    seat 0 in each, and the others follow clockwise.

    Args:
        game: A game, or its name.
        observation: One `"recall"` or `"history"` vector of a player who is to move.
        count: How many worlds to imagine, up to 65,536.
        rng: A generator or a seed, which draws the secrets and all the luck to come.
        **options: Those of the game's own options that an observation does not show.

    Raises:
        BidzooError: If an argument is wrong, or the game has no `imagine` rule.
    """

    def __init__(
        self,
        game: str | Game,
        observation: ArrayLike,
        count: int = 1,
        rng: np.random.Generator | int | None = None,
        **options: object,
    ) -> None:
        game = get_game(game)
        if game.rules.imagine is None:
            raise BidzooError(f"{game.title} has no `imagine` rule, which search needs.")
        seen = _checked_recall(game, observation)
        self._tables = tables = Tables(game, whole_number("count", count, 1, MAX_WORLDS))
        if not isinstance(rng, np.random.Generator | None):
            whole_number("rng", rng, 0, 2**64 - 1)
        keys = np.random.default_rng(rng).bit_generator.random_raw(count)
        tables.imagine(tables.rows, game.make_options(**options), keys, np.tile(seen, (count, 1)))
        self._num_players = int(tables.counts[0])
        imagined, _ = tables.observe([0], "recall", [0])
        if not (tables.legal[0] and np.allclose(imagined, seen)):
            raise BidzooError(
                f"No game of {game.title} with these options shows this observation to a player "
                "who is to move."
            )

    @property
    def movers(self) -> Ints:
        """The seat that is to move in each world that is not over."""
        return self._tables.movers.astype(np.int64)

    @property
    def over(self) -> Bools:
        """Whether each world's game has ended."""
        return self._tables.over

    @property
    def win_shares(self) -> Doubles:
        """Each seat's share of the win, by world and seat. It is 0 until the end."""
        return self._tables.results(self._tables.rows).win_shares[:, : self._num_players]

    def observe(self, observation: str = "table") -> tuple[Floats, Masks]:
        """Shows each world to its mover, as a policy's `act` wants it.

        Args:
            observation: Any kind but `"history"`, since an imagined game has no past.

        Returns:
            New arrays of observations and masks. Where the game is over, only `wait` is legal.

        Raises:
            BidzooError: If there is no such kind.
        """
        kind = one_of("observation", observation, ("table", "recall", *FEATURES))
        return self._tables.observe(self._tables.rows, kind)

    def play(self, actions: ArrayLike) -> None:
        """Plays on by one turn.

        Args:
            actions: One for each world, which is `wait` where the game is over.

        Raises:
            BidzooError: If they have the wrong shape, type or range. No world then changes.
            IllegalActionError: Likewise, if the rules forbid one.
        """
        tables = self._tables
        checked = checked_actions(tables.game, actions, tables.legal_or_wait, "the search")
        playing = np.flatnonzero(~tables.over)
        tables.play(playing, checked[playing])

    def copy(self, rows: ArrayLike | slice = slice(None)) -> Self:
        """Copies worlds with their secrets and their luck, so that moves can be compared in them.

        Args:
            rows: Which to copy, by default all. An index may repeat.

        Returns:
            New worlds, in that order.

        Raises:
            BidzooError: If there is no such world.
        """
        try:
            chosen = self._tables.rows[rows].ravel()  # type: ignore[index]
        except (IndexError, ValueError) as error:
            raise BidzooError(f"Cannot copy the worlds {shown(rows)}: {error}.") from None
        twin = copy.copy(self)
        twin._tables = self._tables.copy(chosen)
        return twin


def _checked_recall(game: Game, observation: ArrayLike) -> Floats:
    """Rules index by what they are given, so each number must lie within its field's limits."""
    fields, seen = game.fields, np.asarray(observation)
    width = fields.sizes["recall"]
    if seen.dtype.kind != "f" or seen.shape not in [(width,), (fields.sizes["history"],)]:
        raise BidzooError(
            f'Worlds take one "recall" observation of {game.title}, which is {width} floats, '
            f"not {seen.dtype} with shape {seen.shape}."
        )
    numbers = seen[:width] * fields.scales[:width]
    if not np.all((numbers >= 0) & (numbers.round() <= fields.limits[:width])):
        raise BidzooError(f"The observation lies outside the bounds of {game.title}'s.")
    return seen[:width]
