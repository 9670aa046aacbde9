"""Information-set Monte Carlo tree search, as a policy that the arena can seat.

In this folder, run: bidzoo arena for_sale ismcts:Ismcts heuristic --games 40
"""

import copy
from dataclasses import asdict

import numpy as np

import bidzoo


class Node:
    """What one player has tried in one information set, and how much they won by it."""

    def __init__(self, mask):
        self.actions = np.flatnonzero(mask)
        self.visits, self.wins = np.zeros((2, len(self.actions)))

    def select(self, exploration):
        """UCB1. The visit counts at once, so that other worlds of the wave try other actions."""
        visits = self.visits + 1e-9  # An action that was never tried comes first.
        bonus = exploration * np.sqrt(np.log(2 + visits.sum()) / visits)
        choice = np.argmax(self.wins / visits + bonus)
        self.visits[choice] += 1
        return choice


class Ismcts:
    """Each simulation has a world of its own. A wave of them is played side by side."""

    observation = "recall"

    def __init__(self, game="for_sale", waves=16, width=32, exploration=0.3, playout="heuristic"):
        self.game, self.waves, self.width, self.exploration = game, waves, width, exploration
        self.playout = bidzoo.load_policy(playout, game)
        self.options = {}

    def under(self, options):
        """The arena tells it the rules, since an observation may not show them all."""
        twin = copy.copy(self)
        twin.options = asdict(options)
        return twin

    def act(self, observations, action_masks, rng):
        return [self.search(*row, rng) for row in zip(observations, action_masks, strict=True)]

    def search(self, observation, mask, rng):
        root = Node(mask)
        tree = {observation.tobytes(): root}  # What a mover sees names their information set.
        for _ in range(self.waves):
            worlds = bidzoo.Worlds(self.game, observation, self.width, rng, **self.options)
            self.simulate(worlds, tree, rng)
        return root.actions[root.visits.argmax()]

    def simulate(self, worlds, tree, rng):
        """Each world follows the tree, adds one node to it, and is then played out."""
        in_tree, path = np.ones(self.width, bool), []
        while not worlds.over.all():
            (seen, masks), movers = worlds.observe("recall"), worlds.movers
            actions = self.playout.act(seen, masks, rng)
            for world in np.flatnonzero(in_tree & (masks.sum(axis=1) > 1)):
                if node := tree.get(seen[world].tobytes()):
                    choice = node.select(self.exploration)
                    actions[world] = node.actions[choice]
                    path.append((node, choice, world, movers[world]))
                else:
                    tree[seen[world].tobytes()] = Node(masks[world])
                    in_tree[world] = False
            worlds.play(actions)
        shares = worlds.win_shares
        for node, choice, world, mover in path:
            node.wins[choice] += shares[world, mover]
