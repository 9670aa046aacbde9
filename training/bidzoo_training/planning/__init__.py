"""Thinking ahead: search, equilibria and best responses."""

from bidzoo_training.planning._exploit import Exploit, exploit
from bidzoo_training.planning._search import DEFAULT_ROLLOUTS, SearchPolicy

__all__ = ["DEFAULT_ROLLOUTS", "Exploit", "SearchPolicy", "exploit"]
