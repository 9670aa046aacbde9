from types import SimpleNamespace

from bidzoo_training import MasterPolicy


class FakeMaster(MasterPolicy):
    """A judge of any rules, whose `probabilities` and `win_chances` a test gives."""

    errors, path, steps, thread_safe = (), None, 0, False
    info = SimpleNamespace(
        outside=lambda _options: "", rules=[], is_finished=True, recipe={}, seed=0
    )

    def __init__(self):
        pass

    def __repr__(self):
        return self.name

    def under(self, _options):
        return self

    def rules_warning(self, _options):
        return None

    def assess(self, observations, masks):
        return self.probabilities(observations, masks), self.win_chances(observations, masks, None)
