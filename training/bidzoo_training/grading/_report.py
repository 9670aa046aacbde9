"""A review's report: its figures, and their tables, charts and positions."""

import heapq
import json
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from bidzoo.commands import command_line
from bidzoo.errors import listed
from bidzoo.records import as_text, match_from
from bidzoo_training.arena import (
    Cell,
    Chart,
    Estimate,
    Exhibit,
    Grid,
    Interval,
    Matchup,
    Report,
    Sample,
    number_cell,
)
from bidzoo_training.grading._decisions import PLAIN_PHASES, Decision
from bidzoo_training.grading._judges import own_error
from bidzoo_training.players import JudgeError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POINTS = 100
COSTLIEST = 10

_MOST_ROWS = 12
_IN_THE_MIX = "made one of the master's moves"
_LOST = "Points lost a game"
_NOTE = "In brackets: 95% intervals. A seat that is far behind has little left to lose."

Key = TypeVar("Key", bound=Hashable)


class Blunder(NamedTuple):
    """One of the costliest decisions, with its game."""

    decision: Decision
    record: dict[str, Any]
    file: str | None
    """Where the record lies, if it is in a file."""

    def file_name(self) -> str:
        """Games of two reviews get different names, so that one folder can hold both."""
        mark = zlib.crc32(json.dumps(self.record).encode())
        return f"{self.record['game']}_game{self.decision.game}_{mark:08x}.json"

    def command(self, file: str) -> str:
        """What shows the position, once the record is in `file`."""
        return command_line(["bidzoo", "replay", file, "--turn", self.decision.turn])

    def exhibit(self) -> Exhibit:
        move = self.decision
        file = Path(self.file).name if self.file else self.file_name()
        title = (
            f"{_when(move)}: {move.player} (player_{move.seat}) {move.mistake}. With "
            f'"{move.played}" the chance was {move.chance:.0%}, and with the master\'s '
            f'"{move.advised}" {move.expected:.0%}.'
        )
        position = as_text(match_from(self.record).rewound(move.turn))
        command = command_line(["bidzoo", "play", "--replay", file, "--turn", move.turn])
        return Exhibit(title, position, command, file, json.dumps(self.record))


def costliest(decisions: Sequence[Decision]) -> list[Decision]:
    costly = (each for each in decisions if each.cost > 0 and each.mistake)
    return heapq.nlargest(COSTLIEST, costly, key=lambda each: each.cost)


@dataclass(frozen=True, repr=False)
class Review(Report):
    """The result of `review`. A point is one win in 100 games, and intervals are at 95%."""

    _kind = "review"

    decisions: list[Decision]
    """Every graded decision, by game and turn."""
    costliest: list[Blunder]
    """The decisions that cost most, each with its game's record."""
    judge_errors: list[JudgeError]
    """The judge's check on itself at the end of its run: each has a `policy`, the `options`,
    its `graded` and its `real` loss, and the `margin` of the latter."""
    _players: Sequence[Sequence[str]]
    """For each game, the name in each seat that was graded."""
    _files: Sequence[str | None] = ()

    @property
    def matchup(self) -> Matchup | None:
        """What a policy really won in these games. Records have none."""
        return self.matchups[0] if self.matchups else None

    @cached_property
    def loss(self) -> Estimate:
        """The points that a seat loses in a game."""
        return self._sample(self.decisions).estimate_within(POINTS)

    @property
    def points_lost(self) -> float:
        """The mean of `loss`."""
        return self.loss.mean

    @property
    def interval(self) -> Interval:
        """The interval of `loss`."""
        return self.loss.interval

    @cached_property
    def by_phase(self) -> dict[str, Estimate]:
        """The loss in parts that add up to it, as do those by round and by mistake."""
        found = self._split(lambda each: each.phase)
        coaching = self.game.coaching
        phases = coaching.phases if coaching else [each for each in PLAIN_PHASES if each in found]
        return {phase: found.get(phase) or self._part([]) for phase in phases}

    @cached_property
    def by_round(self) -> dict[str, dict[int, Estimate]]:
        """For each phase, the loss in each round. With no `Coaching`, decisions are counted."""
        found = sorted(self._split(lambda each: (each.phase, each.round)).items())
        return {
            phase: {number: loss for (own, number), loss in found if own == phase}
            for phase in self.by_phase
        }

    @cached_property
    def by_mistake(self) -> dict[str, Estimate]:
        """The costliest kind first."""
        found = self._split(_kind_of)
        if not any(each.cost and not each.mistake for each in self.decisions):
            found.pop(_IN_THE_MIX, None)
        return dict(sorted(found.items(), key=lambda pair: -pair[1].mean))

    @cached_property
    def by_player(self) -> dict[str, Estimate]:
        """Each player's own loss, in the games that they played."""
        found = self._grouped(lambda each: each.player)
        names = dict.fromkeys(name for game in self._players for name in game)
        return {
            name: self._sample(found.get(name, []), name).estimate_within(POINTS) for name in names
        }

    def _grouped(self, key: Callable[[Decision], Key]) -> dict[Key, list[Decision]]:
        groups: dict[Key, list[Decision]] = {}
        for decision in self.decisions:
            groups.setdefault(key(decision), []).append(decision)
        return groups

    def _split(self, key: Callable[[Decision], Key]) -> dict[Key, Estimate]:
        return {name: self._part(group) for name, group in self._grouped(key).items()}

    def _part(self, decisions: Sequence[Decision]) -> Estimate:
        return self._sample(decisions).estimate_sparse(self._usual_mistake, POINTS)

    @cached_property
    def _usual_mistake(self) -> float:
        """What one mistake of the mean size adds to the loss of its deal."""
        costs = [each.cost for each in self.decisions if each.mistake] or [0.0]
        seats = self.matchup.num_players if self.matchup else max(map(len, self._players))
        return POINTS * float(np.abs(costs).mean()) / seats

    def _sample(self, decisions: Sequence[Decision], player: str | None = None) -> Sample:
        """The games of one deal are not independent, so they count as one."""
        seats = np.array([game.count(player) if player else len(game) for game in self._players])
        games = np.array([each.game for each in decisions], np.int64)
        costs = np.bincount(games, [POINTS * each.cost for each in decisions], len(seats))
        losses = costs[seats > 0] / seats[seats > 0]
        by_deal = losses.reshape(-1, self.matchup.num_players if self.matchup else 1).mean(axis=1)
        return Sample.of(by_deal)

    @property
    def _who(self) -> str:
        first, *others = self.by_player
        return "a player" if others else first

    @property
    def _unit(self) -> str:
        return _unit_in(next(iter(self.by_phase), ""))

    @property
    def title(self) -> str:
        what = self._who if self.matchup else f"{self.games:,} recorded games"
        return f"{self.game.title}: a review of {what}"

    @property
    def conclusion(self) -> list[str]:
        phases = (f"{loss.mean:z.1f} in {phase}" for phase, loss in self.by_phase.items())
        lines = [
            f"Points lost a game by {self._who}: {_points(self.points_lost, *self.interval)}, "
            f"of which {listed(phases, 'and')}."
        ]
        for kind, loss in list(self.by_mistake.items())[:1]:
            lines.append(f'The costliest kind of mistake is "{kind}", at {loss.mean:z.1f}.')
        if self.matchup:
            gain, (low, high) = self.matchup.gain
            real = _points(-POINTS * gain, -POINTS * high, -POINTS * low)
            lines.append(f"By a count of its real wins, the points lost are {real}.")
        lines.append(own_error(self.judge_errors, self.provenance["options"]))
        lines.append(
            "A point is one win in 100 games among masters. This is not exploitability: an "
            "opponent who adapts may gain far more."
        )
        return lines

    def to_json(self) -> dict[str, Any]:
        def parts(of: Callable[[Estimate], Any]) -> dict[str, Any]:
            def each(losses: dict[Any, Estimate]) -> dict[str, Any]:
                return {str(name): of(loss) for name, loss in losses.items()}

            return {
                "by_phase": each(self.by_phase),
                "by_round": {phase: each(rounds) for phase, rounds in self.by_round.items()},
                "by_mistake": each(self.by_mistake),
                "by_player": each(self.by_player),
            }

        return super().to_json() | {
            "points_lost": self.points_lost,
            "interval": list(self.interval),
            **parts(lambda loss: loss.mean),
            "intervals": parts(lambda loss: list(loss.interval)),
            "decisions": len(self.decisions),
            "judge_errors": [each.model_dump() for each in self.judge_errors],
            "costliest": [
                each.decision._asdict() | {"file": each.file, "record": each.record}
                for each in self.costliest
            ],
        }

    def _rows(self) -> Iterable[Mapping[str, object]]:
        return (
            each._asdict()
            | {"points_lost": POINTS * each.cost}
            | ({"file": self._files[each.game]} if self._files else {})
            for each in self.decisions
        )

    def _subtitle(self) -> str:
        return f"{len(self.decisions):,} decisions in {self.games:,} games"

    def _grids(self) -> list[Grid]:
        totals = [_loss_rows({"In all": self.loss}), _loss_rows(self.by_phase)]
        if len(self.by_player) > 1:
            totals.append(_loss_rows(self.by_player))
        counts = Counter(map(_kind_of, self.decisions))
        kinds = [[*row, Cell(f"{counts[row[0].text]:,}")] for row in _loss_rows(self.by_mistake)]
        rounds = sorted({number for each in self.by_round.values() for number in each})
        by_round = [
            [
                Cell(str(number)),
                *(number_cell(each.get(number), "z.2f") for each in self.by_round.values()),
            ]
            for number in rounds
        ]
        moves = [
            list(map(Cell, (_when(each), each.played, each.advised, f"{POINTS * each.cost:.1f}")))
            for each, *_ in self.costliest
        ]
        saved = "\n".join(each.command(each.file) for each in self.costliest if each.file)
        return [
            Grid("The loss", ["", _LOST], totals, _NOTE),
            Grid("By kind of mistake", ["", _LOST, "Times"], [kinds], _NOTE),
            Grid(f"By {self._unit}", [self._unit.title(), *self.by_round], [by_round], _NOTE),
            Grid(
                "The costliest moves",
                ["", "Played", "The master", "Points"],
                [moves],
                saved or "--records DIR saves these games for bidzoo replay.",
            ),
        ]

    def _exhibits(self) -> list[Exhibit]:
        return [each.exhibit() for each in self.costliest]

    def _charts(self) -> list[Chart]:
        return [self._draw_mistakes, self._draw_rounds]

    def _draw_mistakes(self, axes: "Axes") -> None:
        kinds = list(self.by_mistake.items())[:_MOST_ROWS]
        for place, (_, loss) in enumerate(kinds):
            axes.barh(place, loss.mean, 0.7, color="C0")
            axes.hlines(place, *loss.interval, color="black", linewidth=1)
        axes.set_yticks(range(len(kinds)), [kind for kind, _ in kinds])
        axes.set_xlim(_span(loss for _, loss in kinds))
        axes.set(title="By kind of mistake", xlabel=f"{_LOST}, with 95% intervals")
        axes.invert_yaxis()
        axes.grid(False)
        axes.grid(axis="x")

    def _draw_rounds(self, axes: "Axes") -> None:
        for phase, losses in self.by_round.items():
            means = [loss.mean for loss in losses.values()]
            (line,) = axes.plot(list(losses), means, marker="o", markersize=3.5, label=phase)
            low, high = ([loss.interval[end] for loss in losses.values()] for end in (0, 1))
            axes.fill_between(
                list(losses), low, high, color=line.get_color(), alpha=0.18, linewidth=0
            )
        axes.set(title=f"By {self._unit}", xlabel=self._unit.title(), ylabel=_LOST)
        axes.set_ylim(_span(loss for each in self.by_round.values() for loss in each.values()))
        axes.locator_params(axis="x", integer=True)
        axes.legend()


def _span(losses: Iterable[Estimate]) -> tuple[float, float]:
    """An axis that fits the means, which the wide intervals of a few games would flatten."""
    means = [0.0, *(loss.mean for loss in losses)]
    room = max(max(means) - min(means), 0.01)
    return min(means) - 0.05 * room, max(means) + 0.6 * room


def _points(mean: float, low: float, high: float) -> str:
    return f"{mean:z.1f} ({low:z.1f} to {high:z.1f})"


def _kind_of(decision: Decision) -> str:
    return decision.mistake or _IN_THE_MIX


def _unit_in(phase: str) -> str:
    """A game that names no phases does not tell its rounds, so a seat's decisions are counted."""
    return "decision" if phase in PLAIN_PHASES else "round"


def _when(decision: Decision) -> str:
    return f"Game {decision.game}, {decision.phase}, {_unit_in(decision.phase)} {decision.round}"


def _loss_rows(losses: Mapping[str, Estimate]) -> list[list[Cell]]:
    return [[Cell(name), number_cell(loss, "z.2f")] for name, loss in losses.items()]
