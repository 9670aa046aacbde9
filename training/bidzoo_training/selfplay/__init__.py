"""Self-play: the league, the collection of a round of games, and the learner that uses both."""

from bidzoo_training.selfplay._collector import Collector, Judge
from bidzoo_training.selfplay._first_weights import first_network, inheriting, init_network
from bidzoo_training.selfplay._league import LEARNER, League
from bidzoo_training.selfplay._learner import Learner, Progress
from bidzoo_training.selfplay._rewards import register_reward
from bidzoo_training.selfplay._stages import (
    Groups as Groups,
    Metrics as Metrics,
    SelfPlay as SelfPlay,
    Stage as Stage,
)
from bidzoo_training.selfplay._stopwatch import Stopwatch

__all__ = [
    "LEARNER", "Collector", "Judge", "League", "Learner", "Progress", "Stopwatch", "first_network",
    "inheriting", "init_network", "register_reward",
]  # fmt: skip
