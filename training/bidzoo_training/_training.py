"""A training run from start to finish: learning, evaluation, saving and resuming."""

import json
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bidzoo import get_game, load_policy
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike, write_atomically
from bidzoo.kit import shown
from bidzoo_training import _metrics
from bidzoo_training._baselines import Baselines
from bidzoo_training._checkpoints import new_network
from bidzoo_training._compute import Compute
from bidzoo_training._first_weights import first_network, inheriting, init_network, shape_of
from bidzoo_training._learner import Learner, Progress
from bidzoo_training._metrics import Row
from bidzoo_training._ppo import DivergedError
from bidzoo_training._recipe import Recipe, load_recipe, recipe_file
from bidzoo_training._run_folder import RunFolder, SavedRun
from bidzoo_training._signals import stop_requests
from bidzoo_training.arena import Matchup

SAVE_EVERY_SECONDS = 60


@dataclass(frozen=True)
class TrainResult:
    folder: Path
    checkpoint: Path
    steps: int
    seconds: float
    finished: bool
    """False if Ctrl-C or SIGTERM stopped the run, which can then be resumed."""
    baselines: list[Matchup]
    """How the finished player did. Under `torchrun`, only the first process has these."""


def train(
    source: PathLike | Recipe,
    *,
    out: PathLike | None = None,
    resume: bool = False,
    progress: Callable[[Progress], None] | None = None,
    **overrides: Any,
) -> TrainResult:
    """Trains a player by self-play, into the folder `out`, by default a new one under `runs/`.

    `source` is a game, a shipped recipe's name, a TOML file or a `Recipe`; or, with `resume`, the
    run's folder. Other keywords override the recipe. `progress` is called after every update.
    """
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
        compute = Compute(recipe)
        with compute.threads():
            learner = _learner_for(recipe, compute, saved)
            learner.warm_up()
            if not resume:
                Compute.on_first(lambda: folder.create(recipe))
            return _Run(learner, compute, folder, saved.history if saved else [], progress).run()


def _recipe_for(source: Any, out: Any, resume: bool, overrides: dict[str, Any]) -> Recipe:
    if not resume:
        recipe = load_recipe(source, **overrides)
        return (
            inheriting(recipe, shape_of(init_network(recipe)), overrides) if recipe.init else recipe
        )
    folder = RunFolder(Path(out))
    started = folder.recipe()
    # A game's name alone asks for nothing but that game, so the run's own config supplies the rest.
    if not isinstance(source, Recipe) and recipe_file(source) is None:
        source = started if get_game(str(source)).name == started.game else source
    wanted = load_recipe(source, **overrides)
    if started.init:
        wanted = inheriting(wanted, started.model_dump(), overrides)
    folder.check_unchanged(started, wanted)
    return wanted


def _new_folder(recipe: Recipe) -> Path:
    return Path("runs", f"{recipe.game}-{time.strftime('%Y%m%d-%H%M%S')}-seed{recipe.seed}")


def _learner_for(recipe: Recipe, compute: Compute, saved: SavedRun | None) -> Learner:
    game = get_game(recipe.game)
    opponents = [load_policy(source, game) for source in recipe.opponents]
    if saved is None:
        return Learner(recipe, first_network(recipe), compute, opponents)
    learner = Learner(recipe, new_network(game, saved.architecture), compute, opponents)
    learner.restore(saved.tensors)
    learner.iteration, learner.steps, learner.seconds = saved.iteration, saved.steps, saved.seconds
    return learner


class _Run:
    """All processes learn. The first also evaluates, saves and reports."""

    def __init__(
        self, learner: Learner, compute: Compute, folder: RunFolder, history: list[Row],
        report: Callable[[Progress], None] | None,
    ) -> None:  # fmt: skip
        self._learner, self._folder, self._history = learner, folder, history
        self._is_first, self._report = compute.rank == 0, report
        self._baselines = Baselines(learner.recipe)
        self._saved_at = learner.seconds

    def run(self) -> TrainResult:
        learner, folder = self._learner, self._folder
        with stop_requests() as stop:
            if self._is_first and not self._history:
                self._evaluate({})
                self._save()
            before = learner.progress
            try:
                for measured in learner.rounds(stop):
                    if self._is_first:
                        self._after_round(before, measured)
                    before = learner.progress
            except DivergedError as error:
                raise DivergedError(
                    f"{error} The last good checkpoint is {folder.policy}."
                ) from None
            if self._is_first:
                self._save()
        finished = learner.progress == 1
        baselines = self._conclude(finished) if self._is_first else []
        return TrainResult(
            folder.path, folder.policy, learner.steps, learner.seconds, finished, baselines
        )

    def _after_round(self, before: float, measured: Row) -> None:
        learner, recipe = self._learner, self._learner.recipe

        def due(times: int) -> bool:
            return int(learner.progress * times) > int(before * times)

        if due(recipe.evaluations):
            self._evaluate(measured)
        if due(recipe.snapshots):
            self._folder.snapshot(learner)
        overdue = learner.seconds - self._saved_at >= SAVE_EVERY_SECONDS
        if due(recipe.evaluations) or due(recipe.snapshots) or overdue:
            self._save()
        if self._report:
            self._report(learner.report(self._baselines.name, self._history[-1]["win_share"]))

    def _evaluate(self, measured: Row) -> None:
        learner = self._learner
        matchup, status = self._baselines.check(learner.policy("learner")), learner.report()
        row = {"steps": learner.steps, "seconds": learner.seconds, "win_share": matchup.win_share}
        row["win_share_low"], row["win_share_high"] = matchup.interval
        if measured:
            row |= measured | {"decisions_per_second": status.decisions_per_second}
            row |= {f"time_{part}": share for part, share in status.time_shares.items()}
        self._history.append(row)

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
