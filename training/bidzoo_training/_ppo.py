"""The update: one pass of proximal policy optimisation over a round's decisions."""

import math

import numpy as np
import torch
from torch import Tensor

from bidzoo.errors import BidzooError
from bidzoo_training._compute import Compute
from bidzoo_training._encoder import ILLEGAL
from bidzoo_training._muon import Muon
from bidzoo_training._network import Network
from bidzoo_training._recipe import Recipe
from bidzoo_training._rollout import Decisions

MAX_GRADIENT_NORM = 1.0
MEASURES = ("policy_loss", "value_loss", "entropy", "kl", "clip_fraction")


class DivergedError(BidzooError):
    """The loss or its gradient stopped being finite."""


def _require_finite(is_finite: bool) -> None:
    if not is_finite:
        raise DivergedError("The loss is no longer finite. Try lower learning rates.")


class PPO:
    def __init__(self, recipe: Recipe, network: Network, compute: Compute) -> None:
        self._recipe, self._network, self._compute = recipe, network, compute
        hidden = [layer.weight for layer in (*network.trunk, network.critic) if recipe.muon_rate]
        others = [p for p in network.parameters() if not any(p is matrix for matrix in hidden)]
        fused = compute.device.type != "mps"
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.Adam(others, recipe.learning_rate, betas=(0.9, 0.99), fused=fused)
        ]
        if hidden:
            self._optimisers.append(Muon(hidden, recipe.muon_rate))

    def update(
        self, made: Decisions, progress: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """Learns from each decision once, and returns what it measured on the way."""
        recipe, compute = self._recipe, self._compute
        rate = 1 + (recipe.final_rate - 1) * progress
        entropy_coef = recipe.entropy_coef * recipe.final_entropy**progress
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate * optimiser.defaults["lr"]

        returns = made.values + made.advantages
        advantages = (made.advantages - made.advantages.mean()) / (made.advantages.std() + 1e-8)
        bonuses = np.where(made.exposed, recipe.secret_entropy, 1).astype(np.float32) * entropy_coef
        arrays = (made.rows, made.moves, made.picked, made.log_probs, advantages, returns, bonuses)
        columns = [compute.tensor(array) for array in arrays]
        order = rng.permutation(len(made))
        # Every process must take as many steps, though their rounds differ in length.
        count = math.ceil(compute.total(len(order))[0] / compute.size / recipe.minibatch)
        measured = torch.zeros(len(MEASURES), device=compute.device)
        for chosen in compute.minibatches(order, count):
            minibatch = [column.index_select(0, chosen) for column in columns]
            loss, measures = self._loss(*minibatch)
            self._descend(loss)
            measured += measures / count
        # No later loss checks the last step before its weights are saved.
        _require_finite(
            all(np.isfinite(x).all() for x in compute.infer(self._network, made.rows[:32]))
        )
        return dict(zip(MEASURES, measured.tolist(), strict=True)) | {
            "explained_variance": float(1 - made.advantages.var() / (returns.var() + 1e-12)),
            "entropy_coef": entropy_coef,
            "learning_rate": rate * recipe.learning_rate,
        }

    def _loss(
        self, rows: Tensor, moves: Tensor, picked: Tensor, old_log_probs: Tensor,
        advantages: Tensor, returns: Tensor, entropy_coefs: Tensor,
    ) -> tuple[Tensor, Tensor]:  # fmt: skip
        recipe = self._recipe
        with self._compute.precision():
            logits, values = self._network(rows)
        # With a row for each move, the softmax runs over long rows, which is several times faster.
        log_probs = torch.where(moves == ILLEGAL, -60.0, logits).T.contiguous().log_softmax(0)
        log_ratio = log_probs.gather(0, picked[None])[0] - old_log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - recipe.clip, 1 + recipe.clip)
        policy_loss = -torch.min(ratio * advantages, clipped * advantages).mean()
        value_loss = torch.nn.functional.mse_loss(values, returns)
        entropies = -(log_probs.exp() * log_probs).sum(0)
        loss = policy_loss + recipe.value_coef * value_loss - (entropy_coefs * entropies).mean()
        with torch.no_grad():
            kl, clip_fraction = (ratio - 1 - log_ratio).mean(), (clipped != ratio).float().mean()
            return loss, torch.stack([policy_loss, value_loss, entropies.mean(), kl, clip_fraction])

    def _descend(self, loss: Tensor) -> None:
        parameters = list(self._network.parameters())
        self._network.zero_grad()
        loss.backward()
        self._compute.average([p.grad for p in parameters if p.grad is not None])
        norm = torch.nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM, foreach=True)
        _require_finite(bool(norm.isfinite()))
        with self._compute.precision():  # For Muon's matrix products.
            for optimiser in self._optimisers:
                optimiser.step()

    def state(self) -> dict[str, Tensor]:
        """The optimisers' moments, by optimiser, parameter and name."""
        return {
            f"{number}.{index}.{name}": tensor
            for number, optimiser in enumerate(self._optimisers)
            for index, moments in optimiser.state_dict()["state"].items()
            for name, tensor in moments.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        states: list[dict[int, dict[str, Tensor]]] = [{} for _ in self._optimisers]
        for key, tensor in tensors.items():
            number, index, name = key.split(".")
            states[int(number)].setdefault(int(index), {})[name] = tensor
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
