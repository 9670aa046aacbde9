"""Opponents to train on: all of a game's scripted styles, with many habits each, as one policy."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from bidzoo.engine import get_game
from bidzoo.kit import LEVELS, Game, Key, Record, Style, rule
from bidzoo.kit.arrays import Ints, Kernel, Records
from bidzoo.policies._protocol import MemoryPolicy
from bidzoo.policies._scripted import RANDOM, ScriptedPolicy

SIZE, BASELINE = 4096, 0
"""The first member is the game's first style, with its usual habits."""
# How often each is drawn. A game's first style is its strongest, and so has the most to teach.
_FIRST_STYLE, _STYLE, _SPARRING, _RANDOM = 4.0, 1.0, 2.0, 0.3
_USUAL_HABITS, _MIXED_TABLES = 0.3, 0.35
_UNDRAWN = -1


class Population(MemoryPolicy):
    """Each seat of each game is one of 4,096 scripted players, drawn at its first turn.

    They are `random`, the game's `sparring` families and its styles that are not held out, most
    with random habits. A seat's memory is the number of its member.

    Args:
        game: The game, or its name.
    """

    name = "population"

    def __init__(self, game: str | Game) -> None:
        self.game = game = get_game(game)
        own = [style for style in game.styles if not style.held_out]
        shares = [(style, _STYLE if index else _FIRST_STYLE) for index, style in enumerate(own)]
        shares += [(style, _SPARRING) for style in game.sparring] + [(RANDOM, _RANDOM)]
        self.styles = [style for style, _ in shares]
        self.style = _as_one(self.styles)
        """Plays as the member whose habits it is given."""
        self.observation, self._policy = self.style.observation, ScriptedPolicy(game, self.style)
        self.members = _drawn(self.styles, [share for _, share in shares], self._policy.own)
        """The habits of each."""

    @cached_property
    def thread_safe(self) -> bool:
        """A subclass may have state, and so must say for itself that it is."""
        return type(self) is Population

    def __reduce__(self) -> tuple[object, ...]:
        return Population, (self.game,)

    def seated(self, games: int, baseline_share: float, rng: np.random.Generator) -> Ints:
        """`[game, seat]`: members for that many `games`, drawn with `rng`.

        Most tables have one member in all their seats. At `baseline_share` of them it is the first.
        """
        members = rng.integers(SIZE, size=(games, self.game.players[-1]))
        is_uniform = rng.random(games) >= _MIXED_TABLES
        members[is_uniform] = members[is_uniform, :1]
        members[rng.random(games) < baseline_share] = BASELINE
        return members

    def new_memory(self, count: int) -> Ints:
        return np.full(count, _UNDRAWN)

    def act_with_memory(
        self,
        observations: ArrayLike,
        action_masks: ArrayLike,
        memory: Ints,
        rng: np.random.Generator,
    ) -> tuple[Ints, Ints]:
        if (is_new := memory == _UNDRAWN).any():
            memory = np.where(is_new, rng.integers(SIZE, size=len(memory)), memory)
        return self._policy.act_by(observations, action_masks, rng, self.members[memory]), memory


def _as_one(styles: Sequence[Style]) -> Style:
    """A style with all their habits, and one more that tells whose rule to follow."""
    names = ["rule of play", *(name for style in styles for name in style.habits)]
    level = max((style.observation for style in styles), key=LEVELS.index)
    choose = _one_of(_rules_of(styles))
    return Style("population", "", choose, dict.fromkeys(names, 0.0), observation=level)


def _rules_of(styles: Sequence[Style]) -> tuple[Kernel, ...]:
    return tuple(dict.fromkeys(style.choose for style in styles))


@cache
def _one_of(rules: tuple[Kernel, ...]) -> Kernel:
    """Compiled code cannot look a rule up in a list, so each hands on to those before it."""
    if len(rules) == 1:
        return rules[0]
    earlier, last, number = _one_of(rules[:-1]), rules[-1], len(rules) - 1

    @rule
    def choose(sight: Record, legal: int, habits: Record, key: Key) -> int:
        if habits["rule of play"] == number:
            return last(sight, legal, habits, key)
        return earlier(sight, legal, habits, key)

    return choose


def _drawn(styles: Sequence[Style], shares: Sequence[float], blank: Records) -> Records:
    rng, members = np.random.default_rng(0), blank.repeat(SIZE)
    kinds = rng.choice(len(styles), SIZE, p=np.divide(shares, sum(shares)))
    is_usual = rng.random(SIZE) < _USUAL_HABITS
    kinds[BASELINE], is_usual[BASELINE] = 0, True
    for kind, style in enumerate(styles):
        own = np.flatnonzero(kinds == kind)
        members["rule of play"][own] = _rules_of(styles).index(style.choose)
        for habit, usual in style.habits.items():
            varied = rng.uniform(*style.ranges.get(habit, (usual, usual)), len(own))
            members[habit][own] = np.where(is_usual[own], usual, varied)
    return members
