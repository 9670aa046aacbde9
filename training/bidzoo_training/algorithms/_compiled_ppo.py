"""The gradient of `PPO.loss`, worked out by hand. A test holds it to what autograd finds."""

from typing import Any, NamedTuple

import numpy as np

from bidzoo.kit import kernel, rule
from bidzoo_training.networks import ILLEGAL, backward_pass, forward_pass

MEASURES = ("policy_loss", "value_loss", "entropy", "kl", "clip_fraction")


class Lessons(NamedTuple):
    """What the loss takes from each decision."""

    moves: Any
    picked: Any
    log_probs: Any
    returns: Any
    advantages: Any
    entropy_coefs: Any


@kernel
def backpropagate(
    space: Any, rows: Any, lessons: Any, chosen: Any, clip: float, value_coef: float, chances: Any,
    measures: Any,
) -> None:  # fmt: skip
    """Adds the gradient of the mean loss on the `chosen` rows to a `CompiledMlp`'s workspace.

    It adds the means of the `MEASURES` to `measures`. `chances` is room for one row of logits.
    """
    share, size = 1 / len(chosen), len(space.units)
    for first in range(0, len(chosen), size):
        block = chosen[first : first + size]
        logits, values = forward_pass(space, rows, block)
        _differentiate(lessons, block, share, clip, value_coef, logits, values, chances, measures)
        backward_pass(space, len(block))


@rule
def _differentiate(
    lessons: Any, block: Any, share: float, clip: float, value_coef: float, logits: Any,
    values: Any, chances: Any, measures: Any,
) -> None:  # fmt: skip
    """Overwrites the network's outputs for these lessons with the loss's gradients by them."""
    for index, row in enumerate(block):
        scores, moves, picked = logits[index], lessons.moves[row], lessons.picked[row]
        entropy = _log_softmax(scores, moves, chances)
        log_ratio = scores[picked] - lessons.log_probs[row]
        ratio, advantage = np.float64(np.exp(log_ratio)), lessons.advantages[row]
        clipped = min(max(ratio, 1 - clip), 1 + clip)
        pull = ratio * advantage * (ratio * advantage <= clipped * advantage)
        error = values[index] - lessons.returns[row]

        push, spread = np.float32(share * pull), np.float32(share * lessons.entropy_coefs[row])
        for move in range(len(moves)):
            scores[move] = chances[move] * (push + spread * (scores[move] + entropy))
        scores[picked] -= push
        values[index] = share * value_coef * 2 * error

        measures[0] -= share * min(ratio * advantage, clipped * advantage)
        measures[1] += share * error * error
        measures[2] += share * entropy
        measures[3] += share * (ratio - 1 - log_ratio)
        measures[4] += share * (clipped != ratio)


@rule
def _log_softmax(scores: Any, moves: Any, chances: Any) -> Any:
    """Turns logits into log-probabilities, and gives their entropy. Illegal moves get no chance."""
    top, total, entropy = np.float32(-np.inf), np.float32(0), np.float32(0)
    for move in range(len(moves)):
        top = max(top, scores[move]) if moves[move] != ILLEGAL else top
    for move in range(len(moves)):
        chances[move] = np.exp(scores[move] - top) if moves[move] != ILLEGAL else 0
        total += chances[move]
    log_total, scale = top + np.log(total), np.float32(1) / total
    for move in range(len(moves)):
        scores[move] -= log_total
        chances[move] *= scale
        entropy -= chances[move] * scores[move]
    return entropy
