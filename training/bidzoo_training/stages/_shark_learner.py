"""Trains a shark on top of a master: first its reader, and then its values by that reader."""

from collections.abc import Mapping, Sequence
from threading import Lock

import numpy as np
import torch
from torch import Tensor

from bidzoo import Policy, get_game
from bidzoo.engine import Tables
from bidzoo.errors import BidzooError
from bidzoo.kit.arrays import Doubles, Floats, Ints, Options
from bidzoo_training.planning import (
    SECRET,
    Effort,
    Lookahead,
    Plan,
    Values,
    best_plan,
    open_choices,
    sampled_prospects,
)
from bidzoo_training.players import (
    MasterPolicy,
    Reader,
    SharkPolicy,
    choices,
    model_of,
    sights_of,
    tells_of,
)
from bidzoo_training.portable import grouped
from bidzoo_training.recipes import Recipe, load_recipe
from bidzoo_training.stages._crowd import Crowd
from bidzoo_training.stages._induction import Induction
from bidzoo_training.stages._learner import Learner
from bidzoo_training.stages._master_learner import length_of, secret_values_of, tensors_of
from bidzoo_training.stages._reading import Reading, watch
from bidzoo_training.stages._self_play import Metrics, SelfPlay, Stage

VALUE_SHARE, VALUE_RATE, ROUGH_SAMPLES = 0.5, 0.5, 24
EFFORT = Effort(
    temperature=0.008, later_temperature=0.008, later_least=0.04, lowest=3, positions=200
)
"""Its forecasts are not exact, so it stays anchored to the master's network."""
_BATCHES_OF_READINGS = 16


class SharkLearner(Learner):
    """A `Learner` whose player is a shark. Its network is the master's, and stays as it is.

    If `first` is a shark, the reader and the values start from that one's.
    """

    def __init__(
        self,
        recipe: Recipe,
        master: Policy,
        first: Policy | None = None,
        kept: Policy | None = None,
    ) -> None:
        tells_of(get_game(recipe.game))
        if isinstance(master, SharkPolicy):
            master = master.master
        if not isinstance(master, MasterPolicy):
            raise BidzooError(f'A shark needs a master, and "{recipe.master}" is none.')
        self.master, self.values = master, master.round_values.copy()
        self.values.open_appraisal = self.values.game.open_appraisal
        encoder = master.open_policy.encoder
        self.reader = Reader.drawn(encoder, np.random.default_rng(recipe.seed))
        if first:
            if not (isinstance(first, SharkPolicy) and first.reader.encoder is encoder):
                raise BidzooError("init must be a shark whose master reads the same features.")
            self.reader = Reader(encoder, first.reader.weights())
            if first.round_values.appraisal is self.values.appraisal:
                self.values.networks |= first.round_values.copy().networks
        if kept:
            self.values.networks |= secret_values_of(kept)
        super().__init__(load_recipe(recipe), master.network, [master])

    def _list_stages(self, self_play: SelfPlay) -> list[Stage]:
        share, options = self.recipe.value_share or VALUE_SHARE, self.recipe.game_options()
        network, rest = self.master.open_policy, 1 - share
        crowd = Crowd(self.values.game, network)
        foresight = _Foresight(self.reader, self.values, crowd, options)
        lookahead = Lookahead(
            self.values, model_of(network, self.values.game), EFFORT, foresight.probabilities
        )
        reading = Reading(self.reader, crowd, options, length_of(self, rest), self.compute, rest)
        foreseeing = _Foreseeing(
            self.values,
            foresight,
            lookahead,
            [crowd, network],
            options,
            length=length_of(self, share),
            rate=VALUE_RATE * self.recipe.value_rate,
            compute=self.compute,
            share=share,
            settled=SECRET if self.recipe.secret_values else (),
        )
        return [reading, foreseeing]

    def policy(self, name: str = "learner") -> SharkPolicy:  # type: ignore[override]
        reader = Reader(self.reader.encoder, self.reader.weights())
        values = self.values.as_stored()
        return SharkPolicy(super().policy(name), self.master, reader, values, EFFORT)

    def state(self) -> dict[str, Tensor]:
        own = tensors_of(values=self.values.weights(), reader=self.reader.weights())
        return super().state() | own

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        groups = grouped(tensors)
        self.values.restore(groups.get("values", {}))
        self.reader.trainable()[1].load_state_dict(groups["reader"])
        super().restore(tensors)


class _Foresight:
    """Answers opponents who choose as foreseen, from the evidence of a game drawn at random."""

    lone = 0

    def __init__(
        self, reader: Reader, values: Values, crowd: Crowd, options: Sequence[Options]
    ) -> None:
        self.values, self._crowd, self._reader, self._options = values, crowd, reader, options
        self.readings: dict[int, tuple[Floats, Floats]] = {}
        """By player count: the evidence on tables of opponents at secret rounds, and styles."""
        self._reading = Lock()
        self.shift = 0
        """Which of those styles the first position of a plan meets."""

    def plan(self, tables: Tables, rng: np.random.Generator) -> Plan:
        rows, legal = tables.rows, open_choices(tables)
        sights = sights_of(tables.game, tables.observe(rows, "recall", 0 * rows)[0])
        evidence, _ = self._read(legal.shape[1])
        evidence = evidence[rng.integers(len(evidence), size=len(rows))]
        mixes, own = self._reader.forecast(sights, evidence, legal[:, 1:]), legal[:, 0]
        return best_plan(*sampled_prospects(tables, self.values, 0, own, mixes, ROUGH_SAMPLES, rng))

    def probabilities(self, tables: Tables, rows: Ints, origins: Ints) -> Floats | Doubles:
        _, styles = self._read(int(tables.counts[0]))
        return self._reader.move_model(styles)(tables, rows, origins + self.shift)

    @torch.inference_mode()
    def _read(self, n: int) -> tuple[Floats, Floats]:
        with self._reading:  # Or each thread would watch the same games.
            if n not in self.readings:
                reader, rng, found = self._reader, np.random.default_rng(n), []
                options = [each for each in self._options if each.num_players == n]
                batches = (options * _BATCHES_OF_READINGS)[:_BATCHES_OF_READINGS]
                for watched in watch(reader.encoder, self._crowd, batches, rng):
                    at_each_turn = watched.read(reader.trainable()[0])[0].numpy()
                    secret = np.unique(choices(reader.game, watched.now, n - 1).turns)
                    found.append(at_each_turn[secret] if len(secret) else at_each_turn)
                evidence = np.concatenate(found)
                self.readings[n] = evidence, reader.styles(evidence[rng.permutation(len(evidence))])
        return self.readings[n]


class _Foreseeing(Induction):
    """The values of a lone seat that answers the reader's forecasts, among the crowd."""

    planner: _Foresight

    def warm_up(self) -> None:
        super().warm_up()
        self.planner.readings.clear()  # The reader has yet to learn.

    def work(
        self, iteration: int, progress: float, rng: np.random.Generator
    ) -> tuple[int, Metrics]:
        self.planner.shift = int(rng.integers(2**31))
        return super().work(iteration, progress, rng)
