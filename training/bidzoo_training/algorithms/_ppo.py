"""Proximal policy optimisation (Schulman et al., arXiv 1707.06347)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bidzoo_training.algorithms._algorithm import Algorithm
from bidzoo_training.algorithms._compiled_ppo import MEASURES, Lessons, backpropagate
from bidzoo_training.algorithms._decisions import Decisions, Minibatch
from bidzoo_training.networks import CompiledMlp


class PPO(Algorithm):
    """`algorithm="ppo"`. Its settings are keys of the recipe."""

    advantage_mean, advantage_scale, value_scale = 0.0, 1.0, 1.0

    @property
    def entropy_coef(self) -> float:
        return self.recipe.entropy_coef * self.recipe.final_entropy**self.fraction

    def update(self, decisions: Decisions, rng: np.random.Generator) -> dict[str, float]:
        self.advantage_mean = float(decisions.advantages.mean())
        self.advantage_scale = float(decisions.advantages.std() + 1e-8)
        if self.recipe.reward != "win":  # Or large rewards would let the critic drown the policy.
            self.value_scale = max(1.0, float(np.square(decisions.outcomes).mean()))
        unexplained = decisions.advantages.var() / (decisions.returns.var() + 1e-12)
        if mlp := self._compiled():
            measured = self._update_compiled(mlp, decisions, rng)
        else:
            measured = super().update(decisions, rng)
        return measured | {
            "explained_variance": float(1 - unexplained),
            "entropy_coef": self.entropy_coef,
        }

    def loss(self, batch: Minibatch) -> tuple[Tensor, dict[str, Tensor]]:
        recipe = self.recipe
        log_probs, values = self.evaluate(batch)
        log_ratio = log_probs.T.gather(0, batch.picked[None])[0] - batch.log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - recipe.clip, 1 + recipe.clip)
        advantages = self._scaled_advantages(batch)
        policy_loss = -torch.min(ratio * advantages, clipped * advantages).mean()
        value_loss = torch.nn.functional.mse_loss(values, batch.returns)
        penalty, measures = self.penalty(batch, log_probs)
        loss = policy_loss + recipe.value_coef / self.value_scale * value_loss + penalty
        with torch.no_grad():
            return loss, {"policy_loss": policy_loss, "value_loss": value_loss} | measures | {
                "kl": (ratio - 1 - log_ratio).mean(),
                "clip_fraction": (clipped != ratio).float().mean(),
            }

    def penalty(self, batch: Minibatch, log_probs: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """What keeps the policy mixed, and numbers to log. Here it is the entropy, negated."""
        entropies = -(log_probs.T.exp() * log_probs.T).sum(0)
        return -(self.entropy_coefs(batch) * entropies).mean(), {"entropy": entropies.mean()}

    def entropy_coefs(self, batch: Decisions) -> Tensor:
        """The penalty's weight for each decision."""
        others = torch.where(batch.secret, 1.0, 1.0 - self.recipe.sharpening * self.fraction**2)
        return torch.where(batch.exposed, self.recipe.secret_entropy, others) * self.entropy_coef

    def _scaled_advantages(self, batch: Decisions) -> Tensor:
        weights = torch.where(batch.exposed, self.recipe.secret_weight, 1.0)
        return (batch.advantages - self.advantage_mean) / self.advantage_scale * weights

    def warm_up(self, decisions: Decisions) -> None:
        if mlp := self._compiled():
            next(self._gradients(mlp, decisions, np.random.default_rng(0)))

    def _compiled(self) -> CompiledMlp | None:
        """The short cut past autograd. A subclass gets none, as its loss may be another."""
        return self.compute.compiled(self.network) if type(self) is PPO else None

    @np.errstate(all="ignore")  # The optimiser reports a run that diverges.
    def _update_compiled(
        self, mlp: CompiledMlp, decisions: Decisions, rng: np.random.Generator
    ) -> dict[str, float]:
        measured = []
        for measures in self._gradients(mlp, decisions, rng):
            self.optimiser.step()
            measured.append(measures)
        return dict(zip(MEASURES, np.mean(measured, axis=0).tolist(), strict=True))

    def _gradients(
        self, mlp: CompiledMlp, decisions: Decisions, rng: np.random.Generator
    ) -> Iterator[Any]:
        """For each minibatch, gives the weights the gradient of `loss`, and yields its measures."""
        recipe, chances = self.recipe, np.empty_like(decisions.logits[0])
        tensors = Decisions(*map(torch.from_numpy, vars(decisions).values()))
        lessons = Lessons(
            decisions.moves, decisions.picked, decisions.log_probs, decisions.returns,
            self._scaled_advantages(tensors).numpy(), self.entropy_coefs(tensors).numpy(),
        )  # fmt: skip
        coefs = float(recipe.clip), recipe.value_coef / self.value_scale
        for share, _ in self._shares(decisions, rng):
            chosen, measures = np.sort(share.numpy()), np.zeros(len(MEASURES))
            mlp.load()
            backpropagate(mlp.workspace, decisions.rows, lessons, chosen, *coefs, chances, measures)
            mlp.set_gradients()
            yield measures
