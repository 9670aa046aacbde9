"""Seats OpenSpiel's IS-MCTS among random players, and then runs its MCCFR on the same game."""

import argparse

import numpy as np
from open_spiel.python.algorithms import ismcts, mcts
from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver

from bidzoo.openspiel import load_game

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale")
parser.add_argument("--simulations", type=int, default=50, help="for each move of IS-MCTS")
parser.add_argument("--iterations", type=int, default=20, help="of MCCFR")
args = parser.parse_args()

game = load_game(args.game, num_players=3)
rng = np.random.RandomState(0)
bot = ismcts.ISMCTSBot(
    game, mcts.RandomRolloutEvaluator(1, rng), 1.0, args.simulations, random_state=rng
)
bot.set_resampler(lambda state, player: state.resample_from_infostate(player, rng.rand))

state = game.new_initial_state()
while not state.is_terminal():
    # All of a chance node's outcomes are equally likely, so one line serves chance and rivals.
    searching = state.current_player() == 0
    state.apply_action(bot.step(state) if searching else rng.choice(state.legal_actions()))
print(state)
print("Returns, with IS-MCTS as player_0:", state.returns())

# So few iterations only show that it runs: the policy stays close to uniform.
solver = OutcomeSamplingSolver(game)
for _ in range(args.iterations):
    solver.iteration()
state = game.new_initial_state()
while state.is_chance_node():
    state.apply_action(rng.choice(state.legal_actions()))
policy = solver.average_policy().action_probabilities(state)
print("MCCFR opens with:", {state.action_to_string(a): f"{p:.0%}" for a, p in policy.items()})
