"""SOAP (Vyas et al., arXiv 2409.11321): Adam along the principal axes of a matrix's gradients.

A game's features go together, as cash does with the room to raise. Along these axes they do not,
so a layer learns their fine differences as fast as their common trend.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

MOMENTUM, MEMORY = 0.9, 0.99
WARM_UP_STEPS = 20
STEPS_BETWEEN_TURNS = 40
LONGEST_SIDE = 1024
"""Finding a side's axes takes the cube of its length, so a larger matrix should not be given."""


class Soap(torch.optim.Optimizer):
    """Trains the keys of `layers`, each with its bias, if it has one, as one more column.

    The axes change only in `turn`, so processes can average all of the state in between.
    """

    def __init__(self, layers: Mapping[Tensor, Tensor | None], lr: float) -> None:
        super().__init__(list(layers), {"lr": lr})
        self._layers = layers

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix, bias in self._layers.items():
            weights = [matrix] if bias is None else [matrix, bias]
            if all(weight.grad is None for weight in weights):
                continue
            gradient = torch.column_stack(
                [torch.zeros_like(each) if each.grad is None else each.grad for each in weights]
            )
            state = self.state[matrix] = self.state[matrix] or _first_state(gradient)
            step = state["step"].add_(1).item()
            state["row_products"].addmm_(gradient, gradient.T, beta=MEMORY)
            state["column_products"].addmm_(gradient.T, gradient, beta=MEMORY)

            rows, columns = state["row_axes"], state["column_axes"]
            along = rows @ gradient @ columns.T
            mean = state["mean"].lerp_(along, 1 - MOMENTUM)
            square = state["square"].lerp_(along.square_(), 1 - MEMORY)
            unbiased = (1 - MEMORY**step) ** 0.5 / (1 - MOMENTUM**step)
            rate = group["lr"] * unbiased * min(1, step / WARM_UP_STEPS)
            change = rows.T @ (mean / square.sqrt().add_(1e-8)) @ columns
            for weight, part in zip(weights, change.split(matrix.shape[1], dim=1), strict=True):
                if weight.grad is not None:
                    weight.sub_(part.view_as(weight), alpha=rate)

    def turn(self) -> bool:
        """Finds stale axes anew, and carries Adam's moments over. Says whether there were any."""
        turned = False
        for state in self.state.values():
            step, last = state["step"].item(), state["last_turn"].item()
            if step - last > min(last, STEPS_BETWEEN_TURNS):
                rows = _turn(state["row_axes"], state["row_products"])
                columns = _turn(state["column_axes"], state["column_products"])
                state["mean"] = rows @ state["mean"] @ columns.T
                state["square"] = rows.square() @ state["square"] @ columns.square().T
                state["last_turn"].fill_(step)
                turned = True
        return turned


def _first_state(matrix: Tensor) -> dict[str, Tensor]:
    rows, columns = (matrix.new_ones(size).diag() for size in matrix.shape)
    return {
        "step": torch.zeros(()),
        "last_turn": torch.zeros(()),
        "mean": torch.zeros_like(matrix),
        "square": torch.zeros_like(matrix),
        "row_axes": rows,
        "column_axes": columns,
        "row_products": torch.zeros_like(rows),
        "column_products": torch.zeros_like(columns),
    }


def _turn(axes: Tensor, products: Tensor) -> Tensor:
    """Puts the eigenvectors of `products` in the rows of `axes`. Returns the turn between them."""
    # Single precision can fail to converge, and some GPUs have no other.
    found = torch.linalg.eigh(products.cpu().double()).eigenvectors.T.float().to(axes.device)
    turn = found @ axes.T
    axes.copy_(found)
    return turn
