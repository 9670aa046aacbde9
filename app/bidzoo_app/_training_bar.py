"""The progress bar of `train` and `exploit`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console, Group
from rich.live import Live
from rich.progress import BarColumn, TaskProgressColumn, TimeRemainingColumn
from rich.progress import Progress as Bar
from rich.text import Text

if TYPE_CHECKING:
    from bidzoo_training import Progress

_LOG_EVERY_SECONDS = 10


def _figures(progress: "Progress") -> str:
    parts = [f"{progress.steps:,} decisions", f"{progress.decisions_per_second:,.0f} a second"]
    if progress.win_share is not None:
        parts.append(f"win share {progress.win_share:.1%} among {progress.baseline}")
    if progress.measured is not None:
        parts.append(f"closing games {progress.measured:.0%}")
    return " | ".join(parts)


def _split(progress: "Progress") -> str:
    return "time: " + ", ".join(
        f"{part} {share:.0%}" for part, share in progress.time_shares.items()
    )


@contextmanager
def training_bar() -> Iterator[Callable[["Progress"], None]]:
    """A callback that draws a bar on a terminal, and elsewhere prints a line now and then."""
    console = Console(stderr=True)
    bar = Bar("Training", BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    task, live = bar.add_task("", total=1), Live(console=console, refresh_per_second=2)
    logged = -float("inf")

    def show(progress: "Progress") -> None:
        nonlocal logged
        just_trained = progress.fraction == 1 and progress.measured is None
        if console.is_terminal:
            bar.update(task, completed=progress.fraction)
            live.update(Group(bar, Text(_figures(progress)), Text(_split(progress), "dim")))
            live.start()
        elif time.monotonic() - logged >= _LOG_EVERY_SECONDS or just_trained:
            logged = time.monotonic()
            line = f"{progress.fraction:4.0%} | {_figures(progress)} | {_split(progress)}"
            console.out(line, highlight=False)

    try:
        yield show
    finally:
        live.stop()
