"""A training run from start to finish: learning, evaluation, saving and resuming."""

import json
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any

from bidzoo import get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike, write_atomically
from bidzoo.kit import shown
from bidzoo_training.algorithms import Compute, DivergedError
from bidzoo_training.arena import Matchup
from bidzoo_training.networks import NetworkPolicy, RecurrentPolicy, new_network
from bidzoo_training.recipes import Recipe, load_recipe, recipe_file
from bidzoo_training.runs import _metrics
from bidzoo_training.runs._baselines import Baselines
from bidzoo_training.runs._metrics import Row
from bidzoo_training.runs._run_folder import RunFolder, SavedRun
from bidzoo_training.selfplay import Learner, Progress, inheriting, init_network, register_reward
from bidzoo_training.signals import stop_requests

SAVE_EVERY_SECONDS = 60


@dataclass(frozen=True)
class TrainResult:
    folder: Path
    checkpoint: Path
    steps: int
    seconds: float
    finished: bool
    """False if Ctrl-C, SIGTERM or a callback stopped the run, which can then be resumed."""
    baselines: list[Matchup]
    """How the finished player did. Under `torchrun`, only the first process has these."""


class Round:
    """What a callback is told after each round. Use it before the callback returns."""

    def __init__(self, learner: Learner, metrics: Row, stop: Event) -> None:
        self.metrics = metrics
        """The round's metrics by name. Only a round with an evaluation has the win shares."""
        self.steps, self.fraction = learner.steps, learner.fraction
        self._learner, self._stop = learner, stop

    @cached_property
    def policy(self) -> NetworkPolicy | RecurrentPolicy:
        """The player as it would be saved now. Further training does not change it."""
        return self._learner.policy()

    def stop(self) -> None:
        """Ends the run after this round, as Ctrl-C does. It is saved, and can be resumed."""
        self._stop.set()


def train(
    source: PathLike | Recipe,
    *,
    out: PathLike | None = None,
    resume: bool = False,
    progress: Callable[[Progress], None] | None = None,
    callback: Callable[[Round], object] | None = None,
    **overrides: Any,
) -> TrainResult:
    """Trains a player by self-play.

    Args:
        source: A game, a shipped recipe's name, a TOML file or a `Recipe`. With `resume`, it can
            be the run's folder.
        out: The run's folder, by default a new one under `runs/`.
        resume: Whether to go on with the run in that folder.
        progress: Called after every round with what a progress bar needs.
        callback: Called after every round with its metrics and the policy. It can stop the run.
        **overrides: Keys of the recipe, and the game's options. `reward` can also be a function,
            as `register_reward` describes it, which must then be given again to resume.
    """
    if callable(reward := overrides.get("reward")):
        overrides["reward"] = f"{getattr(reward, '__name__', type(reward).__name__)}()"
        register_reward(overrides["reward"])(reward)
    if resume and out is None:
        if isinstance(source, Recipe) or not Path(source).is_dir():
            raise BidzooError(
                "To resume, name a run's folder, first or with --out. "
                f"There is no folder {shown(getattr(source, 'game', source))}."
            )
        out, source = source, Path(source) / "config.toml"
    with Compute.joined(), ExitStack() as ending:
        recipe = Compute.on_first(lambda: _recipe_for(source, out, resume, overrides))
        folder = RunFolder(Path(out) if out is not None else _new_folder(recipe))
        ending.callback(folder.release)
        saved = Compute.on_first(lambda: folder.load(recipe)) if resume else None
        learner = _learner_for(recipe, saved)
        if not resume:
            Compute.on_first(lambda: folder.create(recipe))
        with learner.compute.threads():
            return _Run(learner, folder, saved.history if saved else [], progress, callback).run()


def _recipe_for(source: Any, out: Any, resume: bool, overrides: dict[str, Any]) -> Recipe:
    if not resume:
        recipe = load_recipe(source, **overrides)
        return inheriting(recipe, init_network(recipe), overrides) if recipe.init else recipe
    folder = RunFolder(Path(out))
    started = folder.recipe()
    # A game's name alone asks for nothing but that game, so the run's own config supplies the rest.
    if not isinstance(source, Recipe) and recipe_file(source) is None:
        source = started if get_game(str(source)).name == started.game else source
    wanted = load_recipe(source, **overrides)
    if started.init:
        wanted = inheriting(wanted, started, overrides)
    folder.check_unchanged(started, wanted)
    return wanted


def _new_folder(recipe: Recipe) -> Path:
    return Path("runs", f"{recipe.game}-{time.strftime('%Y%m%d-%H%M%S')}-seed{recipe.seed}")


def _learner_for(recipe: Recipe, saved: SavedRun | None) -> Learner:
    if saved is None:
        return Learner(recipe)
    learner = Learner(recipe, new_network(get_game(recipe.game), saved.architecture, recipe.seed))
    learner.restore(saved.tensors)
    return learner


class _Run:
    """All processes learn. The first also evaluates, saves and reports."""

    def __init__(
        self, learner: Learner, folder: RunFolder, history: list[Row],
        report: Callable[[Progress], None] | None, callback: Callable[[Round], object] | None,
    ) -> None:  # fmt: skip
        self._learner, self._folder, self._history = learner, folder, history
        self._is_first, self._report, self._callback = learner.compute.rank == 0, report, callback
        self._baselines = Baselines(learner.recipe)
        self._saved_at = learner.seconds

    def run(self) -> TrainResult:
        learner, folder = self._learner, self._folder
        with stop_requests() as stop:
            if self._is_first and not self._history:
                self._metrics({}, evaluate=True)
                self._save()
            before = learner.fraction
            try:
                for measured in learner.rounds(stop):
                    if self._is_first:
                        self._after_round(before, measured, stop)
                    before = learner.fraction
            except DivergedError as error:
                raise DivergedError(
                    f"{error} The last good checkpoint is {folder.policy}."
                ) from None
            if self._is_first:
                self._save()
        finished = learner.fraction == 1
        baselines = self._conclude(finished) if self._is_first else []
        return TrainResult(
            folder.path, folder.policy, learner.steps, learner.seconds, finished, baselines
        )

    def _after_round(self, before: float, measured: Row, stop: Event) -> None:
        learner, recipe = self._learner, self._learner.recipe

        def due(times: int) -> bool:
            return int(learner.fraction * times) > int(before * times)

        metrics = self._metrics(measured, due(recipe.evaluations))
        if due(recipe.snapshots):
            self._folder.snapshot(learner)
        overdue = learner.seconds - self._saved_at >= SAVE_EVERY_SECONDS
        if due(recipe.evaluations) or due(recipe.snapshots) or overdue:
            self._save()
        if self._report:
            self._report(learner.report(self._baselines.name, self._history[-1]["win_share"]))
        if self._callback:
            self._callback(Round(learner, metrics, stop))

    def _metrics(self, measured: Row, evaluate: bool) -> Row:
        """A round's row. One with an evaluation goes into the history."""
        learner, status = self._learner, self._learner.report()
        row = {"steps": learner.steps, "seconds": learner.seconds}
        if evaluate:
            matchup = self._baselines.check(learner.policy())
            row["win_share"] = matchup.win_share
            row["win_share_low"], row["win_share_high"] = matchup.interval
        if measured:
            row |= measured | {"decisions_per_second": status.decisions_per_second}
            row |= {f"time_{part}": share for part, share in status.time_shares.items()}
        if evaluate:
            self._history.append(dict(row))
        return row

    def _save(self) -> None:
        self._folder.save(self._learner, self._history)
        self._saved_at = self._learner.seconds

    def _conclude(self, finished: bool) -> list[Matchup]:
        baselines, game = self._baselines, get_game(self._learner.recipe.game)
        title = f"{game.title}: alone among {baselines.name}, {baselines.num_players} players"
        _metrics.write_curve(self._folder.curve, self._history, title, 1 / baselines.num_players)
        if not finished:
            return []
        matchups = list(baselines.final(self._learner.policy("trained")))
        results = {"format_version": 1, "matchups": [matchup.to_json() for matchup in matchups]}
        write_atomically(self._folder.baselines, json.dumps(results, indent=2) + "\n")
        return matchups
