"""A run's folder. Every file in it is replaced whole, so a run may be killed at any moment."""

import json
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from filelock import FileLock, Timeout
from torch import Tensor

from bidzoo.errors import BidzooError
from bidzoo.files import write_atomically
from bidzoo.kit import shown
from bidzoo_training.networks import Architecture, checkpoint_info, read_tensors, write_tensors
from bidzoo_training.recipes import Recipe, load_recipe
from bidzoo_training.runs import _metrics
from bidzoo_training.runs._metrics import Row
from bidzoo_training.selfplay import Learner

# These say where a run computes, and not what it computes, so a resumed run may change them.
FREE_KEYS = frozenset({"threads", "device", "precision"})


class SavedRun(NamedTuple):
    """All that a run needs to go on."""

    architecture: Architecture
    tensors: dict[str, Tensor]
    history: list[Row]


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.toml"
        self.policy = path / "policy.safetensors"
        self.curve = path / "learning_curve.png"
        self.baselines = path / "baselines.json"
        # In a folder of its own, so that every safetensors file beside the config is a policy.
        self._state = path / "resume" / "state.bin"
        self._lock = FileLock(path / "resume" / "lock")

    def create(self, recipe: Recipe) -> None:
        """Claims a folder that is new or empty."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if any(self.path.iterdir()):
                raise FileExistsError
            self._state.parent.mkdir()  # Of two runs that start at once, only one gets to do this.
        except FileExistsError:
            raise BidzooError(
                f"{self.path} already exists, and is never overwritten. "
                "Choose another --out, or pass --resume to go on with the run in it."
            ) from None
        except OSError as error:
            raise BidzooError(f"Cannot create {self.path}: {error.strerror}.") from error
        self._claim()
        write_atomically(self.config, recipe.to_toml())

    def _claim(self) -> None:
        """Keeps other runs out until `release`, or until this process ends."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise BidzooError(f"The run in {self.path} is still going. Stop it first.") from None

    def release(self) -> None:
        self._lock.release()

    def recipe(self) -> Recipe:
        if not self.config.is_file():
            raise BidzooError(f"There is no run to resume in {self.path}: it has no config.toml.")
        return load_recipe(self.config)

    def check_unchanged(self, started: Recipe, wanted: Recipe) -> None:
        for key, value in started:
            if key not in FREE_KEYS and getattr(wanted, key) != value:
                raise BidzooError(
                    f"{self.path} was started with {key} = {shown(value)}, so it cannot resume "
                    f"with {shown(getattr(wanted, key))}. Leave that out, or start a new run "
                    f"with --init {self.policy}."
                )

    def save(self, learner: Learner, history: list[Row]) -> None:
        """The state goes last, so that a resumed run writes again whatever a kill cut short."""
        learner.save(self.policy)
        _metrics.write_csv(self.path / "metrics.csv", history)
        _metrics.write_events(self.path / "tensorboard", history[-1], time.time())
        position = {
            "recipe": learner.recipe.model_dump(exclude_none=True),
            "architecture": learner.network.architecture.model_dump(),
            "history": history,
        }
        write_tensors(self._state, learner.state(), position)

    def snapshot(self, learner: Learner) -> None:
        learner.save(self.path / "snapshots" / f"step_{learner.steps:012}.safetensors")

    def load(self, recipe: Recipe) -> SavedRun | None:
        """The last whole save, or `None` if the run was killed before its first."""
        self._claim()
        for draft in self.path.rglob(".*.part"):
            draft.unlink()
        if not self._state.exists():
            if self.policy.exists() and checkpoint_info(self.policy).steps:
                raise BidzooError(
                    f"{self._state} is missing, so the run cannot resume. "
                    f"Start a new one with --init {self.policy}."
                )
            return None
        tensors, metadata = read_tensors(self._state)
        try:
            entries = {key: json.loads(text) for key, text in metadata.items()}
            started = Recipe.model_validate(entries["recipe"])
            architecture = Architecture.model_validate(entries["architecture"])
            saved = SavedRun(architecture, _upgraded(tensors, entries), entries["history"])
        except (KeyError, ValueError) as error:
            raise BidzooError(f"{self._state} is damaged: {error}.") from None
        self.check_unchanged(started, recipe)  # The config file may have been edited.
        return saved


def _upgraded(tensors: dict[str, Tensor], entries: dict[str, Any]) -> dict[str, Tensor]:
    """Release 0.1.0 kept the position in the metadata, and had one algorithm."""
    moved = {"iteration", "steps", "seconds"} & entries.keys()
    position = {f"position/{name}": torch.tensor(np.array(entries[name])) for name in moved}
    return position | {
        f"algorithm.{name}" if name.startswith("optimiser/") else name: tensor
        for name, tensor in tensors.items()
    }
