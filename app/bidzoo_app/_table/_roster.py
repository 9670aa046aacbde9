"""The policies that may sit at a game's table: those installed, and those given at the start."""

import dataclasses
import itertools
import os
from collections.abc import Sequence
from typing import Any

from bidzoo import BidzooError, MissingExtraError, Policy, list_policies, load_policy
from bidzoo.files import PathLike
from bidzoo.kit import Game, shown, suggestion
from bidzoo.policies import policy_name

SEARCHER = "champion-search"
RIVAL_ROLLOUTS = 32
"""The budget of a searching rival, small enough that nobody waits for it."""
HORIZON = 2
"""The choices that a search at the table looks ahead. The wait grows with it."""

_BEST_FIRST = ("champion", "heuristic", "random")
_LADDER = {
    "novice": "easy",
    "club": "medium",
    "champion": "hard",
    "champion-recall": "never forgets",
    SEARCHER: "thinks ahead",
}


class Roster:
    """A request picks from these names. It can never name a path or a module to load."""

    def __init__(self, game: Game, given: Sequence[PathLike | Policy] = ()) -> None:
        self.game = game
        self.installed = list_policies(game)
        self._loaded: dict[str, Policy] = {}
        self._guests: list[str] = []
        self.given = [self._admit(source) for source in given]

    @property
    def names(self) -> list[str]:
        return self._guests + self.installed

    def labels(self) -> dict[str, str]:
        """What a person reads for each name: guests first, then the networks from easy to hard."""
        rungs = {name: f"{name} ({how})" for name, how in _LADDER.items() if name in self.installed}
        return {name: rungs.get(name, name) for name in (*self._guests, *rungs, *self.installed)}

    def strongest(self) -> str:
        """The best of the usual rivals that can be loaded here."""
        return next(name for name in _BEST_FIRST if self.can_load(name))

    def can_load(self, name: str) -> bool:
        try:
            return name in self.installed and bool(self.load(name))
        except MissingExtraError:
            return False

    def load(self, name: str) -> Policy:
        if name not in self.names:
            known = suggestion(name, self.names)
            raise BidzooError(f"{shown(name)} is not a rival at this table. {known}")
        if name not in self._loaded:
            self._loaded[name] = load_policy(name, self.game)
        return self._loaded[name]

    def rival(self, name: str, options: Any) -> Policy:
        """The policy of this name, ready for a game with these options."""
        if name == SEARCHER and name in self.installed:
            return self.search(options, RIVAL_ROLLOUTS)
        return self.load(name)

    def search(self, options: Any, rollouts: int) -> Any:
        """The champion's search, with this budget."""
        policy: Any = self.load("champion-recall")
        from bidzoo_training import SearchPolicy

        rules = dataclasses.asdict(options)
        return SearchPolicy(policy, rollouts, horizon=HORIZON, name=SEARCHER, **rules)

    def _admit(self, source: PathLike | Policy) -> str:
        """Loads what the user named, and finds it a name that no other rival has."""
        if isinstance(source, str) and source.strip().lower() in self.installed:
            self.load(source.strip().lower())
            return source.strip().lower()
        policy = load_policy(source, self.game)
        name = base = (
            os.fspath(source) if isinstance(source, str | os.PathLike) else policy_name(policy)
        )
        for number in itertools.count(2):
            if name not in self.names:
                break
            name = f"{base} ({number})"
        self._guests.append(name)
        self._loaded[name] = policy
        return name


def rules_warning(policy: Policy, options: Any) -> str | None:
    """What to tell a person about a network that was trained under other rules."""
    return getattr(policy, "rules_warning", lambda _options: None)(options)
