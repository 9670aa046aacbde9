"""PSRO on Goofspiel: each new policy is trained against the equilibrium of those before it."""

import goofspiel
import numpy as np
from scipy.optimize import linprog

import bidzoo
from bidzoo_training import Learner, arena, load_recipe

GAME, RULES = goofspiel.GAME.name, {"num_players": 2, "cards": 4}
RESPONSE = {
    "steps": 40_000, "games": 256, "minibatch": 256, "width": 32, "opponent_share": 1,
    "opponent_draw": "table", "scripted_share": 0, "snapshot_share": 0, "average": 0,
    "entropy_coef": 0.1, "margin_bonus": 0,
}  # fmt: skip


def equilibrium(payoffs):
    """The weights of the rows whose worst column is best. All payoffs must be above 0."""
    ones = np.ones(len(payoffs))
    weights = linprog(ones, A_ub=-payoffs.T, b_ub=-ones).x.clip(0)
    return weights / weights.sum()


population, weights = [bidzoo.load_policy("heuristic", GAME)], np.ones(1)
for epoch in range(1, 7):
    recipe = load_recipe(GAME, seed=epoch, opponent_weights=weights, **RULES, **RESPONSE)
    learner = Learner(recipe, opponents=population)
    for _ in learner.rounds():
        pass
    population.append(learner.policy(f"response {epoch}"))
    population[-1].save(f"psro/response_{epoch}.safetensors")
    payoffs = arena.payoff_matrix(GAME, population, games=1000, **RULES)
    print(f"Response {epoch} wins {payoffs[-1, :-1] @ weights:.0%} against the mixture so far.")
    weights = equilibrium(1 + payoffs)

mixture = bidzoo.policies.Mixture(dict(zip(population, weights, strict=True)), GAME)
print(mixture.name, arena.play_matchup(GAME, mixture, "random", games=1000, **RULES), sep="\n")
