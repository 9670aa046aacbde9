"""The one way to fit a network to examples: for values, a master's network, a reader and luck."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from bidzoo_training.algorithms._muon import Muon
from bidzoo_training.algorithms._optimiser import DivergedError
from bidzoo_training.algorithms._state import restored, state_of
from bidzoo_training.threads import without_subnormals

ADAM_RATE, MUON_RATE = 0.003, 0.008
_NARROWEST_FOR_MUON = 24
_END = 1.005


class Fitter:
    """Muon for the hidden layers, and Adam for the rest. `rate` multiplies both learning rates."""

    def __init__(self, module: nn.Module, rate: float = 1) -> None:
        self.module = module
        weights = [w for w in module.parameters() if w.requires_grad]
        hidden = [w for w in weights if w.ndim == 2 and min(w.shape) >= _NARROWEST_FOR_MUON]
        others = [w for w in weights if w not in set(hidden)]
        self._optimisers: list[torch.optim.Optimizer] = []
        if others:
            self._optimisers.append(torch.optim.Adam(others, rate * ADAM_RATE, fused=True))
        if hidden:
            self._optimisers.append(Muon(hidden, rate * MUON_RATE))

    @staticmethod
    def rate_at(rate: float, progress: float) -> float:
        """Muon's learning rate, which is the one to log."""
        return rate * MUON_RATE * (_END - progress)

    def fit(self, losses: Iterable[Tensor], progress: float) -> float:
        """Steps down each loss in turn, and gives their mean.

        The learning rates fall in a straight line, to nearly nothing at a `progress` of 1.
        """
        found = []
        for loss in losses:
            found.append(loss.item())
            if not math.isfinite(found[-1]):
                raise DivergedError
            self.module.zero_grad()
            loss.backward()
            for optimiser in self._optimisers:
                optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * (_END - progress)
                with without_subnormals():
                    optimiser.step()
        return sum(found) / len(found)

    def state(self) -> dict[str, Tensor]:
        """What the optimisers remember."""
        return state_of(self._optimisers)

    def restore(self, tensors: dict[str, Tensor]) -> None:
        restored(self._optimisers, tensors, torch.device("cpu"))
