"""Trains a master, whose checkpoint holds a network for open moves and values for secret ones."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bidzoo import Policy, get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game
from bidzoo.policies import ScriptedPolicy
from bidzoo_training.networks import (
    Network,
    flattened,
    grouped,
    load_checkpoint,
    policy_for,
)
from bidzoo_training.planning._budget import Budget
from bidzoo_training.planning._induction import learn_values
from bidzoo_training.planning._plans import Equilibrium
from bidzoo_training.planning._players import MasterPolicy
from bidzoo_training.planning._survey import survey
from bidzoo_training.planning._values import Values
from bidzoo_training.recipes import Recipe
from bidzoo_training.selfplay import Learner, SelfPlay, Stage

FORMAT_VERSION = 1
_STEPS_A_ROUND = 100_000


class MasterLearner(Learner):
    """Spends a recipe's `value_share` on the values, one player count after another.

    Where all open choices come before the secret ones, the values come first, and self-play then
    stops each game at its first secret round and pays what the values foresee. Elsewhere
    self-play comes first, on whole games. A game with no open choices needs none.
    """

    def __init__(
        self, recipe: Recipe, network: Network | None = None,
        opponents: Sequence[Policy] | None = None,
    ) -> None:  # fmt: skip
        game = get_game(recipe.game)
        surveys = [survey(game, options) for options in dict.fromkeys(recipe.game_options())]
        if obstacle := next((each.obstacle for each in surveys if each.obstacle), None):
            raise BidzooError(f"A master cannot be trained, since {obstacle}.")
        self.values = Values(game)
        self._values_last = any(each.open_after for each in surveys)
        is_judged = not self._values_last and any(each.open_before for each in surveys)
        self._share = recipe.value_share if is_judged or self._values_last else 1
        self._counts, self._counts_done = sorted(set(recipe.players)), 0
        self._last_whole: dict[str, Tensor] | None = None
        """The state before the player count in hand, where a stopped run goes on from."""
        super().__init__(recipe, network, opponents, self._judge if is_judged else None)
        if self.network.memory_size or self.compute.size > 1:
            raise BidzooError("A master trains in one process, and on a network without memory.")

    def _judge(self, tables: Any, rows: Any, is_learner: Any) -> Any:
        return self.values.judge(tables, rows, np.zeros_like(is_learner))

    def _plan(self, self_play: SelfPlay) -> list[Stage]:
        self_play.share = 1 - self._share
        return [self_play] if self._share < 1 else []

    def _progress(self, stage: Stage) -> float:
        earlier = 0 if self._values_last else self._share
        return min(max((self._spent - earlier) / stage.share, 0), 1)

    @property
    def fraction(self) -> float:
        is_done = self._counts_done == len(self._counts) and super().fraction == 1
        return 1 if is_done else min(self._spent, 0.999)

    def rounds(self, stop: Event | None = None) -> Iterator[dict[str, float]]:
        stop = stop or Event()
        if self._values_last:
            yield from super().rounds(stop)
        while self._counts_done < len(self._counts) and not stop.is_set():
            yield from self._learn_next_count(stop)
        yield from super().rounds(stop)

    def _learn_next_count(self, stop: Event) -> Iterator[dict[str, float]]:
        recipe, game, n = self.recipe, self.values.game, self._counts[self._counts_done]
        share = self._share * recipe.players.count(n) / len(recipe.players)
        seconds, steps = recipe.minutes and 60 * recipe.minutes * share, (recipe.steps or 0) * share
        self._last_whole = {name: tensor.clone() for name, tensor in self.state().items()}
        budget, earlier = Budget(seconds=seconds, steps=steps), (self.steps, self.seconds)
        options = [each for each in recipe.game_options() if each.num_players == n]
        # A master must be ready for any rival's open moves.
        styles = [ScriptedPolicy(game, s).varied() for s in game.styles if not s.held_out]
        work = learn_values(
            Equilibrium(self.values), super().policy(), options[: len(recipe.options)], budget,
            np.random.default_rng([recipe.seed, n]), others=styles,
        )  # fmt: skip
        with self.compute.threads():
            for _ in work:
                if stop.is_set():
                    return
                if earlier[0] + budget.steps - self.steps >= _STEPS_A_ROUND:
                    self.steps = earlier[0] + min(budget.steps, int(steps or budget.steps))
                    self.seconds = earlier[1] + budget.seconds
                    yield {}
        # Counted in full, even if the values needed less, so that self-play gets just its share.
        self.steps = earlier[0] + (int(np.ceil(steps)) or budget.steps)
        self.seconds = earlier[1] + max(budget.seconds, seconds or 0)
        self._counts_done, self._last_whole = self._counts_done + 1, None
        yield {}

    def policy(self, name: str = "learner") -> Any:
        options = self.recipe.game_options()[0]
        return MasterPolicy(self.values.copy(), super().policy(name), name, options)

    def save(self, path: Path, **more: Any) -> None:
        about = {"format_version": FORMAT_VERSION, "appraisal": self.values.appraisal.version}
        super().save(path, groups={"values": self.values.state()}, extra={"master": about}, **more)

    def state(self) -> dict[str, Tensor]:
        own = {"values": self.values.state(), "master": {"done": torch.tensor(self._counts_done)}}
        return self._last_whole or super().state() | flattened(own)

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        super().restore(tensors)
        groups = grouped(tensors)
        self.values.restore(groups.get("values", {}))
        self._counts_done = int(groups["master"]["done"])


def load_master(path: PathLike, game: str | Game, *, name: str | None = None) -> MasterPolicy:
    """The master's checkpoint at `path` as a player of `game`, called `name` or by its path."""
    network, info, groups = load_checkpoint(path, get_game(game))
    values, about = Values(network.game), info.extra.get("master")
    if not isinstance(about, dict):
        raise BidzooError(f"{path} is not a master's checkpoint: it holds no values.")
    if about != {"format_version": FORMAT_VERSION, "appraisal": values.appraisal.version}:
        raise BidzooError(
            f"The values in {path} have another format, or another appraisal of "
            f"{network.game.title}, than this bidzoo. Upgrade it, or train the master again."
        )
    try:
        values.restore(groups.get("values", {}))
        options = network.game.make_options(**info.rules[0])
    except (RuntimeError, ValueError, IndexError):
        raise BidzooError(f"{path} is damaged: its values do not fit the game.") from None
    if not all(tensor.isfinite().all() for tensor in values.state().values()):
        raise BidzooError(f"{path} is damaged: some of its values' weights are not finite.")
    name = name or str(path)
    return MasterPolicy(values, policy_for(network, name, None, Path(path), info), name, options)
