"""How much work a planner may do: by the clock, or in steps so that it can be repeated."""

import time
from collections.abc import Iterator


class Budget:
    """Either `seconds` from now, or `steps`. A step is about the work of training on a decision."""

    def __init__(self, *, seconds: float | None = None, steps: float | None = None) -> None:
        self.steps = 0
        """Those taken so far. Whoever works adds to it."""
        self._seconds, self._steps, self._start = seconds, steps, time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    @property
    def spent(self) -> float:
        """From 0 to 1."""
        share = self.steps / self._steps if self._steps else self.seconds / (self._seconds or 1)
        return min(share, 1.0)

    def until(self, share: float) -> Iterator[float]:
        """Yields how far it has come towards this share of the whole, at least once."""
        first = self.spent
        yield 0.0
        while (spent := self.spent) < share:
            yield (spent - first) / (share - first)
