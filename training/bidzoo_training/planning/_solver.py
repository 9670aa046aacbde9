"""Finds an equilibrium of a round of secret choices, by optimistic mirror descent."""

import numpy as np

from bidzoo.kit import kernel, rule
from bidzoo.kit.arrays import Floats, Ints

Mixes = Floats
"""`[game, seat, choice]` is the chance that the seat makes that choice."""

ITERATIONS = 500
PACE, PACED_EVERY = 0.75, 10
"""The step is `PACE` over the payoffs' `_deviation`. A longer one makes the descent run in circles.
It must change smoothly with the mixes, or the result would depend on rounding."""
# These are for payoffs that span from 0 to 1. The entropy bonus damps the circles that are left,
# and fades as they die down.
FIRST_ENTROPY, LAST_ENTROPY = 0.06, 0.001
STEPS = 0.5, 5.0
"""The shortest and the longest step."""
CLOSE_ENOUGH = 2e-4
"""The sum of what the seats could gain by deviating, at which the search stops."""


def solve(chances: Floats, iterations: int = ITERATIONS) -> Mixes:
    """Finds mixed strategies from which no seat gains much by deviating.

    It treats all seats alike, and draws nothing, so players who solve the same round from their own
    seats agree on one equilibrium.

    `chances[game, choice of seat 0, choice of seat 1, ..., seat]` is that seat's chance of winning.
    """
    count, *sizes, n = chances.shape
    # Each seat's chances with its own choice last, which leaves long rows to add up.
    payoffs = np.stack(
        [np.moveaxis(chances[..., seat], 1 + seat, -1).reshape(count, -1) for seat in range(n)], 1
    )
    best, scratch = np.zeros((count, n, max(sizes)), np.float32), np.empty_like(payoffs[0, :2])
    work = np.empty((5, n, max(sizes)), np.float32)
    payoffs -= payoffs.min(axis=2, keepdims=True)  # Or their squares would round differences away.
    spans = payoffs.max(axis=(1, 2)) + 1e-6
    _descend(payoffs, payoffs**2, np.array(sizes), spans, iterations, STEPS, best, scratch, *work)
    return best


def prospects(chances: Floats, mixes: Mixes, seat: int) -> Floats:
    """`[game, choice, seat]`: the chances after each of a seat's choices, when the others mix."""
    left = np.moveaxis(chances, 1 + seat, -2)
    for other in range(chances.shape[-1]):
        if other != seat:
            left = np.einsum("gc...,gc->g...", left, mixes[:, other, : left.shape[1]])
    return left


@rule
def _average_opponents(
    payoff: Floats, sizes: Ints, mixes: Floats, seat: int, scratch: Floats, out: Floats
) -> None:
    """What each of the seat's choices is worth. It averages one opponent after another out."""
    source, length, side = payoff, len(payoff), 0
    for other in range(len(sizes)):
        if other != seat:
            length //= sizes[other]
            target = scratch[side]
            for index in range(length):
                target[index] = 0
            for choice in range(sizes[other]):
                weight, part = mixes[other, choice], source[choice * length :]
                if weight > 1e-6:
                    for index in range(length):
                        target[index] += weight * part[index]
            source, side = target, 1 - side
    for choice in range(sizes[seat]):
        out[choice] = source[choice]


@rule
def _softmax(logits: Floats, count: int, out: Floats) -> None:
    top, total = logits[0], np.float32(0)
    for choice in range(count):
        top = max(top, logits[choice])
    for choice in range(count):
        out[choice] = np.exp(max(logits[choice] - top, np.float32(-30)))
        total += out[choice]
    for choice in range(count):
        out[choice] /= total


@rule
def _regret(payoff_of: Floats, mix: Floats, count: int) -> float:
    top = mean = np.float32(0)
    for choice in range(count):
        top, mean = max(top, payoff_of[choice]), mean + mix[choice] * payoff_of[choice]
    return float(top - mean)


@rule
def _deviation(
    squares: Floats, sizes: Ints, mixes: Floats, payoff_of: Floats, scratch: Floats, spare: Floats
) -> float:
    """How far the opponents' mixes scatter the seats' payoffs, of which these are the `squares`."""
    variance = 0.0
    for seat in range(len(sizes)):
        _average_opponents(squares[seat], sizes, mixes, seat, scratch, spare[seat])
        for choice in range(sizes[seat]):
            variance += mixes[seat, choice] * (spare[seat, choice] - payoff_of[seat, choice] ** 2)
    return float(np.sqrt(max(variance, 1e-12)))


@kernel
def _descend(
    payoffs: Floats,
    squares: Floats,
    sizes: Ints,
    spans: Floats,
    iterations: int,
    steps: tuple[float, float],
    best: Floats,
    scratch: Floats,
    base: Floats,
    ahead: Floats,
    mixes: Floats,
    payoff_of: Floats,
    spare: Floats,
) -> None:
    """Keeps, for each game, the mixes with the least regret of all that the descent passes."""
    n, fading = len(sizes), (LAST_ENTROPY / FIRST_ENTROPY) ** (1 / iterations)
    for game in range(len(payoffs)):
        for seat in range(n):
            for choice in range(sizes[seat]):
                base[seat, choice] = ahead[seat, choice] = 0
        entropy, least = FIRST_ENTROPY, np.inf
        for iteration in range(iterations):
            for seat in range(n):
                _softmax(ahead[seat], sizes[seat], mixes[seat])
            regret = 0.0
            for seat in range(n):
                _average_opponents(
                    payoffs[game, seat], sizes, mixes, seat, scratch, payoff_of[seat]
                )
                regret += _regret(payoff_of[seat], mixes[seat], sizes[seat])
            if iteration % PACED_EVERY == 0:
                deviation = _deviation(squares[game], sizes, mixes, payoff_of, scratch, spare)
                step = min(max(PACE * spans[game] / deviation, steps[0]), steps[1])
            kept = 1 / (1 + step * entropy)
            for seat in range(n):
                for choice in range(sizes[seat]):
                    if regret < least:
                        best[game, seat, choice] = mixes[seat, choice]
                    # Optimism: play as if the same step came once more.
                    push = step / spans[game] * payoff_of[seat, choice]
                    base[seat, choice] = (base[seat, choice] + push) * kept
                    ahead[seat, choice] = (base[seat, choice] + push) * kept
            entropy, least = entropy * fading, min(least, regret)
            if least < CLOSE_ENOUGH:
                break
