"""The arena in a terminal. Names are always `Text`, so that Rich reads no markup in them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bidzoo_training.arena import Grid, Layout, Report, origin_lines

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_display() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and elsewhere a line now and then, for a log."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines(console)
        return
    columns = (
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,} of {task.total:,} games"),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=0, visible=False)
        yield lambda done, most: bar.update(task, completed=done, total=most, visible=True)


def _progress_lines(console: Console) -> Callable[[int, int], None]:
    last = time.monotonic()

    def report(done: int, most: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            console.out(f"{done:,} of {most:,} games", highlight=False)

    return report


def say(console: Console, line: str, style: str = "") -> None:
    console.print(Text(_encodable(line, console), style), soft_wrap=True)


def show_report(report: Report, console: Console) -> None:
    """Prints the tables, and ends with the verdict."""
    say(console, report.title, "bold")
    layout = Layout(report)
    grids = [*layout.grids, *layout.style_grids]
    for grid, following in zip(grids, [*grids[1:], None], strict=True):
        say(console, f"\n{grid.title}", "bold")
        console.print(_laid_out(grid, console))
        if following is None or following.note != grid.note:
            say(console, grid.note, "dim")
    say(console, "")
    for line in origin_lines(report.provenance):
        say(console, line, "dim")
    say(console, "")
    for caution in report.cautions:
        say(console, caution, "yellow")
    headline, *details = report.conclusion
    for line in details:
        say(console, line)
    say(console, headline, "bold")


def _laid_out(grid: Grid, console: Console) -> Table:
    table = Table(box=box.HORIZONTALS, pad_edge=False, show_edge=False, border_style="dim")
    for index, name in enumerate(grid.header):
        heading = Text(_encodable(name, console))
        table.add_column(heading, justify="right" if index else "left", overflow="fold")
    for rows in grid.sections:
        for row in rows:
            table.add_row(
                *(
                    Text.assemble(_encodable(text, console), (aside and f" {aside}", "dim"))
                    for text, aside in row
                )
            )
        table.add_section()
    return table


def _encodable(text: str, console: Console) -> str:
    """A character that the terminal's encoding lacks must not cost the user the result."""
    return text.encode(console.encoding, "replace").decode(console.encoding)
