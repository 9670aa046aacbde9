"""Intervals for the mean of a number that each deal yields once.

Both kinds of interval for a share come from one idea. To test whether the mean is above m, bet a
fixed fraction of a purse on every deal, at odds that are fair if the mean is m. The best fraction
in hindsight gives the empirical likelihood ratio (Owen, 1988), and so an ordinary interval. The
average purse over many fractions is a martingale, and so gives a confidence sequence, which holds
at any stopping time (Waudby-Smith and Ramdas, 2024). Both allow for results that the sample has
not shown yet, so neither shrinks to a point when all deals end alike.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bidzoo._extras import needs_extra

ERROR_RATE = 0.05

_ANY_STAKE = 1 / (1 + np.geomspace(1e5, 1e-5, 400))
_SPREAD_STAKES = np.geomspace(0.002, 0.95, 40)


class Interval(NamedTuple):
    low: float
    high: float


class Estimate(NamedTuple):
    """A mean, with its 95% interval."""

    mean: float
    interval: Interval

    def to_json(self) -> dict[str, Any]:
        return {"mean": self.mean, "interval": list(self.interval)}


def scipy() -> Any:
    with needs_extra("train", "The arena"):
        import scipy.optimize
        import scipy.special
    return scipy


@dataclass(frozen=True)
class Sample:
    """How many deals gave each value. Games have few outcomes, so this stays small."""

    counts: Counter[float] = field(default_factory=Counter)

    @classmethod
    def of(cls, values: Any) -> Self:
        # Rounded, so that the order in which shares were added up makes no new value.
        distinct, counts = np.unique(np.round(values, 12), return_counts=True)
        return cls(Counter(dict(zip(distinct.tolist(), counts.tolist(), strict=True))))

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(self.counts + other.counts)

    @cached_property
    def _table(self) -> NDArray[np.float64]:
        return np.array(sorted(self.counts.items()), np.float64).T

    @property
    def size(self) -> int:
        return self.counts.total()

    @cached_property
    def mean(self) -> float:
        values, counts = self._table
        return round(float((values * counts).sum() / self.size), 12) + 0.0

    @cached_property
    def variance(self) -> float:
        values, counts = self._table
        return float(((values - self.mean) ** 2 * counts).sum() / max(self.size - 1, 1))

    def interval(
        self,
        low: float = 0,
        high: float = 1,
        *,
        error_rate: float = ERROR_RATE,
        sequential: bool = False,
    ) -> Interval:
        """For values that lie from `low` to `high`. A `sequential` one holds at any stop."""
        values, counts = self._table
        shares = np.clip((values - low) / (high - low), 0, 1)
        if sequential:
            needed = np.log(2 / error_rate)
        else:
            needed = self._student(error_rate) ** 2 / 2
        return Interval(
            low + (high - low) * _lower_bound(shares, counts, needed, sequential),
            high - (high - low) * _lower_bound(1 - shares, counts, needed, sequential),
        )

    def estimate(self, low: float = 0, high: float = 1) -> Estimate:
        return Estimate(self.mean, self.interval(low, high))

    def estimate_within(self, limit: float) -> Estimate:
        """For values that could reach ±`limit` but never come near, where bets are too timid."""
        if len(self.counts) == 1:
            return self.estimate(-limit, limit)
        reach = self._student(ERROR_RATE) * (self.variance / self.size) ** 0.5
        return Estimate(
            self.mean, Interval(max(self.mean - reach, -limit), min(self.mean + reach, limit))
        )

    def _student(self, error_rate: float) -> float:
        return float(scipy().special.stdtrit(max(self.size - 1, 1), 1 - error_rate / 2))


def _lower_bound(shares: Any, counts: Any, needed: float, sequential: bool) -> float:
    """The highest mean against which bets on these shares multiply the purse by exp(`needed`)."""
    stakes = (_SPREAD_STAKES if sequential else _ANY_STAKE)[:, None]

    def surplus(mean: float) -> float:
        purses = (np.log1p(stakes * (shares / mean - 1)) * counts).sum(axis=1)
        purse = np.logaddexp.reduce(purses) - np.log(len(purses)) if sequential else purses.max()
        return float(purse - needed)

    least, most = 1e-12, float((shares * counts).sum() / counts.sum())
    if most <= least or surplus(least) <= 0:
        return 0.0
    return round(float(scipy().optimize.brentq(surplus, least, most, xtol=1e-11)), 10)
