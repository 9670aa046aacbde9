"""Trains a master: a network by self-play, and then values and that network by turns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from pydantic import ValidationError
from torch import Tensor

from bidzoo import Policy, get_game
from bidzoo.engine import Tables
from bidzoo.errors import BidzooError
from bidzoo.kit import known_keys
from bidzoo.kit.arrays import Bools, Floats, Ints, Options
from bidzoo.policies import ScriptedPolicy, rules_warning
from bidzoo_training.networks import Network
from bidzoo_training.planning import SECRET, Effort, Values, survey
from bidzoo_training.players import MasterPolicy, SharkPolicy, policy_for
from bidzoo_training.portable import Layers, flattened, grouped
from bidzoo_training.recipes import Recipe
from bidzoo_training.stages._budget import Budget
from bidzoo_training.stages._induction import Induction
from bidzoo_training.stages._learner import Learner
from bidzoo_training.stages._self_play import SelfPlay, Stage
from bidzoo_training.stages._teaching import Teaching


class Cycle(NamedTuple):
    """Values and then teaching. The shares are of the recipe's `value_share`."""

    values: float
    rate: float
    """A factor on the values' learning rates."""
    teaching: float


CYCLES = Cycle(0.32, 1.5, 0.08), Cycle(0.2, 0.7, 0.08), Cycle(0.32, 0.5, 0)


class MasterLearner(Learner):
    """A `Learner` whose player is a master. `values` are those that it has learnt so far.

    A game with no open choices needs no network, and spends all the run on its values.

    `first` and `kept` are the players that the recipe's `init` and `secret_values` name. It goes on
    from the values of a `first` that is a master. A resumed run has no need of either.
    """

    def __init__(
        self,
        recipe: Recipe,
        network: Network | None = None,
        opponents: Sequence[Policy] | None = None,
        first: Policy | None = None,
        kept: Policy | None = None,
    ) -> None:
        game = get_game(recipe.game)
        self._surveys = [survey(game, options) for options in recipe.game_options()]
        if obstacle := next((each.obstacle for each in self._surveys if each.obstacle), None):
            raise BidzooError(f"A master cannot be trained, since {obstacle}.")
        self.values = Values(game)
        if (
            isinstance(first, MasterPolicy)
            and first.round_values.appraisal is self.values.appraisal
        ):
            self.values.networks = first.round_values.copy().networks
        if kept:
            self.values.networks |= secret_values_of(kept)
            for options in recipe.game_options():
                if warning := rules_warning(kept, options):
                    raise BidzooError(f"secret_values must cover the run's rules. {warning}")
        for n, period in list(self.values.networks):
            if n not in recipe.players:
                del self.values.networks[n, period]
        plans_ahead = any(each.open or each.private_in_secret for each in self._surveys)
        self._effort = _effort_of(recipe) if plans_ahead else None
        # A master must be ready for any opponent's moves.
        self._styles = [ScriptedPolicy(game, s).varied() for s in game.styles if not s.held_out]
        # Where the secret rounds come last and their values are known, self-play can stop there.
        is_judged = recipe.secret_values and not any(each.open_after for each in self._surveys)
        super().__init__(recipe, network, opponents, self._judge if is_judged else None)

    def _judge(self, tables: Tables, rows: Ints, is_lone: Bools) -> Floats:
        return self.values.judge(tables, rows, np.zeros_like(is_lone))

    def _list_stages(self, self_play: SelfPlay) -> list[Stage]:
        if self.network.memory_size or self.recipe.observation == "history":
            raise BidzooError("A master trains on a network without memory or history.")
        if self._effort is None:
            return [self._induction(1)]
        share = self.recipe.value_share
        self_play.share = 1 - share
        stages: list[Stage] = [self_play]
        for cycle in CYCLES:
            stages.append(self._induction(share * cycle.values, cycle.rate))
            if cycle.teaching:
                stages.append(self._teaching(share * cycle.teaching))
        return stages

    def _teaching(self, share: float) -> Teaching:
        options, length = self.recipe.game_options(), length_of(self, share)
        return Teaching(
            self.average,
            self._master,
            self._styles,
            options,
            length,
            self.compute,
            share,
            self.recipe.teaching_rate,
        )

    def _induction(self, share: float, rate: float = 1) -> Induction:
        options = self.recipe.game_options()
        master = self._master(options[0])
        return Induction(
            self.values,
            master.planner,
            master.lookahead,
            [master.open_policy, *self._styles],
            options,
            length=length_of(self, share),
            rate=rate * self.recipe.value_rate,
            compute=self.compute,
            share=share,
            settled=SECRET if self.recipe.secret_values else (),
        )

    def _master(self, options: Options) -> MasterPolicy:
        """One that plays by the weights in training."""
        return MasterPolicy(policy_for(self.average, "master"), self.values, self._effort, options)

    def policy(self, name: str = "learner") -> MasterPolicy:  # type: ignore[override]
        options = self.recipe.game_options()[0]
        return MasterPolicy(super().policy(name), self.values.as_stored(), self._effort, options)

    def state(self) -> dict[str, Tensor]:
        return super().state() | tensors_of(values=self.values.weights())

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        self.values.restore(grouped(tensors).get("values", {}))
        super().restore(tensors)


def secret_values_of(player: Policy) -> dict[tuple[int, int], Layers]:
    """Copies of the networks by which this master or shark judges secret rounds."""
    if not (
        isinstance(player, MasterPolicy | SharkPolicy) and player.round_values.game.open_appraisal
    ):
        raise BidzooError(
            "secret_values needs a master or shark, of a game with an open_appraisal."
        )
    networks = player.round_values.networks.items()
    return {(n, period): layers.copy() for (n, period), layers in networks if period in SECRET}


def tensors_of(**groups: Mapping[str, Floats]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in flattened(groups).items()}


def _effort_of(recipe: Recipe) -> Effort:
    known_keys("key of effort", recipe.effort, Effort.model_fields)
    try:
        return Effort.model_validate(recipe.effort)
    except ValidationError as error:
        first = error.errors()[0]
        raise BidzooError(f"In effort, {first['loc'][0]}: {first['msg'].lower()}.") from None


def length_of(learner: Learner, share: float) -> Budget:
    """What each process has for this share of the run."""
    minutes, steps = learner.recipe.minutes, learner.recipe.steps
    whole = Budget(seconds=minutes and 60 * minutes, steps=steps and steps / learner.compute.size)
    return whole.part(share)
