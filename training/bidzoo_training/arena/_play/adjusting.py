"""Takes the luck out of a block's results."""

import threading
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import Rows, Tables
from bidzoo.kit import Game
from bidzoo.policies import has_probabilities
from bidzoo_training.arena._luck.chances import Chances
from bidzoo_training.arena._luck.measure import Appraise, measure_luck
from bidzoo_training.arena._play.blocks import Abandoned, Block, Outcome, start_block
from bidzoo_training.arena._play.entrants import Entrant

# The first guess at a slope counts as much as a deal whose luck is this large.
_PRIOR_LUCK = 0.3


def with_luck(
    game: Game,
    block: Block,
    seed: int,
    outcome: Outcome,
    appraise: Appraise,
    abandon: threading.Event | None = None,
) -> Outcome:
    """The outcome, with the luck of each seat whose results are kept."""
    lineup, players = block.lineup, block.players
    kept = players < len(lineup.followed)
    seats = np.nonzero(kept)[1].reshape(block.games, -1)
    tellers = {
        player: partial(_tell, entrant, abandon)
        for player, entrant in enumerate(lineup.entrants)
        if has_probabilities(entrant.policy)
    }
    doubted: list[str] = []
    while True:
        rng = np.random.default_rng(block.seeds(seed).spawn(1)[0])
        tables, chances = start_block(game, block, seed), Chances(tellers, players)
        told = chances if tellers else None
        found = measure_luck(tables, lineup.options, outcome.moves, seats, appraise, rng, told)
        if not chances.doubted():
            break
        for player in chances.doubted():
            doubted.append(lineup.entrants[player].name)
            del tellers[player]
    luck = np.zeros(outcome.win_shares.shape)
    luck[kept.reshape(luck.shape)] = found.ravel()
    return outcome._replace(luck=luck, doubted=tuple(doubted))


def _tell(entrant: Entrant, abandon: threading.Event | None, tables: Tables, rows: Rows) -> Any:
    if abandon and abandon.is_set():
        raise Abandoned
    policy: Any = entrant.policy
    with entrant.turn:
        return policy.probabilities(*tables.observe(rows, policy.observation))


@dataclass(frozen=True)
class Slopes:
    """How far each figure of a deal moves with its luck, by least squares over the deals so far.

    A deal is adjusted with the slopes of the deals before it, which its own luck cannot sway. So
    the figures stay unbiased, and where luck explains nothing it soon adds no noise.
    """

    sums: Any = 0.0
    """Of 1, the figure, the luck, their product and the luck's square, for each figure."""

    def corrections(
        self, figures: Any, luck: Any, guesses: Any
    ) -> tuple[NDArray[np.float64], "Slopes"]:
        """What to take from `figures[deal, figure]`, and the slopes with these deals counted."""
        terms = np.stack([np.ones_like(luck), figures, luck, figures * luck, luck**2], axis=1)
        totals = self.sums + np.cumsum(terms, axis=0)
        count, figure, lucky, product, square = np.moveaxis(totals - terms, 1, 0)
        count, prior = np.maximum(count, 1), _PRIOR_LUCK**2
        together, spread = product - figure * lucky / count, square - lucky**2 / count
        slopes = (together + prior * guesses) / (spread + prior)
        return slopes * luck, Slopes(totals[-1])
