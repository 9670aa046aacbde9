import copy
from types import SimpleNamespace

from bidzoo import get_game
from bidzoo_training import MasterPolicy


class FakeMaster(MasterPolicy):
    """A judge of any rules, whose `probabilities` and `win_chances` a test gives."""

    errors, path, steps, thread_safe = (), None, 0, False
    info = SimpleNamespace(rules=[], recipe={}, seed=0)

    def __init__(self):
        pass

    def __repr__(self):
        return self.name

    def under(self, options):
        game = get_game("for_sale" if hasattr(options, "rounds") else "flea_market")
        twin = copy.copy(self)
        twin.options, twin.round_values = options, SimpleNamespace(game=game)
        return twin

    def as_judge(self, options, _remedy):
        return self.under(options)

    def rules_warning(self, _options):
        return None

    def assess(self, observations, masks):
        return self.probabilities(observations, masks), self.win_chances(observations, masks, None)
