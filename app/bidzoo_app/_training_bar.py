"""The progress bar of `train` and `exploit`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Group
from rich.progress import BarColumn, TaskProgressColumn, TimeRemainingColumn
from rich.progress import Progress as Bar
from rich.text import Text

from bidzoo_training.live import LiveStatus

if TYPE_CHECKING:
    from bidzoo_training import Progress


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
    bar = Bar("Training", BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    task = bar.add_task("", total=1)

    def show(progress: "Progress") -> None:
        bar.update(task, completed=progress.fraction)
        figures, split = _figures(progress), _split(progress)
        picture = Group(bar, Text(figures), Text(split, "dim"))
        status.show(picture, f"{progress.fraction:4.0%} | {figures} | {split}")

    with LiveStatus() as status:
        yield show
