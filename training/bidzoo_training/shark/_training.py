"""Trains a shark: first its reader, then its values by the reader, then its open moves by those."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from bidzoo import get_game
from bidzoo.engine import Tables
from bidzoo.files import PathLike
from bidzoo_training.networks import seeded
from bidzoo_training.planning import Budget, Plan, Values, learn_values, open_choices
from bidzoo_training.recipes import Recipe, load_recipe
from bidzoo_training.selfplay import Learner
from bidzoo_training.shark._checkpoints import master_of, save_shark
from bidzoo_training.shark._clues import choices, sights_of
from bidzoo_training.shark._lessons import lessons, teach
from bidzoo_training.shark._population import Population
from bidzoo_training.shark._reader import Reader
from bidzoo_training.shark._response import sampled_prospects

READER_SHARE, VALUE_SHARE = 0.45, 0.15
"""Of the recipe's length. The open moves get the rest."""
ROUGH_SAMPLES = 24
_TABLES, _MIXED_TABLES, _MASTER_SHARE = 4000, 400, 0.05


def train_shark(
    recipe: PathLike | Recipe, out: PathLike, *, master: PathLike | None = None,
    log: Callable[[str], None] = lambda _line: None, **overrides: Any,
) -> None:  # fmt: skip
    """Trains a shark for a game that has tells, and whose open moves all precede the secret ones.

    Args:
        recipe: The length of the whole, the rules to train under, and how the open moves learn.
        out: The checkpoint to write. It is written at each tenth of the last stage.
        master: The checkpoint of the master to build on, by default the game's shipped one.
        log: Gets a line of text now and then.
        **overrides: Keys of the recipe.
    """
    recipe = load_recipe(recipe, **overrides)
    game, options = get_game(recipe.game), recipe.game_options()
    rng = np.random.default_rng(recipe.seed)
    with seeded(recipe.seed):
        reader = Reader(game)
    base = master_of(game, master)
    population, values = Population(game, base.open_policy, rng), base.values.copy()
    rivals = [population.alike(who) for who in population.drawn(_TABLES, _MASTER_SHARE)]
    rest = _length(recipe, 1 - READER_SHARE - VALUE_SHARE)
    # Made first, so that a recipe which it refuses costs no time.
    learner = Learner(
        recipe.model_copy(update=rest),
        base.network,
        rivals + [population] * _MIXED_TABLES,
        values.judge,
    )
    with learner.compute.threads():
        for losses in teach(reader, population, options, _budget(recipe, READER_SHARE), rng):
            log("reader: " + ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items()))
        for count in sorted(set(recipe.players)):
            own = [each for each in options if each.num_players == count][: len(recipe.options)]
            share = VALUE_SHARE * recipe.players.count(count) / len(recipe.players)
            planner = _Foresight(reader, values, _readings(reader, population, own, rng))
            for _ in learn_values(planner, population, own, _budget(recipe, share), rng, rate=0.4):
                pass
            log(f"values: {count} players done")
    for _ in _tenths(learner):
        save_shark(out, learner, reader, values)
        log(f"open moves: {learner.fraction:.0%}, {learner.steps:,} decisions")


class _Foresight:
    """Answers rivals who choose as foreseen, from the evidence of another game drawn at random."""

    lone = 0

    def __init__(self, reader: Reader, values: Values, readings: Any) -> None:
        self.values, self._reader, self._readings = values, reader, readings

    def plan(self, tables: Tables, rng: np.random.Generator, *, rough: bool = False) -> Plan:
        rows, legal = np.arange(len(tables.states)), open_choices(tables)
        sights = sights_of(tables.game, tables.observe(rows, "recall", 0 * rows)[0])
        evidence = self._readings[rng.integers(len(self._readings), size=len(rows))]
        mixes, own = self._reader.forecast(sights, evidence, legal[:, 1:]), legal[:, 0]
        chances, cells = sampled_prospects(tables, self.values, 0, own, mixes, ROUGH_SAMPLES, rng)
        best = np.where(own, chances[..., 0], -1).argmax(axis=1)
        return Plan(np.eye(own.shape[1], dtype=np.float32)[best], chances, cells)


@torch.inference_mode()
def _readings(
    reader: Reader, population: Population, options: Sequence[Any], rng: np.random.Generator
) -> Any:
    """The evidence on a table of rivals, at many secret rounds."""
    found = []
    for each in options:
        for lesson in lessons(reader.game, population, each, 256, rng):
            turns = np.unique(choices(reader.game, lesson.now, each.num_players - 1).turns)
            found.append(lesson.read(reader)[0].numpy()[turns])
    return np.concatenate(found)


def _tenths(learner: Learner) -> Iterator[None]:
    done = 0
    for _ in learner.rounds():
        if int(10 * learner.fraction) > done:
            done = int(10 * learner.fraction)
            yield


def _length(recipe: Recipe, share: float) -> dict[str, Any]:
    if recipe.steps:
        return {"steps": max(1, round(recipe.steps * share))}
    return {"minutes": (recipe.minutes or 1) * share}


def _budget(recipe: Recipe, share: float) -> Budget:
    length = _length(recipe, share)
    return Budget(steps=length.get("steps"), seconds=60 * length.get("minutes", 0))
