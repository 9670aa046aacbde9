"""One game with its history: the core of every single-game API."""

import copy
import struct
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from bidzoo.engine._kernels import (
    Cells,
    Script,
    new_scratch,
    observe_kernel,
    play_kernel,
    score_kernel,
    start_kernel,
)
from bidzoo.engine._observations import level_of, size_of
from bidzoo.engine._tables import (
    NO_LOG,
    NO_SCRIPT,
    Results,
    Tables,
    script_from,
    template_for,
)
from bidzoo.errors import BidzooError
from bidzoo.kit import (
    PLAYING,
    TRUNCATED,
    UNSCRIPTED,
    Game,
    View,
    compiled_for,
    deal_keys,
    has,
    members_of,
)
from bidzoo.kit.arrays import Floats, Ints, Kernel, Masks, Options, Records

_ATTEMPTS = 10_000
ONLY_ROW = np.zeros(1, np.int64)
# `legal`, `num_players`, `mover`, `choosers` and `status`, as `state_dtype` lays them out.
_HEADER = struct.Struct("=8xq12x4b")
_Observer = tuple[Kernel, tuple[Records, Cells, Floats, Masks], Floats, Masks]


class Draw(NamedTuple):
    """A card or die that was drawn: its `slot`, its `outcome`, and the set of its `choices`."""

    slot: int
    outcome: int
    choices: int

    @property
    def is_fair(self) -> bool:
        """Whether luck could have given the outcome. A script can give others."""
        return self.outcome >= 0 and bool(has(self.choices, self.outcome))


class Match:
    """A game in play, whose luck comes from a script and, beyond it, from a key.

    It trusts its caller: check users' actions with `one_action` first.
    """

    legal: int
    """The mover's legal actions as a bit set, which is empty once the game is over."""
    mover: int
    choosers: int
    """The seats that still owe a secret choice, as a bit set, which is empty on open turns."""

    def __init__(self, game: Game, options: Options, key: int, script: Script = NO_SCRIPT) -> None:
        self.game, self.options = game, options
        self._make_buffers()
        self.restart(key, script)

    def restart(self, key: int, script: Script = NO_SCRIPT) -> None:
        """Starts a new game, whose luck comes from the script and, beyond it, from the key."""
        self.key, self.script = key, script
        self.actions: list[int] = []
        self._secret_from = 0
        self._twin: Tables | None = None
        self._start(self._tables.states, NO_LOG)
        self._read_header()

    @property
    def over(self) -> bool:
        return self._status != PLAYING

    @property
    def truncated(self) -> bool:
        return self._status == TRUNCATED

    def play(self, action: int) -> None:
        """Plays one of the mover's legal actions."""
        still_secret = self.choosers.bit_count() > 1
        self._number[0] = action
        self._play(self._tables.states, ONLY_ROW, self._cell, self.script, NO_LOG)
        self.actions.append(action)
        if not still_secret:
            self._secret_from = len(self.actions)
        self._read_header()

    def play_all(self, actions: Iterable[int]) -> None:
        for action in actions:
            self.play(action)

    def observe(self, seat: int, level: str, *, together: bool = False) -> tuple[Floats, Masks]:
        """New arrays with a seat's observation and mask.

        With `together`, all who owe a secret choice get their mask, and not just the mover.
        """
        if level == "history":
            recall, mask = self.observe(seat, "recall", together=together)
            return np.append(recall, self._with_history().events(ONLY_ROW, [seat])), mask
        observe, outputs, observation, mask = self._observers.get(level) or self._observer(level)
        self._number[0] = seat
        observe(self._tables.states, ONLY_ROW, self._cell, together, *outputs)
        return observation.copy(), mask.copy()

    def view(self, seat: int, level: str) -> View:
        return self.game.view(self.observe(seat, level_of(level))[0])

    def options_left(self) -> Options:
        """The options of a game that starts here and ends when this one does."""
        return self.game.options_left(self._tables.states[0], self.options)

    def state(self) -> Floats:
        """The whole game, secrets included, as seat 0 would see it; then who is to move."""
        return self._tables.state(ONLY_ROW)[0]

    def score(self, seat: int) -> int:
        self._number[0] = seat
        self._score(self._tables.states, ONLY_ROW, self._cell, self._cell)
        return self._number[0]

    def results(self, reward: str = "win") -> Results:
        """How the game stands, with an entry for each seat."""
        columns: Iterable[Any] = self._tables.results(ONLY_ROW, reward)
        return Results(*(column[0, : self.options.num_players] for column in columns))

    def hidden(self, seat: int) -> set[int]:
        """The slots that may have been drawn by now, but that a seat has not seen."""
        return set(self.game.deals.hidden(self._tables.states[0], seat))

    def draws(self, most: int | None = None) -> list[Draw]:
        """The draws so far, in order, up to `most` or else the game's `most_draws`.

        Play keeps no log, so this plays the game again.
        """
        states = np.zeros(1, self.game.rules.state)
        log = np.empty((most or self.game.deals.most_draws(self.options), 3), np.int64)
        self._start(states, log)
        actions = np.array(self.actions, np.int64)
        self._play(states, np.zeros_like(actions), actions, self.script, log)
        return [Draw(*row) for row in log[: states["logged"][0]].tolist()]

    def deal(self) -> dict[str, Any]:
        """All that was drawn so far or is scripted to come, as users write a deal."""
        outcomes = self._scripted() | {draw.slot: draw.outcome for draw in self.draws()}
        return self.game.deals.write(outcomes, self.options)

    def needed_key(self) -> bool:
        """Whether anything was drawn so far that the script does not fix."""
        return not self._scripted().keys() >= {draw.slot for draw in self.draws()}

    def drew_fairly(self) -> bool:
        return all(draw.is_fair for draw in self.draws())

    def rewound(self, count: int) -> "Match":
        """This game as it stood after its first `count` actions."""
        earlier = Match(self.game, self.options, self.key, self.script)
        earlier.play_all(self.actions[:count])
        return earlier

    def replayed(self) -> Iterator["Match"]:
        """This game before each of its actions. It is one object, which moves on between yields."""
        earlier = self.rewound(0)
        for action in self.actions:
            yield earlier
            earlier.play(action)

    def determinize(self, seat: int, seed: int) -> "Match":
        """A game that has looked the same to `seat` all along, with all the rest drawn afresh.

        Opponents who have made a choice that is still secret make it again, at random.
        """
        hidden = self.hidden(seat)
        seen = {draw.slot: draw.outcome for draw in self.draws() if draw.slot not in hidden}
        script = script_from(seen)
        rng = np.random.default_rng(seed)
        other = copy.copy(self)
        # A card drawn afresh may be one that was seen later on, or forbid a move that was made.
        for attempt in range(_ATTEMPTS):
            # A lane that no batch has, so that it lacks the luck of `reset(seed=seed)`.
            other.restart(int(deal_keys(seed, 2**63, attempt)[0]), script)
            if other._follows(self, seat, rng) and (not hidden or other.drew_fairly()):
                return other
        raise BidzooError(f"None of {_ATTEMPTS:,} fresh deals fits what player_{seat} has seen.")

    def allows(self, action: int) -> bool:
        return bool(has(self.legal, action))

    def _with_history(self) -> Tables:
        """Play notes no events, so a twin that does follows this game, as far as it is asked to."""
        if self._twin is None:
            self._twin = Tables(self.game, 1, history=True)
            self._twin.script = self.script
            self._twin.start(ONLY_ROW, self.options, [self.key], scripted=True)
            self._twin_turns = 0
        for action in self.actions[self._twin_turns :]:
            self._twin.play(ONLY_ROW, [action])
        self._twin_turns = len(self.actions)
        return self._twin

    def _follows(self, original: "Match", seat: int, rng: np.random.Generator) -> bool:
        """Plays the actions of `original` that `seat` knows, and others at random, if it can."""
        for index, action in enumerate(original.actions):
            if index >= original._secret_from and self.mover != seat and self.legal:
                self.play(int(rng.choice(members_of(self.legal))))
            elif self.allows(action):
                self.play(action)
            else:
                return False
        return True

    def _scripted(self) -> dict[int, int]:
        outcomes = enumerate(self.script.tolist())
        return {slot: outcome for slot, outcome in outcomes if outcome != UNSCRIPTED}

    def _start(self, states: Records, log: Ints) -> None:
        template = template_for(self.game, self.options)
        self._begin(states, ONLY_ROW, template, np.array([self.key], np.uint64), self.script, log)

    def _read_header(self) -> None:
        self.legal, _, self.mover, self.choosers, self._status = _HEADER.unpack_from(self._bytes)

    def _make_buffers(self) -> None:
        self._tables = Tables(self.game, 1)
        self._bytes = self._tables.states.view(np.uint8).data
        # One number to and from a kernel. Python reaches it faster through a memoryview.
        self._cell = np.zeros(1, np.int64)
        self._number = self._cell.data
        self._observers: dict[str, _Observer] = {}
        self._begin, self._play, self._score = _match_kernels(self.game)

    def _observer(self, level: str) -> _Observer:
        """The kernel for this level, all that it writes to, and the observation and mask there."""
        outputs = _observer_outputs(self.game, level)
        *_, observations, masks = outputs
        found = _observer_kernel(self.game, level), outputs, observations[0], masks[0]
        return self._observers.setdefault(level, found)

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: vars(self)[name] for name in ("game", "options", "key", "script")}
        return kept | {
            "actions": list(self.actions),
            "_secret_from": self._secret_from,
            "_record": self._tables.states.tobytes(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        record = state.pop("_record")
        vars(self).update(state, _twin=None)
        self._make_buffers()
        self._bytes[:] = record
        self._read_header()

    def __deepcopy__(self, _memo: dict[int, Any]) -> Self:
        return copy.copy(self)  # `__getstate__` already copies all that can change.


@cache
def _match_kernels(game: Game) -> tuple[Kernel, Kernel, Kernel]:
    states = np.zeros(1, game.rules.state)
    keys = np.zeros(1, np.uint64)
    return (
        compiled_for(start_kernel(game), states, ONLY_ROW, states, keys, NO_SCRIPT, NO_LOG),
        compiled_for(play_kernel(game), states, ONLY_ROW, ONLY_ROW, NO_SCRIPT, NO_LOG),
        compiled_for(score_kernel(game), states, ONLY_ROW, ONLY_ROW, ONLY_ROW),
    )


def _observer_outputs(game: Game, level: str) -> tuple[Records, Cells, Floats, Masks]:
    observations = np.empty((1, size_of(game, level)), np.float32)
    return *new_scratch(game, 1), observations, np.empty((1, len(game.actions)), np.int8)


@cache
def _observer_kernel(game: Game, level: str) -> Kernel:
    states = np.zeros(1, game.rules.state)
    outputs = _observer_outputs(game, level)
    return compiled_for(observe_kernel(game, level), states, ONLY_ROW, ONLY_ROW, False, *outputs)
