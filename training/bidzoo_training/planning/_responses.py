"""The ways to find a best response to a frozen policy: training, planning, and both together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from threading import Event
from typing import Any

import numpy as np

from bidzoo import Policy, get_game
from bidzoo.errors import BidzooError
from bidzoo.kit import Game
from bidzoo.policies import has_memory, policy_name
from bidzoo_training.algorithms import Compute
from bidzoo_training.networks import Network, adapted
from bidzoo_training.planning._budget import Budget
from bidzoo_training.planning._induction import learn_values
from bidzoo_training.planning._plans import BestResponse
from bidzoo_training.planning._players import MasterPolicy, PlanningPolicy
from bidzoo_training.planning._survey import survey
from bidzoo_training.planning._values import Values
from bidzoo_training.recipes import Recipe, load_recipe
from bidzoo_training.selfplay import Judge, Learner, Progress

PLANNING, BOTH, TRAINING = "planning", "both", "training"
WEIGHTS = {PLANNING: 4, BOTH: 3, TRAINING: 3}
"""How the methods that are tried divide the budget, in the order in which they run."""
NAME = "best response"

# The learner sits alone at every table, and ends with almost no entropy: it has nothing to hide.
_BEST_RESPONSE = {
    "every_action": True,
    "scripted_share": 0,
    "snapshot_share": 0,
    "opponent_share": 1,
    "alone_share": 1,
    "final_entropy": 0.02,
}
# Only one seat learns, hence more games. A budget can be small, hence many short steps.
_STEPS = {"games": 1536, "minibatch": 2048, "muon_rate": 0.02, "learning_rate": 0.003}
_FINE_TUNING = {"margin_bonus": 0, "entropy_coef": 0.02, "muon_rate": 0.004, "learning_rate": 0.001}
_REFINING_RATE = 0.25


def obstacles(game: Game, options: Any, frozen: Policy, observation: str) -> dict[str, str]:
    """Why each method that cannot be used against this policy cannot."""
    found, sizes = survey(game, options), game.fields.sizes
    if has_memory(frozen):
        reason = f"a planner cannot tell what {policy_name(frozen)} remembers"
    elif sizes[observation] < sizes["recall"]:
        reason = "a planner needs the recall observation"
    elif found.private:
        reason = f"the players of {game.title} have secrets that outlast a round"
    elif found.obstacle:
        reason = found.obstacle
    elif not found.opening_only:
        return {BOTH: f"{game.title} has no opening of open choices to train"}
    else:
        return {}
    return {PLANNING: reason, BOTH: reason}


def own_weights(start: str, frozen: Policy, observation: str) -> Network | None:
    """The frozen policy's network as a response needs it, unless that starts from scratch."""
    try:
        if not isinstance(network := getattr(frozen, "network", None), Network):
            raise BidzooError(f'{policy_name(frozen)} has no weights to start from. Use "scratch".')
        wanted = {"observation": observation, "every_action": True}
        return None if start == "scratch" else adapted(network, **wanted)
    except BidzooError:
        if start == "policy":
            raise
        return None


def response_recipe(game: Game, frozen: Policy, fine_tunes: bool, given: dict[str, Any]) -> Recipe:
    """The game's default recipe, turned on one opponent."""
    changes = _BEST_RESPONSE | _STEPS | (_FINE_TUNING if fine_tunes else {})
    return load_recipe(load_recipe(game.name), **changes, opponents=[policy_name(frozen)], **given)


@dataclass
class Responses:
    """Finds one response after another, each on its share of the recipe's budget."""

    recipe: Recipe
    frozen: Policy
    network: Network | None
    """The weights that a trained response starts from. Without them, values start afresh too."""
    report: Callable[[Progress], None]
    steps: int = 0
    seconds: float = 0
    trained: Learner | None = None
    """The learner of the method `training`, once that has run."""
    _done: float = 0

    def find(self, methods: list[str], stop: Event) -> dict[str, Policy]:
        """A response by each method, or by those that began before `stop` was set."""
        found: dict[str, Any] = {}
        for method in methods:
            share = WEIGHTS[method] / sum(WEIGHTS[each] for each in methods)
            if method == PLANNING:
                found[method] = self._plan(share, stop)
            elif method == BOTH:
                planner, options = found[PLANNING].planner, self.recipe.game_options()[0]
                opening = self._train(share, stop, planner.values.judge).policy(NAME)
                found[method] = PlanningPolicy(planner, opening, NAME, options)
            else:
                self.trained = self._train(share, stop)
                found[method] = self.trained.policy(NAME)
            self._done += share
            if stop.is_set():
                break
        return found

    def measuring(self, done: int, most: int) -> None:
        """Reports on the games that follow the search."""
        speed = self.steps / (self.seconds or 1)
        self.report(Progress(self._done, self.steps, speed, {}, measured=done / most))

    def _plan(self, share: float, stop: Event) -> PlanningPolicy:
        recipe, frozen = self._part(share), self.frozen
        (options,), game = recipe.game_options(), get_game(recipe.game)
        known = frozen.values if isinstance(frozen, MasterPolicy) and self.network else None
        planner = BestResponse(known.copy() if known else Values(game), frozen)
        opening = frozen.open_policy if isinstance(frozen, PlanningPolicy) else frozen
        budget = Budget(seconds=recipe.minutes and 60 * recipe.minutes, steps=recipe.steps)
        rng, rate = np.random.default_rng(recipe.seed), _REFINING_RATE if known else 1
        with Compute(recipe).threads():
            for _ in learn_values(planner, opening, [options], budget, rng, rate=rate):
                speed = budget.steps / budget.seconds
                self._tell(Progress(budget.spent, budget.steps, speed, {"planning": 1}), share)
                if stop.is_set():
                    break
        self.steps, self.seconds = self.steps + budget.steps, self.seconds + budget.seconds
        return PlanningPolicy(planner, opening, NAME, options)

    def _train(self, share: float, stop: Event, judge: Judge | None = None) -> Learner:
        rival = self.frozen
        if judge and isinstance(rival, PlanningPolicy):
            rival = rival.open_policy  # The same open moves, without a look for secret ones.
        learner = Learner(self._part(share), self.network, [rival], judge)
        for _ in learner.rounds(stop):
            self._tell(learner.report(), share)
        self.steps, self.seconds = self.steps + learner.steps, self.seconds + learner.seconds
        return learner

    def _part(self, share: float) -> Recipe:
        minutes, steps = self.recipe.minutes, self.recipe.steps
        length = {"minutes": minutes and minutes * share, "steps": steps and ceil(steps * share)}
        return self.recipe.model_copy(update=length)

    def _tell(self, part: Progress, share: float) -> None:
        whole = self._done + share * part.fraction
        self.report(replace(part, fraction=whole, steps=self.steps + part.steps))
