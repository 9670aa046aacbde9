"""The policies that may sit at a game's table: those installed, and those given at the start."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass

from bidzoo import BidzooError, Policy, list_policies, load_policy
from bidzoo.errors import shown, suggestion
from bidzoo.files import PathLike
from bidzoo.kit import Game
from bidzoo.kit.arrays import Options
from bidzoo.policies import RANDOM, PolicySource, policy_name
from bidzoo_app._table._wording import short_labels
from bidzoo_training import SearchPolicy
from bidzoo_training.grading import Judge, load_judge

SEARCH_ROLLOUTS = 32
"""The imagined games for each move of `champion-search`, few enough that nobody waits for them."""

_LADDER = {
    "novice": ("easy", "A network with seconds of training, and a good first opponent"),
    "club": ("medium", "A network that knows the game, and still makes mistakes"),
    "champion": ("hard", "A well-trained network that sees only what lies on the table"),
    "champion-recall": ("never forgets", "The champion, remembering all that has been shown"),
    "champion-search": ("thinks ahead", "The champion, trying its moves out in imagined games"),
    "master": ("very hard", "Solves each round, so that nobody can outguess it"),
    "shark": ("reads you", "Plays as master does, until it sees a habit to play against"),
}


@dataclass(frozen=True)
class Offer:
    """An opponent as the start screen offers it."""

    name: str
    label: str
    group: str
    about: str = ""


class Roster:
    """A request picks from these names. It can never name a path or a module to load.

    `master` is the user's own, which coaches in place of the game's.
    """

    def __init__(
        self,
        game: Game,
        given: Sequence[PathLike | Policy] = (),
        master: PolicySource | None = None,
    ) -> None:
        self.game = game
        self.installed = list_policies(game)
        self.names = list(self.installed)
        self._loaded: dict[str, Policy] = {}
        self.given = [self._admit(source) for source in given]
        self._master = None if master is None else load_policy(master, game)

    def offers(self) -> list[Offer]:
        """Guests first, then the networks from easy to hard, and then the rest."""
        styles = {style.name: style.meaning for style in (*self.game.styles, RANDOM)}
        guests = [name for name in self.names if name not in self.installed]
        others = [name for name in self.installed if name not in _LADDER | styles]
        labelled = zip(guests, short_labels(guests), strict=True)
        return [
            *(Offer(name, label, "Yours") for name, label in labelled),
            *(
                Offer(name, f"{name} ({how})", "Trained", about)
                for name, (how, about) in _LADDER.items()
                if name in self.installed
            ),
            *(Offer(name, name, "Scripted", about) for name, about in styles.items()),
            *(Offer(name, name, "Others") for name in others),
        ]

    def installed_or_scripted(self, wanted: str) -> str:
        """`wanted` if the game comes with it, or else a player that most games have."""
        return next(name for name in (wanted, "heuristic", "random") if name in self.installed)

    def load(self, name: str) -> Policy:
        if name not in self.names:
            known = suggestion(name, self.names)
            raise BidzooError(f"{shown(name)} is not an opponent at this table. {known}")
        if name == "champion-search" and name in self.installed:
            network = load_policy("champion-recall", self.game)
            return SearchPolicy(network, SEARCH_ROLLOUTS, name=name)
        if name not in self._loaded:
            self._loaded[name] = load_policy(name, self.game)
        return self._loaded[name]

    def judge(self, options: Options) -> Judge:
        """What the coach grades by. Raises a `BidzooError` that says why there is none."""
        if self._master is None and "master" in self.installed:
            self._master = self.load("master")
        return load_judge(self.game, options, self._master or "master")

    def why_no_coach(self, options: Options) -> str | None:
        try:
            self.judge(options)
        except BidzooError as error:
            return f"There is no coach. {error}"
        return None

    def _admit(self, source: PathLike | Policy) -> str:
        """Loads what the user named, and finds it a name that no other opponent has."""
        if isinstance(source, str) and source.strip().lower() in self.installed:
            return source.strip().lower()
        policy = load_policy(source, self.game)
        base = os.fspath(source) if isinstance(source, str | os.PathLike) else policy_name(policy)
        numbered = (f"{base} ({number})" for number in itertools.count(2))
        name = next(each for each in itertools.chain([base], numbered) if each not in self.names)
        self.names.append(name)
        self._loaded[name] = policy
        return name
