"""The built-in players that need no network: `random`, and each game's scripted styles."""

from collections.abc import Mapping
from functools import cache, cached_property
from numbers import Real
from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bidzoo.engine import BLOCK, NO_LOG, Cells, Rows, Script, Tables, clear, new_scratch, read_sight
from bidzoo.errors import BidzooError, shown
from bidzoo.kit import (
    LEVELS,
    PLAYING,
    Game,
    Key,
    Record,
    Style,
    below,
    has,
    kernel,
    known_keys,
    lowest,
    mix,
    nth,
    only,
    rule,
    size,
)
from bidzoo.kit.arrays import Doubles, Floats, Ints, Kernel, Keys, Masks, Records
from bidzoo.policies._protocol import MemoryPolicy, checked_inputs

HABIT_LIMIT = 1_000_000


@rule
def any_legal(_sight: Record, legal: int, _habits: Record, key: np.uint64) -> int:
    return nth(legal, below(key, 0, size(legal)))


RANDOM = Style("random", "Picks any legal action, each as likely", any_legal, habits={})


@rule
def read_mask(mask: Masks, num_actions: int) -> int:
    """The set of actions that the first `num_actions` entries of `mask` allow."""
    legal = 0
    for action in range(num_actions):
        legal |= only(action) if mask[action] else 0
    return legal


@rule
def _legal_or_lowest(wanted: int, legal: int, wait: int) -> int:
    """A style's choice, which absurd habits or observations can make illegal."""
    return wanted if 0 <= wanted < wait and has(legal, wanted) else lowest(legal)


@cache
def _act_kernel(game: Game, choose: Kernel, level: str) -> Kernel:
    scales, highs = game.fields.scales, game.fields.limits
    width = 0 if choose is any_legal else game.fields.sizes[level]
    num_actions, wait = len(game.actions), game.wait

    def act(
        observations: Floats,
        masks: Masks,
        habits: Records,
        keys: Keys,
        sights: Records,
        cells: Cells,
        actions: Ints,
    ) -> None:
        for first in range(0, len(actions), BLOCK):
            block = range(first, min(first + BLOCK, len(actions)))
            for row in block:
                read_sight(observations[row], scales, highs, cells[row - first], width)
            for row in block:
                legal = read_mask(masks[row], num_actions)
                action = lowest(legal) if legal else wait
                if size(legal) > 1:
                    own = habits[min(row, len(habits) - 1)]
                    wanted = choose(sights[row - first], legal, own, keys[row])
                    action = _legal_or_lowest(wanted, legal, wait)
                actions[row] = action

    return kernel(act)


def _checked_habit(name: str, value: float) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not abs(value) <= HABIT_LIMIT:
        raise BidzooError(
            f"The habit {name} must be a number from {-HABIT_LIMIT:,} to {HABIT_LIMIT:,}, "
            f"not {shown(value)}."
        )
    return float(value)


class ScriptedPolicy:
    """A scripted player. Get one from `load_policy`, which also takes its habits.

    Args:
        game: The game that it plays.
        style: One of `game.styles`, or `RANDOM`.
        habits: New values for any of the style's habits, by name.

    Raises:
        BidzooError: If a habit is unknown, or its value is no number within a million of 0.
    """

    takes_forced_turns = True

    def __init__(self, game: Game, style: Style, habits: Mapping[str, float] | None = None) -> None:
        if habits and not style.habits:
            raise BidzooError(f'The policy "{style.name}" has no habits to change.')
        known_keys(f'habit of "{style.name}"', habits or {}, style.habits)
        self.name = style.name
        self.observation = style.observation
        changed = {name: _checked_habit(name, value) for name, value in (habits or {}).items()}
        self.habits = {**style.habits, **changed}
        self._game = game
        self._style = style
        # Numba has no empty record, hence the spare field.
        fields = self.habits or {"none": 0.0}
        self.own = np.array([tuple(fields.values())], [(name, np.float64) for name in fields])

    @cached_property
    def thread_safe(self) -> bool:
        """A subclass may have state, and so must say for itself that it is."""
        return type(self) is ScriptedPolicy

    def __repr__(self) -> str:
        return f"<{self.name} policy for {self._game.name}>"

    def act(
        self, observations: ArrayLike, action_masks: ArrayLike, rng: np.random.Generator
    ) -> Ints:
        return self.act_by(observations, action_masks, rng, self.own)

    def varied(self, usual_share: float = 0.0) -> "VariedPolicy":
        """This style, with other habits in each seat of each game.

        Args:
            usual_share: The share of seats that keep the usual habits. The others draw each habit
                evenly from its range.

        Returns:
            A policy with memory.

        Raises:
            BidzooError: If `usual_share` is not from 0 to 1.
        """
        return VariedPolicy(self, usual_share)

    def _random_habits(self, count: int, rng: np.random.Generator) -> Records:
        """Habits for `count` players of this style, each drawn evenly from its range."""
        habits = np.repeat(self.own, count)
        for name, (low, high) in self._style.ranges.items():
            habits[name] = rng.uniform(low, high, count)
        return habits

    def act_by(
        self,
        observations: ArrayLike,
        action_masks: ArrayLike,
        rng: np.random.Generator,
        habits: Records,
    ) -> Ints:
        """`act(observations, action_masks, rng)` by other `habits`: one record, or one a row."""
        seen, masks = checked_inputs(self._game, self.observation, observations, action_masks)
        keys = rng.bit_generator.random_raw(len(seen))
        actions = np.empty(len(seen), np.int64)
        act = _act_kernel(self._game, self._style.choose, self.observation)
        act(seen, masks, habits, keys, *new_scratch(self._game), actions)
        return actions


class VariedPolicy(MemoryPolicy):
    """A scripted style whose memory is its habits, drawn at its first turn. See `varied`."""

    thread_safe = True

    def __init__(self, policy: ScriptedPolicy, usual_share: float) -> None:
        if not isinstance(usual_share, int | float) or not 0 <= usual_share <= 1:
            raise BidzooError(f"usual_share must be from 0 to 1, not {shown(usual_share)}.")
        self.name = f"varied {policy.name}"
        self.observation = policy.observation
        self._policy = policy
        self._usual_share = usual_share

    def new_memory(self, count: int) -> Doubles:
        return np.full((count, max(len(self._policy.habits), 1)), np.nan)

    def act_with_memory(
        self,
        observations: ArrayLike,
        action_masks: ArrayLike,
        memory: Doubles,
        rng: np.random.Generator,
    ) -> tuple[Ints, Doubles]:
        policy = self._policy
        memory = np.array(memory, np.float64, order="C")
        habits = memory.view(policy.own.dtype).reshape(len(memory))
        if len(new := np.flatnonzero(np.isnan(memory[:, 0]))):
            habits[new] = policy._random_habits(len(new), rng)
            habits[new[rng.random(len(new)) < self._usual_share]] = policy.own
        return policy.act_by(observations, action_masks, rng, habits), memory


# A short cut plays all of a style's turns that follow one another in one compiled loop. The style
# gets the same sight as through `act`, but without the round trip through floats and Python.


def is_scripted(policy: object, tables: Tables) -> TypeGuard[ScriptedPolicy]:
    """Whether the short cut is open to this policy. It would leave no events in a history."""
    is_style = type(policy) is ScriptedPolicy and policy._game is tables.game
    return is_style and not tables.keeps_history


def play_scripted(
    policy: ScriptedPolicy,
    tables: Tables,
    rows: Rows,
    players: NDArray[np.int32],
    player: int,
    rng: np.random.Generator,
) -> None:
    """Plays on in these games for as long as a seat of this player's is to move."""
    play_on = _play_on_kernel(tables.game, policy._style.choose, policy.observation)
    keys = rng.bit_generator.random_raw(len(rows))
    scratch = new_scratch(tables.game, 1)
    play_on(tables.states, rows, players, player, policy.own, keys, *scratch, tables.script, NO_LOG)


@cache
def scripted_choice(game: Game, choose: Kernel, level_name: str) -> Kernel:
    """A rule for the action of the mover in one `game`. It needs `new_scratch` to observe."""
    observe, level = game.rules.observe, LEVELS.index(level_name)
    width, wait = game.fields.sizes[level_name], game.wait

    @rule
    def choice(game: Record, habits: Record, key: Key, sights: Records, cells: Cells) -> int:
        clear(cells[0], width)
        observe(game, game.mover, sights[0], level)
        return _legal_or_lowest(choose(sights[0], game.legal, habits, key), game.legal, wait)

    return choice


@cache
def _play_on_kernel(game: Game, choose: Kernel, level_name: str) -> Kernel:
    play, legal_actions = game.rules.play, game.rules.legal_actions
    choice = scripted_choice(game, choose, level_name)

    def play_on(
        games: Records,
        rows: Rows,
        players: NDArray[np.int32],
        player: int,
        habits: Records,
        keys: Keys,
        sights: Records,
        cells: Cells,
        script: Script,
        log: Ints,
    ) -> None:
        for index, row in enumerate(rows):
            game = games[row]
            turn = 0
            while game.status == PLAYING and players[row, game.mover] == player:
                action = lowest(game.legal)
                if size(game.legal) > 1:
                    action = choice(game, habits[0], mix(keys[index], turn), sights, cells)
                play(game, (script, log), action)
                game.legal = legal_actions(game, game.mover) if game.status == PLAYING else 0
                turn += 1

    return kernel(play_on)
