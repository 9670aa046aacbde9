"""Whole games as arrays, for a training loop of your own or a dataset."""

import dataclasses
import io
import json
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import Rows, Settings, Tables, Turns, checked_seed, get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike, check_writable, write_atomically
from bidzoo.kit import Game, deal_keys, known_keys, short_list, whole_number
from bidzoo.kit.arrays import Bools, Doubles, Floats, Ints, Masks
from bidzoo.policies import (
    Policy,
    PolicySource,
    Seating,
    load_policies,
    load_policy,
    needs_history,
    policy_name,
    policy_rng,
    rules_warning,
)

FORMAT_VERSION = 1
MAX_GAMES = 2**22
MAX_TURNS = 2**25
MAX_TURNS_WITH_HISTORY = 2**21

# Games that are played side by side. The first of them show whether all would pass the limit.
_AT_ONCE = 4096
_AT_ONCE_WITH_A_MODEL = 64

_Turns = tuple[Ints, NDArray[np.uint8], Ints, Ints, Floats]
"""For some turns: their games' numbers, the positions before them as bytes, and their actions.

Then their places in their games, and their events, which have no columns without the history.
"""


class _Master(Policy, Protocol):
    def assess(self, observations: Floats, masks: Masks, /) -> tuple[Doubles, Doubles]: ...


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Rollout:
    """Whole games, with a row for each turn. Get one from `rollout`.

    The rows go by game and then by seat, so a seat's turns in a game are adjacent and in order.
    """

    observation: Floats
    """What the player saw."""
    action_mask: Masks
    """What the player could do."""
    action: Ints
    """What the player did."""
    reward: Floats
    """The seat's reward at its last turn, and else 0."""
    done: Bools
    """Whether this is the seat's last turn."""
    truncated: Bools
    """Whether it is, and the game was cut short."""
    game: Ints
    """The game's number, from 0."""
    seat: Ints
    """The player's seat."""
    turn: Ints
    """The row's place in its game, from 0, which puts the turns of all the seats in order."""
    final_scores: Ints
    """The scores. This one has a row for each game, and a column for each seat."""
    metadata: dict[str, Any]
    """How it was made: the game, its options, the seed, and the names of the seats' policies."""
    _positions: Tables
    teacher_probabilities: Floats | None = None
    """With a `teacher`: how often it would take each action."""
    teacher_chances: Floats | None = None
    """With a `teacher`: the chance of winning after each action, or NaN if it is illegal."""

    def __len__(self) -> int:
        return len(self.action)

    def __repr__(self) -> str:
        return f"<{len(self):,} turns of {len(self.final_scores):,} {self.metadata['game']} games>"

    @cached_property
    def state(self) -> Floats:
        """The whole game before the turn, as `env.state()` gives it. It is made at first use."""
        return self._positions.state(self._positions.rows)

    @cached_property
    def returns(self) -> Floats:
        """At each turn, the reward that its seat got in the end."""
        return self.reward[self.done][np.cumsum(self.done) - self.done]

    def save(self, path: PathLike) -> None:
        """Writes the arrays, `format_version` and `metadata` (as JSON), for `numpy.load`.

        Args:
            path: The `.npz` file, which is replaced.

        Raises:
            BidzooError: If it cannot be written.
        """
        check_writable(path)
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        arrays: dict[str, Any] = {
            name: value for name, value in fields.items() if isinstance(value, np.ndarray)
        }
        file = io.BytesIO()
        np.savez_compressed(
            file,
            format_version=FORMAT_VERSION,
            metadata=json.dumps(self.metadata),
            state=self.state,
            **arrays,
        )
        write_atomically(path, file.getvalue())


def rollout(
    game: str | Game,
    policies: PolicySource | Sequence[PolicySource],
    num_games: int = 1024,
    seed: int | None = None,
    *,
    teacher: PolicySource | None = None,
    **options: object,
) -> Rollout:
    """Plays whole games, and returns every turn of them, forced ones too.

    Args:
        game: A game, or its name.
        policies: One policy for all seats, or a list with one for each, which then sets the default
            of `num_players`. Each is anything that `load_policy` takes.
        num_games: How many games to play. Game i has the first deal of a batch's row i.
        seed: Fixes the deals and the policies' luck. By default it is a fresh one.
        teacher: A master, whose probabilities and chances are added to each row.
        **options: The game's options; `reward`; and `observation`, which picks what is recorded.
            Each policy still gets the observation that it asks for.

    Returns:
        The turns, as arrays.

    Raises:
        BidzooError: If an argument is wrong, or there would be too many turns. A language
            model's error has the games that had finished, if any, as its `report`.
        IllegalActionError: If a policy breaks a rule.
    """
    game = get_game(game)
    known = ["num_games", "seed", "teacher", *game.option_names, "observation", "reward"]
    known_keys(f"{game.title} rollout option", options, known)
    many = isinstance(policies, list | tuple)
    sources = short_list("policies", policies if many else [policies], game.players[-1])
    counted = {"num_players": len(sources)} if len(sources) in game.players else {}
    settings = Settings.parse(game, **counted | options)
    num_games = whole_number("num_games", num_games, 1, MAX_GAMES)
    seed = checked_seed(seed)
    seats = _fill_seats(settings, sources)
    master = None if teacher is None else _master(settings, teacher)

    metadata = {
        "game": game.name,
        "game_version": game.version,
        "options": settings.game_options(),
        "observation": settings.observation,
        "reward": settings.reward,
        "seed": seed,
        "policies": [policy_name(policy) for policy in seats],
    }
    rng = policy_rng(seed)
    ends = Tables(game, num_games)
    costly = any(getattr(policy, "asks_a_model", False) for policy in seats)
    at_once = _AT_ONCE_WITH_A_MODEL if costly else _AT_ONCE
    parts: list[_Turns] = []
    for first in range(0, num_games, at_once):
        rows = np.arange(first, min(first + at_once, num_games))
        try:
            parts += _play(settings, seats, seed, rows, rng, ends)
        except Exception as error:
            if costly and first:
                finished = ends.copy(np.arange(first))
                vars(error)["report"] = _arrange(settings, finished, parts, metadata)
            raise
        turns = sum(len(games) for games, *_ in parts)
        _check_size(settings, turns / (first + len(rows)), num_games)
    played = _arrange(settings, ends, parts, metadata)
    return _taught(played, master) if master else played


def _master(settings: Settings, source: PolicySource) -> _Master:
    policy = load_policy(source, settings.game)
    if not hasattr(policy, "as_judge"):
        raise BidzooError(f"A teacher must be a master, and {policy_name(policy)} is none.")
    remedy = "Under them, `bidzoo review` prints the command that trains one that can."
    return cast(_Master, policy.as_judge(settings.options, lambda: remedy))


def _taught(played: Rollout, master: _Master) -> Rollout:
    probabilities, chances = np.empty((2, *played.action_mask.shape), np.float32)
    for first in range(0, len(played), _AT_ONCE):
        rows = np.arange(first, min(first + _AT_ONCE, len(played)))
        probabilities[rows], chances[rows] = master.assess(
            *played._positions.observe(rows, "recall")
        )
    return dataclasses.replace(
        played,
        metadata=played.metadata | {"teacher": policy_name(master)},
        teacher_probabilities=probabilities,
        teacher_chances=chances,
    )


def _fill_seats(settings: Settings, sources: Sequence[PolicySource]) -> list[Policy]:
    count = settings.num_players
    if len(sources) not in (1, count):
        raise BidzooError(
            f"Give one policy for all seats, or one for each of the {count}, not {len(sources)}."
        )
    policies = load_policies(sources, settings.game)
    for text in dict.fromkeys(rules_warning(policy, settings.options) for policy in policies):
        if text:
            warnings.warn(text, stacklevel=3)
    return policies * (count // len(policies))


def _play(
    settings: Settings,
    seats: Sequence[Policy],
    seed: int,
    games: Rows,
    rng: np.random.Generator,
    ends: Tables,
) -> list[_Turns]:
    """Plays these games, and leaves their last positions in `ends`."""
    recorded = settings.observation == "history"
    tables = Tables(settings.game, len(games), history=recorded or needs_history(seats))
    turns: list[_Turns] = []
    made = np.zeros(len(games), np.int64)
    tables.start(tables.rows, settings.options, deal_keys(seed, games))
    # A policy in several seats is one player, and is asked about them all in one call.
    players = [[id(policy) for policy in seats].index(id(own)) for own in seats]
    seating = Seating(seats, np.tile(players, (len(games), 1)))
    for player, rows in Turns(tables, seating.players, every_turn=True):
        actions = seating.ask(player, tables, rows, rng)
        events = (
            tables.events(rows, tables.movers[rows])
            if recorded
            else np.zeros((len(rows), 0), np.float32)
        )
        # The policy may use its array again, so the actions are copied.
        turns.append((games[rows], _as_bytes(tables)[rows], actions.copy(), made[rows], events))
        made[rows] += 1
        tables.play(rows, actions)
    _as_bytes(ends)[games] = _as_bytes(tables)
    return turns


def _check_size(settings: Settings, turns_a_game: float, num_games: int) -> None:
    most = MAX_TURNS_WITH_HISTORY if settings.observation == "history" else MAX_TURNS
    if turns_a_game * num_games > most:
        raise BidzooError(
            f"A rollout holds at most {most:,} turns, which is about "
            f"{int(most / turns_a_game):,} of these games, not {num_games:,}. "
            "Make several, with different seeds."
        )


def _arrange(
    settings: Settings, ends: Tables, parts: list[_Turns], metadata: dict[str, Any]
) -> Rollout:
    """Sorts the turns by game and seat, and only then observes them, straight into their rows."""
    games, records, actions, turns, events = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    count = settings.num_players
    owners = games * count + records.view(settings.game.rules.state)["mover"][:, 0]
    order = np.argsort(owners, kind="stable")
    positions = Tables(settings.game, len(games))
    records.take(order, axis=0, out=_as_bytes(positions), mode="clip")
    games, seats = np.divmod(owners[order], count)
    done = np.diff(owners[order], append=-1) != 0
    results = ends.results(ends.rows, settings.reward)
    level = "recall" if events.size else settings.observation
    observations, masks = positions.observe(positions.rows, level)
    return Rollout(
        np.hstack([observations, events[order]]) if events.size else observations,
        masks,
        action=actions[order],
        reward=np.where(done, results.rewards[games, seats], 0).astype(np.float32),
        done=done,
        truncated=done & ends.truncated[games],
        game=games,
        seat=seats,
        turn=turns[order],
        final_scores=results.scores[:, :count],
        metadata=metadata,
        _positions=positions,
    )


def _as_bytes(tables: Tables) -> NDArray[np.uint8]:
    """The games as rows of bytes, which NumPy copies whole, and not field by field."""
    return tables.states.view(np.uint8).reshape(len(tables.states), -1)
