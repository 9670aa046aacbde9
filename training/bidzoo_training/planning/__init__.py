"""Thinking ahead: values, the planners that use them, masters and best responses.

Playing needs no PyTorch. Only the names that train load it.
"""

from typing import TYPE_CHECKING

from bidzoo_training._lazy import loaded_at_first_use
from bidzoo_training.planning._budget import Budget
from bidzoo_training.planning._files import (
    About as About,
    about_master as about_master,
    load_master,
    master_in as master_in,
)
from bidzoo_training.planning._graph import folded as folded
from bidzoo_training.planning._lookahead import (
    RESPONSE as RESPONSE,
    Lookahead as Lookahead,
    Odds as Odds,
    odds_of as odds_of,
)
from bidzoo_training.planning._matrix import Matrix, Plan, copied, matrices, open_choices, played
from bidzoo_training.planning._planned_response import planned_response as planned_response
from bidzoo_training.planning._plans import (
    BestResponse,
    Equilibrium,
    Planner,
    best_plan as best_plan,
)
from bidzoo_training.planning._players import MasterPolicy, PlanningPolicy
from bidzoo_training.planning._search import DEFAULT_ROLLOUTS, SearchPolicy
from bidzoo_training.planning._solver import prospects, solve
from bidzoo_training.planning._survey import imagined
from bidzoo_training.planning._values import SECRET as SECRET, Values

if TYPE_CHECKING:
    from bidzoo_training.planning._exploit import Exploit, exploit
    from bidzoo_training.planning._induction import Induction as Induction, learn_values
    from bidzoo_training.planning._master import (
        MasterLearner,
        halved as halved,
        length_of as length_of,
        secret_values_of as secret_values_of,
    )

__all__ = [
    "DEFAULT_ROLLOUTS", "BestResponse", "Budget", "Equilibrium", "Exploit", "MasterLearner",
    "MasterPolicy", "Matrix", "Plan", "Planner", "PlanningPolicy", "SearchPolicy", "Values",
    "copied", "exploit", "imagined", "learn_values", "load_master", "matrices", "open_choices",
    "played", "prospects", "solve",
]  # fmt: skip

__getattr__ = loaded_at_first_use(__name__, {
    "_exploit": ("Exploit", "exploit"),
    "_induction": ("Induction", "learn_values"),
    "_master": ("MasterLearner", "halved", "length_of", "secret_values_of"),
})  # fmt: skip
