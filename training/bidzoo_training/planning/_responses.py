"""The ways to find a best response to a frozen policy, each on its share of one budget."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import ceil
from threading import Event

import numpy as np

from bidzoo import Policy, get_game, load_policy
from bidzoo.errors import BidzooError
from bidzoo.kit import Game
from bidzoo.kit.arrays import Options
from bidzoo.policies import policy_name
from bidzoo_training import bundled
from bidzoo_training.algorithms import Compute
from bidzoo_training.networks import Network, adapted
from bidzoo_training.planning._budget import Budget
from bidzoo_training.planning._induction import Induction, spending
from bidzoo_training.planning._planned_response import (
    NAME,
    PLANNING,
    SEARCH,
    TOGETHER,
    obstacles,
    planned_response,
    quick_policy,
)
from bidzoo_training.planning._players import MasterPolicy, PlanningPolicy
from bidzoo_training.planning._survey import survey
from bidzoo_training.planning._values import SECRET, Values
from bidzoo_training.recipes import Recipe, load_recipe
from bidzoo_training.selfplay import Judge, Learner, Progress

BOTH, TRAINING = "both", "training"
WEIGHTS = {PLANNING: 4, BOTH: 3, TRAINING: 3, SEARCH: 3, TOGETHER: 4}
"""How the methods that are tried divide the budget, in the order in which they run."""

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
# Against a master, its values are nearly right, and rest on far more games than an attack plays.
_RATE_AGAINST_A_MASTER, _RATE_FROM_A_MASTER = 0.05, 0.4


def skipped_methods(
    game: Game, options: Options, frozen: Policy, observation: str
) -> dict[str, str]:
    """Why each method that does not fit the game, the policy or the observation does not."""
    skipped, found = obstacles(game, options, frozen), survey(game, options)
    if observation == "table" and game.fields.sizes["table"] < game.fields.sizes["recall"]:
        skipped = dict.fromkeys(
            (PLANNING, SEARCH, TOGETHER), "a planner needs the recall observation"
        )
    if PLANNING in skipped:
        skipped[BOTH] = skipped[PLANNING]
    elif not found.open_before or found.open_after:
        skipped[BOTH] = f"{game.title} has no opening of open choices to train"
    return {method: skipped[method] for method in WEIGHTS if method in skipped}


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


def response_recipe(
    game: Game, frozen: Policy, fine_tunes: bool, given: Mapping[str, object]
) -> Recipe:
    """The game's recipe for responses, or else the recipe's defaults, turned on one opponent."""
    changes = _BEST_RESPONSE | _STEPS | (_FINE_TUNING if fine_tunes else {})
    base = load_recipe(bundled.recipes("exploit").get(game.name) or game.name)
    return load_recipe(base, **changes, opponents=[policy_name(frozen)], **given)


@dataclass
class Responses:
    """Finds one response after another."""

    recipe: Recipe
    frozen: Policy
    network: Network | None
    """The weights that a trained response starts from."""
    from_scratch: bool
    """Whether to do without any master's values."""
    report: Callable[[Progress], None]
    steps: int = 0
    seconds: float = 0
    trained: Learner | None = None
    """The learner of the method `training`, once that has run."""
    _planned: Values | None = None
    _done: float = 0

    def find(self, methods: list[str], stop: Event) -> dict[str, Policy]:
        """A response by each method, or by those that began before `stop` was set."""
        found: dict[str, Policy] = {}
        (options,) = self.recipe.game_options()
        for method in methods:
            share = WEIGHTS[method] / sum(WEIGHTS[each] for each in methods)
            if method == TRAINING:
                self.trained = self._train(self.frozen, share, stop)
                found[method] = self.trained.policy(NAME)
            elif method == BOTH and self._planned:
                learner = self._train(quick_policy(self.frozen), share, stop, self._planned.judge)
                planner = planned_response(self.frozen, self._planned, options, PLANNING).planner
                found[method] = PlanningPolicy(planner, learner.policy(NAME), NAME, options)
            else:
                found[method] = self._plan(method, options, share, stop)
            self._done += share
            if stop.is_set():
                break
        return found

    def measuring(self, done: int, most: int) -> None:
        """Reports on the games that follow the search."""
        speed = self.steps / (self.seconds or 1)
        self.report(Progress(self._done, self.steps, speed, {}, measured=done / most))

    def _plan(self, method: str, options: Options, share: float, stop: Event) -> Policy:
        recipe, frozen = self._part(share), self.frozen
        values = self._planned.copy() if self._planned and method == TOGETHER else self._values()
        response = planned_response(frozen, values, options, method)
        is_master = isinstance(frozen, MasterPolicy) and not self.from_scratch
        rate = (
            _RATE_AGAINST_A_MASTER if is_master else _RATE_FROM_A_MASTER if values.networks else 1
        )
        # A response that makes its secret choices as a master does has that master's prospects.
        known = SECRET if is_master and method == SEARCH and values.open_appraisal else ()
        budget = Budget(seconds=recipe.minutes and 60 * recipe.minutes, steps=recipe.steps)
        parts = values, response.planner, response.lookahead, [quick_policy(frozen)], [options]
        induction = Induction(*parts, budget, rate, settled=known)
        with Compute(recipe).threads():
            for _ in spending(induction, np.random.default_rng(recipe.seed)):
                speed = budget.steps / budget.seconds
                self._tell(Progress(budget.spent, budget.steps, speed, {method: 1}), share)
                if stop.is_set():
                    break
        self.steps, self.seconds = self.steps + budget.steps, self.seconds + budget.seconds
        self._planned = values if method == PLANNING else self._planned
        return response

    def _values(self) -> Values:
        """Those to start from: the frozen policy's own, and else the game's master's."""
        values = Values(game := get_game(self.recipe.game))
        shipped = bundled.checkpoints(game.name).get("master")
        for each in (
            () if self.from_scratch else (shipped and load_policy(shipped, game), self.frozen)
        ):
            if isinstance(each, MasterPolicy) and each.values.appraisal is values.appraisal:
                values.networks |= each.values.copy().networks
        return values

    def _train(
        self, rival: Policy, share: float, stop: Event, judge: Judge | None = None
    ) -> Learner:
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
