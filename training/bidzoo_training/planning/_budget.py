"""How much work a planner may do: by the clock, or in steps so that it can be repeated."""

import time
from collections.abc import Callable, Iterator
from threading import Event


class Budget:
    """A step is about as much work as training on one decision."""

    def __init__(
        self, *, seconds: float | None = None, steps: float | None = None,
        stop: Event | None = None, report: Callable[["Budget"], object] | None = None,
    ) -> None:  # fmt: skip
        self.steps = 0
        """Those taken so far. Whoever works adds to it."""
        self._seconds, self._steps, self._report = seconds, steps, report
        self._stop, self._start = stop or Event(), time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    @property
    def stopped(self) -> bool:
        return self._stop.is_set()

    @property
    def spent(self) -> float:
        """From 0 to 1."""
        share = self.steps / self._steps if self._steps else self.seconds / (self._seconds or 1)
        return min(share, 1.0)

    def until(self, share: float) -> Iterator[float]:
        """Yields how far it has come towards this share of the whole, at least once."""
        first = self.spent
        yield 0.0
        while (spent := self.spent) < share and not self.stopped:
            if self._report:
                self._report(self)
            yield (spent - first) / (share - first)
