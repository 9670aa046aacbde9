"""Who sits at the learner's tables: itself, earlier selves, scripted players and fixed policies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bidzoo import Policy, get_game
from bidzoo.errors import BidzooError
from bidzoo.kit.arrays import Ints
from bidzoo.policies import Population, Seating
from bidzoo_training.networks import Network
from bidzoo_training.players import policy_for
from bidzoo_training.recipes import Recipe

LEARNER, SCRIPTED = 0, 1
MAX_SNAPSHOTS = 20


class League:
    """Draws opponents in the recipe's shares. `opponents` are those of `opponent_share`."""

    def __init__(self, recipe: Recipe, opponents: Sequence[Policy] = ()) -> None:
        if recipe.opponent_share and not opponents:
            raise BidzooError("opponent_share is above 0, but there are no opponents.")
        weights = np.array(recipe.opponent_weights)
        if len(weights) not in (0, len(opponents)):
            raise BidzooError(
                f"There are {len(weights)} opponent_weights for {len(opponents)} opponents."
            )
        self._weights = weights / weights.sum() if len(weights) else None
        self._game, self._recipe = get_game(recipe.game), recipe
        self.opponents = list(opponents)
        # Styles that are never seated need not be compiled.
        game = self._game if recipe.scripted_share else replace(self._game, styles=(), sparring=())
        self.population = Population(game)
        self.snapshots: list[Network] = []
        """The learner at each twentieth of the run so far."""

    def remember(self, network: Network, fraction: float) -> None:
        """Keeps a copy of the learner's network, if one is due at this point of the run."""
        due = min(int(fraction * MAX_SNAPSHOTS) + 1, MAX_SNAPSHOTS)
        if self._recipe.snapshot_share and len(self.snapshots) < due:
            self.snapshots.append(network.copy("cpu"))

    def seat(self, counts: Ints, rng: np.random.Generator) -> Seating:
        """Seats games with these player counts. `LEARNER` and `SCRIPTED` have no policy.

        An iteration has one earlier self and one fixed opponent, so that each moves in few, large
        calls. Only the recipe's `opponent_draw` changes that.
        """
        recipe, num_games = self._recipe, len(counts)
        kinds = [
            (recipe.snapshot_share, self._earlier_self),
            (recipe.opponent_share, self._opponent),
        ]
        shares = [recipe.scripted_share] + [share for share, _ in kinds if share]
        opponents = [None] + [draw(rng) for share, draw in kinds if share]
        kind = np.searchsorted(np.cumsum(shares), rng.random(num_games), side="right")
        opponent = np.where(kind < len(opponents), SCRIPTED + kind, LEARNER)

        alone = rng.random(num_games) < recipe.alone_share
        own_seats = np.where(alone, 1, rng.integers(1, counts))
        seats = np.arange(self._game.players[-1])
        lots = rng.random((num_games, len(seats)))
        lots[seats >= counts[:, None]] = np.inf
        is_learner = lots.argsort(axis=1).argsort(axis=1) < own_seats[:, None]
        players = np.where(is_learner, LEARNER, opponent[:, None])
        if recipe.opponent_share and recipe.opponent_draw != "round":
            shape = num_games, len(seats) if recipe.opponent_draw == "seat" else 1
            drawn = rng.choice(len(self.opponents), shape, p=self._weights)
            players = np.where(players == len(opponents), players + drawn, players)
            opponents[-1:] = self.opponents
        return Seating([None, *opponents], players)

    def _earlier_self(self, rng: np.random.Generator) -> Policy:
        return policy_for(self.snapshots[rng.integers(len(self.snapshots))], "an earlier self")

    def _opponent(self, rng: np.random.Generator) -> Policy:
        return self.opponents[rng.choice(len(self.opponents), p=self._weights)]
