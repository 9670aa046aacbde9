"""Scores a policy by a fixed protocol, so that two groups can compare their numbers."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from bidzoo import get_game
from bidzoo.kit import Game
from bidzoo.policies import Policy, PolicySource, is_thread_safe
from bidzoo_training import arena
from bidzoo_training.grading._judges import MASTER
from bidzoo_training.grading._protocols import Protocol
from bidzoo_training.grading._report import POINTS
from bidzoo_training.grading._review import GradedGames
from bidzoo_training.players import obstacle, planned_response

_POINTS_LOST = "points_lost"
_GAIN = "best_response_gain"


class Score(NamedTuple):
    mean: float
    interval: arena.Interval
    """At 95%."""
    games: int


@dataclass(frozen=True, repr=False)
class Benchmark(arena.Report):
    """The result of `benchmark`. Only results with the same `protocol` can be compared."""

    _kind = "benchmark"

    protocol: str
    """Its name, such as `"for_sale-2"` or `"for_sale-2-quick"`."""
    protocol_sha256: str
    """The hash of all that it pins."""
    observation: str
    """What the policy played from."""
    response: str
    """What attacked it: `"search"`, or the `"master"` as it is."""
    scores: dict[str, Score]
    """By name. `points_lost` is in points, and the others are shares of the wins."""
    seconds: float
    """The time that it took."""

    @property
    def finished(self) -> bool:
        """False if it was cut short, and the scores are not the protocol's."""
        return not self.interrupted

    @property
    def title(self) -> str:
        return f"{self.provenance['policies'][0]['name']} on {self.protocol}"

    @property
    def conclusion(self) -> list[str]:
        lost, (low, high), _ = self.scores[_POINTS_LOST]
        return [
            f"It loses {lost:z.1f} points a game ({low:z.1f} to {high:z.1f}) among masters."
            if self.finished
            else "Cut short, so this is not the whole benchmark.",
            f"It used the {self.observation} observation, and took {self.seconds:.0f} s.",
            f"The best response is by {self.response}, and its gain is a lower bound.",
        ]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "protocol": self.protocol,
            "protocol_sha256": self.protocol_sha256,
            "observation": self.observation,
            "response": self.response,
            "scores": {
                name: score._asdict() | {"interval": list(score.interval)}
                for name, score in self.scores.items()
            },
            "seconds": self.seconds,
            "finished": self.finished,
        }

    def _rows(self) -> Iterable[Mapping[str, object]]:
        policy = self.provenance["policies"][0]
        about = {"protocol": self.protocol, "policy": policy["name"], "finished": self.finished}
        about |= {key: policy[key] for key in ("observation", "invalid_replies") if key in policy}
        return (
            about | {"score": name, "mean": mean, "low": low, "high": high, "games": games}
            for name, (mean, (low, high), games) in self.scores.items()
        )

    def _grids(self) -> list[arena.Grid]:
        rows = []
        for name, (mean, (low, high), games) in self.scores.items():
            scale = 1 if name == _POINTS_LOST else POINTS
            points = arena.Estimate(scale * mean, arena.Interval(scale * low, scale * high))
            rows.append(
                [arena.Cell(name), arena.number_cell(points, "z.1f"), arena.Cell(f"{games:,}")]
            )
        header = ["", "Wins in 100 games", "Games"]
        return [arena.Grid("Scores", header, [rows], "In brackets: 95% intervals.")]


def benchmark(
    game: str | Game,
    policy: PolicySource,
    *,
    quick: bool = False,
    protocol: str | None = None,
    threads: int | None = None,
    progress: arena.GameCounter | None = None,
) -> Benchmark:
    """Scores a policy among masters, among the held-out styles, and against a best response.

    Args:
        game: The game, or its name.
        policy: Anything that `load_policy` takes.
        quick: Whether to play the protocol's short form, which suits slow policies.
        protocol: The name of a protocol, by default the game's newest.
        threads: As in the arena. It changes no score.
        progress: Is told the games finished, and their total.

    Returns:
        The scores. After Ctrl-C or SIGTERM it is not `finished`, and they are those of the games
        that were.

    Raises:
        BidzooError: If the game has no such protocol, or an opponent is not the one that it pins.
            A policy's own error has the scores so far as its `report`.
    """
    start = time.monotonic()
    game = get_game(game)
    pinned = Protocol.load(game, protocol)
    counts = pinned.games["quick" if quick else "full"]
    options = game.make_options(**pinned.options)
    judge = pinned.judge(game)
    policies = [policy, judge, *(pinned.style(game, name) for name in pinned.styles)]
    entrant, master, *styles = everyone = arena.enter(
        game, policies, [None, MASTER, *pinned.styles]
    )
    attacker: Policy | arena.Entrant = master
    if not (quick or obstacle(game, options, entrant.policy)):
        attacker = planned_response(entrant.policy, judge.round_values, options)
    flags = {"protocol": pinned.name, "quick": quick}
    command = arena.command_for("benchmark", game, [entrant.source], flags)
    total = counts["masters"] + len(styles) * counts["styles"] + counts["response"]

    def finished() -> int:
        return sum(part.finished() for part in parts.values())

    def count(_done: int, _most: int) -> None:
        if progress:
            progress(finished(), total)

    def seated(alone: Policy | arena.Entrant, field: arena.Entrant, games: int) -> arena.Contest:
        contest = arena.Contest(
            game,
            games=games,
            seed=pinned.seed,
            threads=threads,
            progress=count,
            measures_style=False,
            **pinned.options,
        )
        contest.seat_alone(*arena.enter(game, [alone, field]))
        return contest

    graded = GradedGames(
        game,
        entrant,
        master,
        count,
        games=counts["masters"],
        seed=pinned.seed,
        threads=threads,
        **pinned.options,
    )
    others = {
        f"among_{name}": seated(entrant, style, counts["styles"])
        for name, style in zip(pinned.styles, styles, strict=True)
    } | {_GAIN: seated(attacker, entrant, counts["response"])}
    parts = {"among_masters": graded.contest} | others

    def play() -> None:
        graded.play()
        for part in others.values():
            part.play()

    def conclude() -> Benchmark:
        matchups = {name: each for name, part in parts.items() for each in part.matchups()}
        scores = {}
        for name, each in matchups.items():
            scores[name] = Score(*(each.gain if name == _GAIN else each.placings[0]), each.games)
            if parts[name] is graded.contest:
                scores[_POINTS_LOST] = Score(*graded.report(command).loss, each.games)
        return Benchmark(
            protocol=f"{pinned.name}-quick" if quick else pinned.name,
            protocol_sha256=pinned.sha256,
            observation=entrant.policy.observation,
            response=MASTER if attacker is master else "search",
            scores=scores,
            seconds=round(time.monotonic() - start, 1),
            game=game,
            provenance=arena.provenance(game, [options], everyone, pinned.seed, command),
            warnings=list(dict.fromkeys(text for part in parts.values() for text in part.warnings)),
            games=finished(),
            truncated_games=sum(part.truncated() for part in parts.values()),
            threads=max(part.threads for part in parts.values() if part.finished()),
            not_thread_safe=[] if is_thread_safe(entrant.policy) else [entrant.name],
            matchups=list(matchups.values()),
        )

    return arena.reported(play, conclude, finished)
