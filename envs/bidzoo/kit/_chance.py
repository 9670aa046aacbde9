"""Chance that belongs to the deal.

Every card and die of a game has a slot, a number that says what is drawn. Its outcome is a pure
function of the game's key and that slot, so nothing that players choose can shift later luck.
A scripted deal fixes the outcomes of some slots, and the key supplies the others.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidzoo.kit._bits import nth, size, span
from bidzoo.kit._compile import Record, kernel, rule

UNSCRIPTED = -1

Deal = tuple[NDArray[np.int8], NDArray[np.int64]]
"""The scripted outcome of each slot, and a log with a row (slot, outcome, choices) for each draw.

Either may be empty. Rules only pass a deal on to `draw` and `roll`.
"""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@rule
def mix(key: Any, counter: Any) -> Any:
    """Output number `counter` of the SplitMix64 generator that starts at `key`."""
    z = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@rule
def deal_key(seed: Any, lane: Any, episode: Any) -> Any:
    """The key of a game: number `episode` in row `lane` of a batch. A single game is in lane 0."""
    return mix(mix(mix(seed, 0), lane), episode)


def deal_keys(seed: int, lanes: Any, episodes: Any = 0) -> NDArray[np.uint64]:
    """`deal_key` for plain Python, over arrays of lanes and episodes."""
    with np.errstate(over="ignore"):
        return np.atleast_1d(deal_key(seed, lanes, episodes))


@kernel
def _compiled_key(seed: Any, episode: int) -> Any:
    return deal_key(seed, 0, episode)


def single_key(seed: int, episode: int) -> int:
    """`deal_key` in lane 0, for plain Python, many times faster than through `deal_keys`."""
    return int(_compiled_key(np.uint64(seed), episode))


@rule
def _luck(key: Any, slot: int) -> Any:
    """A slot may be negative, which plain Python lets pass only in a NumPy integer."""
    return mix(key, np.int64(slot))


@rule
def below(key: Any, slot: int, count: int) -> Any:
    """A number from 0 to `count - 1`, each as likely."""
    return np.int64(((_luck(key, slot) >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@rule
def uniform(key: Any, slot: int) -> Any:
    """A number in [0, 1)."""
    return np.int64(_luck(key, slot) >> np.uint64(11)) * 2.0**-53


@rule
def _settle(game: Record, deal: Deal, slot: int, choices: int, outcome: int) -> int:
    script, log = deal
    if slot < game.scripted and script[slot] != UNSCRIPTED:
        outcome = script[slot]
    if game.logged < len(log):
        row = log[game.logged]
        row[0], row[1], row[2] = slot, outcome, choices
        game.logged += 1
    return outcome


@rule
def draw(game: Record, deal: Deal, slot: int, choices: int) -> int:
    """One member of the set `choices`, each as likely: a card from a deck, or a seat."""
    return _settle(game, deal, slot, choices, nth(choices, below(game.key, slot, size(choices))))


@rule
def roll(game: Record, deal: Deal, slot: int) -> int:
    """The face of a six-sided die."""
    return _settle(game, deal, slot, span(1, 6), 1 + below(game.key, slot, 6))
