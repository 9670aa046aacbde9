"""The network that reads rivals. Each move adds to the evidence on a rival, as in Bayes' rule."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from bidzoo.kit import Game
from bidzoo_training.shark._clues import Choices, Clues, choices, tells_of

EVIDENCE = 24
"""The numbers kept on a rival's open moves, and again on its secret ones."""
_WIDTH, _TRAITS = 96, 32


class Reader(nn.Module):
    """One for all rivals. Evidence is `[turn, rival, 2 * EVIDENCE]`, summed over a game so far."""

    def __init__(self, game: Game) -> None:
        super().__init__()
        self.game, tells = game, tells_of(game)
        deeds, choice = tells.deeds.itemsize // 4, tells.choice.itemsize // 4
        self.deed = _layers(deeds, _WIDTH, 64, EVIDENCE)
        self.pick = _layers(choice, 64, 64, EVIDENCE)
        self.doubt = _layers(2 * EVIDENCE, 48, 1)
        # A choice is as likely as its traits suit the rival's taste.
        self.traits = _layers(choice, _WIDTH, _WIDTH, _TRAITS)
        self.taste = _layers(4 * EVIDENCE, _WIDTH, _TRAITS)

    def weigh(self, clues: Clues) -> Tensor:
        """What these clues add to the evidence."""
        open_moves, secret = torch.zeros(2, *clues.deeds.shape[:2], EVIDENCE)
        moved, picks = clues.deeds.any(axis=2), clues.picks
        deeds = self.deed(torch.from_numpy(clues.deeds[moved]))
        picked = self.pick(torch.from_numpy(picks.features))
        open_moves = open_moves.index_put(_indices(*np.nonzero(moved)), deeds)
        secret = secret.index_put(_indices(picks.turns, picks.rivals), picked)
        return torch.cat([open_moves, secret], 2) / 2

    def master_odds(self, evidence: Tensor) -> Tensor:
        """`[turn, rival]`: the log odds that its open moves are a master's."""
        return self.doubt(_with_table(evidence[..., :EVIDENCE])).squeeze(2)

    def log_chances(self, evidence: Tensor, offered: Choices) -> Tensor:
        """`[turn, rival, action]`, for a rival that is no master. Only those `offered` count."""
        turns, rivals, actions = _indices(offered.turns, offered.rivals, offered.actions)
        tastes = self.taste(_with_table(evidence)).flatten(0, 1)
        tastes = tastes.index_select(0, turns * evidence.shape[1] + rivals)
        appeal = (self.traits(torch.from_numpy(offered.features)) * tastes).sum(1)
        logits = torch.full((*evidence.shape[:2], len(self.game.actions)), -60.0)
        return logits.index_put((turns, rivals, actions), appeal.clamp(-50, 50)).log_softmax(2)

    @torch.inference_mode()
    def forecast(self, sights: Any, evidence: Any, legal: Any) -> NDArray[np.float32]:
        """`[turn, rival, action]`: the chance of each of the `legal` actions, in a secret round."""
        offered = choices(self.game, sights, evidence.shape[1])
        chances = self.log_chances(torch.from_numpy(evidence), offered).exp().numpy()
        chances = (chances + 1e-9) * legal
        return chances / chances.sum(axis=2, keepdims=True)


def _with_table(evidence: Tensor) -> Tensor:
    """Rivals at one table often play alike, so each is read beside the evidence on them all."""
    return torch.cat([evidence, (evidence.sum(1, keepdim=True) / 3).expand_as(evidence)], 2)


def _indices(*arrays: Any) -> tuple[Tensor, ...]:
    return tuple(map(torch.from_numpy, arrays))


def _layers(*sizes: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU(True))]
    return nn.Sequential(*layers[:-1])
