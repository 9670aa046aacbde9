"""The arena: policies meet on duplicate deals, and each figure comes with its interval."""

from bidzoo_training.arena._contest import play_matchup
from bidzoo_training.arena._tally import Matchup

__all__ = ["Matchup", "play_matchup"]
