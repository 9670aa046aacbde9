"""Trains a shark on top of a master: first its reader, and then its values by that reader."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor

from bidzoo import Policy, get_game, load_policy
from bidzoo.engine import Tables
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit.arrays import Doubles, Floats, Ints, Options
from bidzoo_training.networks import NetworkPolicy, flattened, grouped
from bidzoo_training.planning import (
    SECRET,
    Induction,
    Lookahead,
    MasterPolicy,
    Plan,
    Values,
    best_plan,
    halved,
    length_of,
    odds_of,
    open_choices,
    secret_values_of,
)
from bidzoo_training.recipes import Recipe, load_recipe
from bidzoo_training.selfplay import Learner, Metrics, SelfPlay, Stage
from bidzoo_training.shark._checkpoints import about_shark
from bidzoo_training.shark._clues import choices, sights_of, tells_of
from bidzoo_training.shark._policy import EFFORT, SharkPolicy
from bidzoo_training.shark._population import Population
from bidzoo_training.shark._reader import Reader
from bidzoo_training.shark._reading import Reading, watch
from bidzoo_training.shark._response import sampled_prospects

VALUE_SHARE, VALUE_RATE, ROUGH_SAMPLES = 0.5, 0.5, 24
_BATCHES_OF_READINGS = 16


class SharkLearner(Learner):
    """A `Learner` whose player is a shark. Its network is the master's, and stays as it is.

    If `first` is a shark, the reader starts from that one's.
    """

    def __init__(
        self,
        recipe: Recipe,
        master: Policy,
        first: Policy | None = None,
        kept: Policy | None = None,
    ) -> None:
        tells_of(get_game(recipe.game))
        if not isinstance(master, MasterPolicy):
            raise BidzooError(f'A shark needs a master, and "{recipe.master}" is none.')
        self.master, self.values = master, master.values.copy()
        self.values.open_appraisal = self.values.game.open_appraisal
        self.reader = Reader(master.open_policy.encoder, np.random.default_rng(recipe.seed))
        if recipe.secret_values:
            self.values.networks |= secret_values_of(kept or recipe.secret_values, self.values.game)
        if first:
            if not (isinstance(first, SharkPolicy) and first.reader.encoder is self.reader.encoder):
                raise BidzooError("init must be a shark whose master reads the same features.")
            self.reader.layers.update(
                {name: each.copy() for name, each in first.reader.layers.items()}
            )
        super().__init__(load_recipe(recipe), master.network, [master])

    def _list_stages(self, self_play: SelfPlay) -> list[Stage]:
        share, options = self.recipe.value_share or VALUE_SHARE, self.recipe.game_options()
        network, rest = self.master.open_policy, 1 - share
        foresight = _Foresight(self.reader, self.values, network, options)
        lookahead = Lookahead(
            self.values, odds_of(network, self.values.game), EFFORT, foresight.odds
        )
        reading = Reading(self.reader, network, options, length_of(self, rest), self.compute, rest)
        foreseeing = _Foreseeing(
            self.values, foresight, lookahead, [network], options, length=length_of(self, share),
            rate=VALUE_RATE, compute=self.compute, share=share,
            settled=SECRET if self.recipe.secret_values else (),
        )  # fmt: skip
        return [reading, foreseeing]

    def policy(self, name: str = "learner") -> SharkPolicy:  # type: ignore[override]
        reader, options = Reader(self.reader.encoder, self._reader()), self.recipe.game_options()[0]
        network = cast(NetworkPolicy, super().policy(name))
        return SharkPolicy(self.master, reader, self.values.copy(), network, name, options)

    def save(self, path: Path, **more: object) -> None:
        values = {"values": halved(self.master.values), "lone": halved(self.values)}
        groups, about = values | {"reader": self._reader()}, about_shark(self.master, self.values)
        super().save(path, groups=groups, extra=about, **more)

    def state(self) -> dict[str, Tensor]:
        return super().state() | flattened(
            {"values": self.values.state(), "reader": self._reader()}
        )

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        groups = grouped(tensors)
        self.values.restore(groups.get("values", {}))
        self.reader.trainable()[1].load_state_dict(groups["reader"])
        super().restore(tensors)

    def _reader(self) -> dict[str, Tensor]:
        return self.reader.trainable()[1].state_dict()


class _Foresight:
    """Answers rivals who choose as foreseen, from the evidence of another game drawn at random."""

    lone = 0

    def __init__(
        self, reader: Reader, values: Values, master: Policy, options: Sequence[Options]
    ) -> None:
        self.values, self.master, self._reader, self._options = values, master, reader, options
        self.readings: dict[int, tuple[Floats, Floats]] = {}
        """For each player count: the evidence on tables of rivals at secret rounds, and styles."""
        self.shift = 0
        """Which of those styles the first position of a plan meets."""

    def plan(self, tables: Tables, rng: np.random.Generator, *, rough: bool = False) -> Plan:
        rows, legal = tables.rows, open_choices(tables)
        sights = sights_of(tables.game, tables.observe(rows, "recall", 0 * rows)[0])
        evidence, _ = self._read(legal.shape[1])
        evidence = evidence[rng.integers(len(evidence), size=len(rows))]
        mixes, own = self._reader.forecast(sights, evidence, legal[:, 1:]), legal[:, 0]
        return best_plan(*sampled_prospects(tables, self.values, 0, own, mixes, ROUGH_SAMPLES, rng))

    def odds(self, tables: Tables, rows: Ints, origins: Ints) -> Floats | Doubles:
        _, styles = self._read(int(tables.counts[0]))
        return self._reader.odds(styles)(tables, rows, origins + self.shift)

    @torch.inference_mode()
    def _read(self, n: int) -> tuple[Floats, Floats]:
        if n not in self.readings:
            reader, rng, found = self._reader, np.random.default_rng(n), []
            options = [each for each in self._options if each.num_players == n]
            batches = (options * _BATCHES_OF_READINGS)[:_BATCHES_OF_READINGS]
            for each in watch(
                reader.encoder, Population(reader.game, self.master, rng), batches, rng
            ):
                turns = np.unique(choices(reader.game, each.now, n - 1).turns)
                found.append(
                    each.read(reader.trainable()[0])[0].numpy()[
                        turns if len(turns) else slice(None)
                    ]
                )
            evidence = np.concatenate(found)
            self.readings[n] = evidence, reader.styles(evidence[rng.permutation(len(evidence))])
        return self.readings[n]


class _Foreseeing(Induction):
    """The values of a lone seat that answers the reader's forecasts, among the population."""

    planner: _Foresight

    def warm_up(self) -> None:
        super().warm_up()
        self.planner.readings.clear()  # The reader has yet to learn.

    def work(
        self, iteration: int, progress: float, rng: np.random.Generator
    ) -> tuple[int, Metrics]:
        master = self.planner.master
        self.policies = [Population(self.values.game, master, rng), master]
        self.planner.shift = int(rng.integers(2**31))
        return super().work(iteration, progress, rng)


def train_shark(
    recipe: PathLike | Recipe, out: PathLike, *, master: PathLike | None = None,
    log: Callable[[str], None] = lambda _line: None, **overrides: object,
) -> None:  # fmt: skip
    """Trains a shark for a game that has tells. `train` does the same in a run that can resume.

    Args:
        recipe: The length of the whole, and the rules to train under.
        out: The checkpoint to write. It is written at each tenth of the way.
        master: The master to build on, by default the recipe's, or else the game's shipped one.
        log: Gets a line of text after each piece of work.
        **overrides: Keys of the recipe.

    Raises:
        BidzooError: If the game has no tells or no master, or the recipe is wrong.
    """
    recipe = load_recipe(recipe, master=master, **overrides)
    recipe = load_recipe(recipe, master=recipe.master or "master")
    tells_of(get_game(recipe.game))
    sources = (source for source in (recipe.master, recipe.init) if source)
    learner, saved = SharkLearner(recipe, *(load_policy(each, recipe.game) for each in sources)), 0
    for metrics in learner.rounds():
        stage = "values" if metrics.pop("stage") else "reader"
        log(f"{stage}: " + ", ".join(f"{name} {value:.3f}" for name, value in metrics.items()))
        if int(10 * learner.fraction) > saved:
            saved = int(10 * learner.fraction)
            learner.save(Path(out))
