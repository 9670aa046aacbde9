"""The arena: policies meet on duplicate deals, and each figure comes with its interval.

The modules here hold one kind of contest each. Below them, each folder imports only the later
ones of `_reports`, `_results`, `_play`, `_luck` and `_statistics`.
"""

from bidzoo_training.arena._comparison import compare
from bidzoo_training.arena._head_to_head import MOST_GAMES_UNTIL_DECIDED, head_to_head
from bidzoo_training.arena._mixed_table import mixed_table
from bidzoo_training.arena._one_game import luck_of
from bidzoo_training.arena._one_way import one_way, play_matchup
from bidzoo_training.arena._payoffs import payoff_matrix
from bidzoo_training.arena._play.contest import DEFAULT_GAMES, MAX_GAMES
from bidzoo_training.arena._play.entrants import Entrant, enter, warn_of_other_rules
from bidzoo_training.arena._play.folders import as_folder, distinct_labels
from bidzoo_training.arena._play.records import DEFAULT_RECORDS
from bidzoo_training.arena._ratings import DEFAULT_RATING_GAMES, DEFAULT_SNAPSHOTS, RATE_BY, rate
from bidzoo_training.arena._reports.grids import Cell, Grid
from bidzoo_training.arena._reports.layout import Exhibit, Layout
from bidzoo_training.arena._results.comparison import Comparison, Setting
from bidzoo_training.arena._results.kinds import HeadToHead, MixedTable, OneWay, Rating, Ratings
from bidzoo_training.arena._results.provenance import flags, origin_lines, provenance
from bidzoo_training.arena._results.report import Background, Report, plot_format
from bidzoo_training.arena._results.tidy import save_standings
from bidzoo_training.arena._statistics.samples import Estimate, Interval, Sample
from bidzoo_training.arena._statistics.seeds import Contrast, Curve, SeedVerdict
from bidzoo_training.arena._statistics.standings import Matchup, Standing
from bidzoo_training.arena._statistics.verdict import Verdict

__all__ = [
    "DEFAULT_GAMES", "DEFAULT_RATING_GAMES", "DEFAULT_RECORDS", "DEFAULT_SNAPSHOTS", "MAX_GAMES",
    "MOST_GAMES_UNTIL_DECIDED", "RATE_BY", "Background", "Cell", "Comparison", "Contrast", "Curve",
    "Entrant", "Estimate", "Exhibit", "Grid", "HeadToHead", "Interval", "Layout", "Matchup",
    "MixedTable", "OneWay", "Rating", "Ratings", "Report", "Sample", "SeedVerdict", "Setting",
    "Standing", "Verdict", "as_folder", "compare", "distinct_labels", "enter", "flags",
    "head_to_head", "luck_of", "mixed_table", "one_way", "origin_lines", "payoff_matrix",
    "play_matchup", "plot_format", "provenance", "rate", "save_standings", "warn_of_other_rules",
]  # fmt: skip
