"""A training run from start to finish: learning, evaluation, saving and resuming."""

from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any

from bidzoo.files import PathLike, write_atomically
from bidzoo.kit import whole_number
from bidzoo_training.algorithms import DivergedError, joining_torchrun, on_first
from bidzoo_training.arena import Matchup, json_text
from bidzoo_training.players import MasterPolicy, NetworkPolicy, RecurrentPolicy
from bidzoo_training.recipes import Recipe
from bidzoo_training.registry import register_reward
from bidzoo_training.runs import _starting
from bidzoo_training.runs._metrics import Baselines, Row
from bidzoo_training.runs._origin import Origin
from bidzoo_training.runs._run_folder import RunFolder
from bidzoo_training.runs.progress import training_bar
from bidzoo_training.runs.signals import stop_requests
from bidzoo_training.stages import Learner, Progress

MAX_JOBS = 1024
SAVE_EVERY_SECONDS = 60


@dataclass(frozen=True)
class TrainResult:
    """What `train` made."""

    folder: Path
    """The run's folder."""
    checkpoint: Path
    """The player's file, which `load_policy` takes."""
    steps: int
    """The decisions that it was trained on, with those before a resume."""
    seconds: float
    """The time that it was trained for, likewise."""
    finished: bool
    """False if Ctrl-C, SIGTERM or a callback stopped the run, which can then be resumed."""
    baselines: list[Matchup]
    """Its closing games against the scripted players, if it finished. Only process 0 has these."""
    threads: int
    """How many threads this process trained on."""


class Iteration:
    """What a callback is told after each iteration. Use it before the callback returns.

    It also has `steps`, the decisions so far; `fraction`, how much of the run is done; and the
    `recipe`.

    Args:
        learner: The run's learner.
        metrics: Those of the iteration.
        stop: What stops the run.
    """

    def __init__(self, learner: Learner, metrics: Row, stop: Event) -> None:
        self.metrics = metrics
        """The iteration's metrics by name. Only one with an evaluation has the win shares."""
        self.steps, self.fraction = learner.steps, learner.fraction
        self.recipe = learner.recipe
        self._learner, self._stop = learner, stop

    @cached_property
    def policy(self) -> NetworkPolicy | RecurrentPolicy:
        """The player as it would be saved now. Further training does not change it."""
        return self._learner.policy()

    def stop(self) -> None:
        """Ends the run after this iteration, as Ctrl-C does. It is saved, and can be resumed."""
        self._stop.set()


Callback = Callable[[Iteration], object]


def train(
    source: PathLike | Recipe,
    *,
    out: PathLike | None = None,
    resume: bool = False,
    progress: Callable[[Progress], None] | bool | None = None,
    callback: Callback | None = None,
    jobs: int | None = None,
    **overrides: Any,
) -> TrainResult:
    """Trains a player by self-play.

    Args:
        source: A game, a shipped recipe's name, a TOML file or a `Recipe`. With `resume`, it can be
            the run's folder.
        out: The run's folder, by default a new one under `runs/`.
        resume: Whether to go on with the run in that folder.
        progress: `True` shows a progress bar, in a notebook too. A function is called after every
            iteration with what a bar needs.
        callback: Called after every iteration with an `Iteration`: its metrics and the policy. It
            can stop the run.
        jobs: For one run, the same as `threads`.
        **overrides: Keys of the recipe, and the game's options. `reward` can also be a function, as
            `register_reward` describes it, which must then be given again to resume.

    Returns:
        The run's folder, its player and how that did. It is returned after Ctrl-C too.

    Raises:
        BidzooError: If the recipe is wrong, the folder is taken or cannot be written, a resume
            would change the recipe, or the loss stops being finite.
    """
    if jobs is not None:
        overrides.setdefault("threads", whole_number("jobs", jobs, 1, MAX_JOBS))
    if callable(reward := overrides.get("reward")):  # A recipe holds only names.
        overrides["reward"] = f"{getattr(reward, '__name__', type(reward).__name__)}()"
        register_reward(overrides["reward"])(reward)
    given: PathLike | Recipe | None = source
    if resume and out is None:
        out, given = _starting.folder_to_resume(source), None
    with joining_torchrun():
        if resume:
            folder = RunFolder(Path(out or ""))
            recipe = on_first(lambda: _starting.resumed_recipe(given, folder, overrides))
        else:
            recipe = on_first(lambda: _starting.new_recipe(source, overrides))
        path = _starting.new_folder(recipe, f"seed{recipe.seed}") if out is None else Path(out)
        with closing(RunFolder(path)) as folder:
            saved, origin = None, Origin()
            if resume:
                saved, origin = on_first(lambda: (folder.load(recipe), folder.origin()))
            learner = _starting.learner_for(recipe, origin, saved)
            if not resume:  # Only now, so that a mistake in the recipe leaves no folder.
                on_first(lambda: folder.create(recipe))
            on_first(lambda: folder.keep(origin))
            with (
                learner.compute.threads(),
                training_bar() if progress is True else nullcontext(progress or None) as report,
            ):
                return _Run(learner, folder, saved.history if saved else []).run(report, callback)


class _Run:
    """All processes learn. The first also evaluates, saves and reports."""

    def __init__(self, learner: Learner, folder: RunFolder, history: list[Row]) -> None:
        self._learner, self._folder, self._history = learner, folder, history
        self._baselines = Baselines(learner.recipe)
        self._saved_at = learner.seconds

    def run(
        self, report: Callable[[Progress], None] | None, callback: Callback | None
    ) -> TrainResult:
        learner, folder = self._learner, self._folder
        is_first = learner.compute.rank == 0
        with stop_requests() as stop:
            if is_first and not self._history:
                self._evaluate({"steps": learner.steps, "seconds": learner.seconds})
                self._save()
            before = learner.fraction
            try:
                for measured in learner.rounds(stop):
                    if not is_first:
                        continue
                    metrics = self._record(measured, before)
                    before = learner.fraction
                    if report:
                        report(learner.report(self._baselines.name, self._history[-1]["win_share"]))
                    if callback:
                        callback(Iteration(learner, metrics, stop))
            except DivergedError as error:
                raise DivergedError(
                    f"{error} The last good checkpoint is {folder.policy}."
                ) from None
            if is_first:
                self._save()
                folder.conclude(self._baselines.curve_png(self._history))
        finished = learner.fraction == 1
        matchups = []
        if is_first and finished:
            if isinstance(master := learner.policy(), MasterPolicy):
                master.errors = tuple(self._baselines.errors(master))
                master.save(folder.policy)
            matchups = list(self._baselines.final(learner.policy("trained")))
            results = {"format_version": 1, "matchups": [each.to_json() for each in matchups]}
            write_atomically(folder.baselines, json_text(results))
        threads = learner.report().threads
        return TrainResult(
            folder.path, folder.policy, learner.steps, learner.seconds, finished, matchups, threads
        )

    def _record(self, measured: Row, before: float) -> Row:
        """Does what has fallen due since the fraction `before`, and gives the iteration's row."""
        learner, recipe = self._learner, self._learner.recipe

        def due(times: int) -> bool:
            return int(learner.fraction * times) > int(before * times)

        status = learner.report()
        row = {"steps": learner.steps, "seconds": learner.seconds, **measured}
        row["decisions_per_second"] = status.decisions_per_second
        row |= {f"time_{part}": share for part, share in status.time_shares.items()}
        if due(recipe.evaluations):
            self._evaluate(row)
        if due(recipe.snapshots):
            self._folder.snapshot(learner)
        overdue = learner.seconds - self._saved_at >= SAVE_EVERY_SECONDS
        if due(recipe.evaluations) or due(recipe.snapshots) or overdue:
            self._save()
        return row

    def _evaluate(self, row: Row) -> None:
        """Adds the player's results to `row`, and a copy of that to the history."""
        row |= self._baselines.measure(self._learner.policy())
        self._history.append(dict(row))

    def _save(self) -> None:
        self._folder.save(self._learner, self._history)
        self._saved_at = self._learner.seconds
