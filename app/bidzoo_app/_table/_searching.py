"""The champion's search: a rival, and the judge in a game that has no master."""

from dataclasses import asdict
from typing import Any

import numpy as np

from bidzoo import Policy
from bidzoo.kit.arrays import Doubles, Floats, Ints, Masks, Options
from bidzoo.policies import rules_warning

SEARCHER = "champion-search"
RIVAL_ROLLOUTS, JUDGE_ROLLOUTS = 32, 256
"""The imagined games for each move, few enough that nobody waits long for them."""
HORIZON = 2
"""The choices that a search at the table looks ahead. The wait grows with it."""


def search(champion: Policy, options: Options, rollouts: int = RIVAL_ROLLOUTS) -> Any:
    """The search of a champion that has recall."""
    from bidzoo_training import SearchPolicy

    policy: Any = champion
    return SearchPolicy(policy, rollouts, horizon=HORIZON, name=SEARCHER, **asdict(options))


class SearchingJudge:
    """Takes the champion's probabilities, and the chances that its search estimates."""

    name, observation = "champion-recall", "recall"

    def __init__(self, champion: Any, options: Options) -> None:
        self._champion, self._search = champion, search(champion, options, JUDGE_ROLLOUTS)

    def under(self, options: Options) -> "SearchingJudge":
        return SearchingJudge(self._champion, options)

    def rules_warning(self, options: Options) -> str | None:
        return rules_warning(self._champion, options)

    def act(self, observations: Floats, action_masks: Masks, rng: np.random.Generator) -> Ints:
        return self._champion.act(observations, action_masks, rng)

    def probabilities(self, observations: Floats, action_masks: Masks) -> Doubles:
        return self._champion.probabilities(observations, action_masks)

    def win_chances(
        self, observations: Floats, action_masks: Masks, rng: np.random.Generator
    ) -> Doubles:
        return self._search.win_chances(observations, action_masks, rng)
