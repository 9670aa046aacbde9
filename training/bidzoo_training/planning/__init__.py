"""Thinking ahead: search, equilibria and best responses."""

from bidzoo_training.planning._budget import Budget
from bidzoo_training.planning._exploit import Exploit, exploit
from bidzoo_training.planning._induction import learn_values
from bidzoo_training.planning._master import MasterLearner, load_master
from bidzoo_training.planning._matrix import Matrix, copied, matrices, open_choices, played
from bidzoo_training.planning._plans import BestResponse, Equilibrium, Plan, Planner
from bidzoo_training.planning._players import MasterPolicy, PlanningPolicy, imagined
from bidzoo_training.planning._search import DEFAULT_ROLLOUTS, SearchPolicy
from bidzoo_training.planning._solver import prospects, solve
from bidzoo_training.planning._values import Values

__all__ = [
    "DEFAULT_ROLLOUTS", "BestResponse", "Budget", "Equilibrium", "Exploit", "MasterLearner",
    "MasterPolicy", "Matrix", "Plan", "Planner", "PlanningPolicy", "SearchPolicy", "Values",
    "copied", "exploit", "imagined", "learn_values", "load_master", "matrices", "open_choices",
    "played", "prospects", "solve",
]  # fmt: skip
