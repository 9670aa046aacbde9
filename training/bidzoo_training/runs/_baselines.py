"""The scripted players that a run is measured against. The held-out styles are not among them."""

from collections.abc import Iterator
from statistics import median_low

from bidzoo import Policy, get_game
from bidzoo_training.arena import Matchup, play_matchup
from bidzoo_training.grading import review
from bidzoo_training.recipes import Recipe


class Baselines:
    def __init__(self, recipe: Recipe) -> None:
        game = get_game(recipe.game)
        self._recipe = recipe
        self._styles = [*(style.name for style in game.styles if not style.held_out), "random"]
        self.name = self._styles[0]
        self.num_players = median_low(recipe.players)

    def check(self, policy: Policy) -> Matchup:
        """The policy alone among the main baseline: one point of the learning curve."""
        return self._play(policy, self.name, self.num_players, self._recipe.evaluation_games)

    def losses(self, policy: Policy) -> dict[str, float]:
        """The points that the policy loses among masters, if the recipe asks for a review."""
        recipe = self._recipe
        if not recipe.review_games:
            return {}
        found = review(
            recipe.game, policy, games=recipe.review_games, seed=recipe.seed,
            num_players=self.num_players, **recipe.options[0],
        )  # fmt: skip
        if found.interrupted:
            raise KeyboardInterrupt
        phases = {f"points_lost_in_{name}": loss.mean for name, loss in found.by_phase.items()}
        low, high = found.interval
        total = {"points_lost": found.points_lost, "points_lost_low": low, "points_lost_high": high}
        return total | phases

    def final(self, policy: Policy) -> Iterator[Matchup]:
        """The main baseline in both directions at each player count, and then the others."""
        games = self._recipe.evaluation_games
        for count in sorted(set(self._recipe.players)):
            yield self._play(policy, self.name, count, 5 * games)
            yield self._play(self.name, policy, count, 5 * games)
        for style in self._styles[1:]:
            yield self._play(policy, style, self.num_players, games)

    def _play(self, alone: Policy | str, field: Policy | str, count: int, games: int) -> Matchup:
        recipe = self._recipe
        return play_matchup(
            recipe.game, alone, field, num_players=count, games=games, seed=recipe.seed,
            **recipe.options[0],
        )  # fmt: skip
