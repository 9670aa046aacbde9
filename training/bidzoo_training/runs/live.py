"""Shows how a long job stands, in the way that suits a terminal, a notebook or a log."""

import math
import os
import time
import uuid
from contextlib import AbstractContextManager

from rich.console import Console, RenderableType
from rich.live import Live
from rich.padding import Padding

_SECONDS_BETWEEN_PICTURES = 0.25
_SECONDS_BETWEEN_LINES = 10


class LiveStatus(AbstractContextManager["LiveStatus"]):
    """A context manager that keeps one picture up to date, or else logs a line now and then.

    With `transient`, the picture is wiped at the end. In a notebook it needs no widgets.
    """

    def __init__(self, *, transient: bool = False) -> None:
        self._console = Console(stderr=True)
        # A notebook's `!command` gets a terminal, but one whose cursor cannot move up.
        redraws = self._console.is_terminal and "JPY_PARENT_PID" not in os.environ
        self._draws = self._console.is_jupyter or redraws
        self._live = Live(console=self._console, auto_refresh=False, transient=transient)
        self._cell_id = uuid.uuid4().hex
        self._latest: tuple[RenderableType, str] | None = None
        self._shown_at = -math.inf

    def show(self, picture: RenderableType, line: str) -> None:
        """Takes the latest state, both as a Rich `picture` and as a `line` for a log.

        It may be called often. The first state and the last are always shown.
        """
        self._latest = picture, line
        pause = _SECONDS_BETWEEN_PICTURES if self._draws else _SECONDS_BETWEEN_LINES
        if time.monotonic() - self._shown_at >= pause:
            self._flush()

    def _flush(self) -> None:
        if self._latest is None:
            return
        picture, line = self._latest
        if self._console.is_jupyter:
            self._display(Padding(picture))
        elif self._draws:
            self._live.start()
            self._live.update(picture, refresh=True)
        else:
            self._console.out(line, highlight=False)
        self._latest = None
        self._shown_at = time.monotonic()

    def _display(self, picture: object, raw: bool = False) -> None:
        from IPython.display import display

        display(picture, raw=raw, display_id=self._cell_id, update=self._shown_at > -math.inf)

    def __exit__(self, *_error: object) -> None:
        self._flush()
        self._live.stop()
        if self._live.transient and self._console.is_jupyter:
            self._display({"text/plain": ""}, raw=True)
