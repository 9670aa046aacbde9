"""Takes the luck out of a block's results."""

import threading
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from bidzoo.engine import Rows, Tables
from bidzoo.errors import BidzooError
from bidzoo.kit import Game
from bidzoo.kit.arrays import Doubles, Floats, Ints
from bidzoo.policies import CheckedProbabilities, has_probabilities
from bidzoo_training.arena._luck.measure import Appraise, measure_luck
from bidzoo_training.arena._play.blocks import Abandoned, Block, Outcome, start_block

# The first guess at a slope counts as much as a deal whose luck is this large.
_PRIOR_LUCK = 0.3
# In standard errors, which the mean of true luck hardly ever goes beyond.
_MOST_DRIFT = 5.5


class _Doubt(Exception):
    """Names an entrant whose `probabilities` are not the chances by which it chose."""


def with_luck(
    game: Game, block: Block, seed: int, outcome: Outcome, appraise: Appraise,
    abandon: threading.Event | None = None,
) -> Outcome:  # fmt: skip
    """The outcome, with the luck of each seat whose results are kept, and any more `doubted`."""
    lineup, players = block.lineup, block.players
    asked = {
        player: (entrant, CheckedProbabilities(entrant.policy, game))
        for player, entrant in enumerate(lineup.entrants)
        if has_probabilities(entrant.policy) and entrant.name not in outcome.doubted
    }

    def odds_of(games: Rows, tables: Tables, rows: Rows, actions: Ints) -> Floats:
        odds, legal = np.zeros((len(rows), len(game.actions)), np.float32), tables.legal[rows]
        choosing = np.where(legal & (legal - 1), players[games, tables.movers[rows]], -1)
        for player, (entrant, chances) in asked.items():
            if abandon and abandon.is_set():
                raise Abandoned
            if len(own := np.flatnonzero(choosing == player)):
                seen = tables.observe(rows[own], entrant.policy.observation)
                stated = None
                with entrant.turn, suppress(BidzooError):
                    stated = chances.stated(*seen, actions[own])
                if stated is None:
                    raise _Doubt(entrant.name)
                odds[own] = stated
        return odds

    kept, luck = players < len(lineup.followed), np.zeros(outcome.win_shares.shape)
    tables, seats = start_block(game, block, seed), np.nonzero(kept)[1].reshape(block.games, -1)
    rng, told = np.random.default_rng(block.seeds(seed).spawn(1)[0]), odds_of if asked else None
    try:
        found = measure_luck(tables, lineup.options, outcome.moves, seats, appraise, rng, told)
    except _Doubt as doubt:
        outcome = outcome._replace(doubted=outcome.doubted.union(doubt.args))
        return with_luck(game, block, seed, outcome, appraise, abandon)
    luck[kept.reshape(luck.shape)] = found.ravel()
    return outcome._replace(luck=luck)


@dataclass(frozen=True)
class Slopes:
    """How far each figure of a deal moves with its luck, by least squares over the deals so far.

    A deal is adjusted with the slopes of the deals before it, which its own luck cannot sway. So
    the figures stay unbiased, and where luck explains nothing it soon adds no noise.
    """

    sums: Doubles | float = 0.0
    """Of 1, the figure, the luck, their product and the luck's square, for each figure."""
    drifted: bool = False
    """Whether the luck has strayed too far from a mean of zero. Later deals then keep theirs."""

    def corrections(
        self, figures: Doubles, luck: Doubles, guesses: Doubles
    ) -> tuple[Doubles, "Slopes"]:
        """What to take from `figures[deal, figure]`, and the slopes with these deals counted."""
        terms = np.stack([np.ones_like(luck), figures, luck, figures * luck, luck**2], axis=1)
        totals = self.sums + np.cumsum(terms, axis=0)
        count, figure, lucky, product, square = np.moveaxis(totals - terms, 1, 0)
        count, prior = np.maximum(count, 1), _PRIOR_LUCK**2
        together, spread = product - figure * lucky / count, square - lucky**2 / count
        slopes = (together + prior * guesses) / (spread + prior)
        strayed = lucky[:, 0] ** 2 > _MOST_DRIFT**2 * (square[:, 0] + 1)
        drifted = np.logical_or.accumulate(strayed) | self.drifted
        return slopes * luck * ~drifted[:, None], Slopes(totals[-1], bool(drifted[-1]))
