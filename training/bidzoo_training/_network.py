"""The network: one trunk for all phases and player counts, a policy head and a critic."""

from typing import Literal

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from bidzoo_training._encoder import Encoder


class Architecture(BaseModel):
    """All that it takes to rebuild a network around a checkpoint's weights."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    encoding: int
    """The version of the game's encoding, or 0 for the raw observation and actions."""
    observation: Literal["table", "recall", "both"]
    width: int = Field(ge=1, le=4096)
    depth: int = Field(ge=1, le=16)
    critic_width: int = Field(ge=1, le=4096)


class Network(nn.Module):
    """Reads rows as `Encoder` lays them out. Only the critic reads the part that is hidden."""

    def __init__(self, architecture: Architecture, encoder: Encoder) -> None:
        super().__init__()
        self.architecture, self.encoder = architecture, encoder
        width = architecture.width
        inputs = [encoder.actor_width] + [width] * (architecture.depth - 1)
        self.trunk = nn.ModuleList(nn.Linear(size, width) for size in inputs)
        self.policy = nn.Linear(width, encoder.num_moves)
        self.critic = nn.Linear(width, architecture.critic_width)
        self.critic_hidden = nn.Linear(encoder.hidden_width, architecture.critic_width, bias=False)
        self.value = nn.Linear(architecture.critic_width, 1)

    @torch.no_grad()
    def initialise(self, seed: int) -> None:
        """Orthogonal weights, with small heads so that play starts out uniform."""
        generator = torch.Generator().manual_seed(seed)
        gains = {self.policy: 0.01, self.value: 0.1}
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.orthogonal_(layer.weight, gains.get(layer, 1.0), generator)
                if layer.bias is not None:
                    layer.bias.zero_()

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the moves, and the mover's expected reward."""
        state = self._read(rows)
        critic = self.critic(state) + self.critic_hidden(rows[:, self.encoder.actor_width :])
        return self.policy(state).float(), self.value(_relu(critic)).squeeze(1).float()

    def logits(self, rows: Tensor) -> Tensor:
        return self.policy(self._read(rows)).float()

    def _read(self, rows: Tensor) -> Tensor:
        state = rows[:, : self.encoder.actor_width]
        for layer in self.trunk:
            state = _relu(layer(state))
        return state


def _relu(values: Tensor) -> Tensor:
    # The same function as relu, whose own gradient is many times slower in bfloat16 on a CPU.
    return nn.functional.leaky_relu_(values, 0) if values.requires_grad else values.relu_()
