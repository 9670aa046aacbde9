"""Thinking ahead: values, and the graph and the matrix that solve a round by them."""

from bidzoo_training.planning._graph import folded
from bidzoo_training.planning._lookahead import (
    RESPONSE,
    Effort,
    Lookahead,
    MoveModel,
    drawn,
    luck_from,
)
from bidzoo_training.planning._matrix import Plan, choosers_turns, matrices, open_choices, played
from bidzoo_training.planning._memory import PlanMemory, observation_keys, recall_keys
from bidzoo_training.planning._plans import (
    BestResponse,
    Equilibrium,
    Planner,
    best_plan,
    equilibria,
)
from bidzoo_training.planning._sampled import sampled_prospects
from bidzoo_training.planning._solver import prospects, solve
from bidzoo_training.planning._survey import contradicted, imagined, survey
from bidzoo_training.planning._values import OVER, SECRET, Values
