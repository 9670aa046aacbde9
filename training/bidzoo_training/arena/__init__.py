"""The arena: policies meet on duplicate deals, and each figure comes with its interval."""

from bidzoo_training.arena._head_to_head import HeadToHead, head_to_head
from bidzoo_training.arena._mixed_table import MixedTable, mixed_table
from bidzoo_training.arena._play.contest import play_matchup
from bidzoo_training.arena._play.tally import Matchup, Standing
from bidzoo_training.arena._ratings import Rating, Ratings, rate
from bidzoo_training.arena._results.report import Report
from bidzoo_training.arena._statistics.samples import Estimate, Interval
from bidzoo_training.arena._statistics.verdict import Verdict

__all__ = [
    "Estimate",
    "HeadToHead",
    "Interval",
    "Matchup",
    "MixedTable",
    "Rating",
    "Ratings",
    "Report",
    "Standing",
    "Verdict",
    "head_to_head",
    "mixed_table",
    "play_matchup",
    "rate",
]
