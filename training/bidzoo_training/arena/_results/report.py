"""What every result of the arena has, and its ways out: JSON, a plot and a page."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from bidzoo.extras import needs_extra
from bidzoo.files import PathLike, write_atomically
from bidzoo.kit import Game
from bidzoo_training.arena._play.records import plot_format
from bidzoo_training.arena._play.style import Habit
from bidzoo_training.arena._reports.grids import Table, style_table
from bidzoo_training.arena._results.provenance import origin_lines

FORMAT_VERSION = 1


class Background(NamedTuple):
    game: Game
    games: int
    truncated: int
    interrupted: bool
    warnings: list[str]
    style: list[Habit]
    provenance: dict[str, Any]


@dataclass(frozen=True, repr=False)
class Report(ABC):
    """A result of the arena. `str` gives its conclusion."""

    _kind: ClassVar[str]
    _background: Background

    @property
    def games(self) -> int:
        """The games finished, at all tables together."""
        return self._background.games

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C cut it short."""
        return self._background.interrupted

    @property
    def provenance(self) -> dict[str, Any]:
        """The versions, options, seed, checkpoint hashes and the command that repeats it."""
        return self._background.provenance

    def __str__(self) -> str:
        return "\n".join(self._conclusion())

    def __repr__(self) -> str:
        return f"<{self._title()}, {self.games:,} games>"

    def to_json(self) -> dict[str, Any]:
        background = self._background
        return {
            "format_version": FORMAT_VERSION,
            "kind": self._kind,
            **self.provenance,
            "interrupted": self.interrupted,
            "total_games": self.games,
            "truncated_games": background.truncated,
            "warnings": background.warnings,
            **self._findings(),
            "style": [habit.to_json() for habit in background.style],
        }

    def save_json(self, path: PathLike) -> None:
        write_atomically(path, self._json_text())

    def save_plot(self, path: PathLike) -> None:
        """Draws the result and how each policy plays, as a PNG, SVG or PDF file."""
        with needs_extra("train", "A plot"):
            from bidzoo_training.arena._reports import figures as _figures
        rows = [self._charts(), *_figures.style_rows(self._background.style)]
        image = _figures.render(
            rows,
            plot_format(path),
            first_height=self._row_height(),
            head=[self._title(), self._conclusion()[0], *self._cautions()],
            foot=origin_lines(self.provenance),
        )
        write_atomically(path, image)

    def save_html(self, path: PathLike) -> None:
        """Writes one page that holds its own pictures, and needs no network."""
        with needs_extra("train", "An HTML report"):
            from bidzoo_training.arena._reports.page import page
        # A file's name need not be valid Unicode.
        write_atomically(path, page(self).encode(errors="backslashreplace"))

    def _json_text(self) -> str:
        return json.dumps(self.to_json(), indent=2, allow_nan=False) + "\n"

    def _style_tables(self) -> list[Table]:
        return [style_table(self._background.style)] if self._background.style else []

    def _cautions(self) -> list[str]:
        cautions = []
        if self.interrupted:
            cautions.append(f"Interrupted. These are the {self.games:,} games that had finished.")
        if truncated := self._background.truncated:
            cautions.append(f"{truncated:,} games were cut short, and ranked as they stood.")
        return cautions

    def _row_height(self) -> float:
        """The inches that its first charts need, to have a line for each policy."""
        return 1.2 + 0.24 * len(self.provenance["policies"])

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _conclusion(self) -> list[str]:
        """Sentences, the most important first."""

    @abstractmethod
    def _tables(self) -> list[Table]: ...

    @abstractmethod
    def _charts(self) -> Sequence[Any]:
        """Functions that each draw on one Matplotlib `Axes`."""

    @abstractmethod
    def _findings(self) -> dict[str, Any]:
        """Its own part of the JSON."""
