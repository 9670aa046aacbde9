"""An SB3 model, live or saved, as a bidzoo policy."""

import copy
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file

from bidzoo.engine import OBSERVATIONS, get_game
from bidzoo.errors import BidzooError
from bidzoo.kit import Game
from bidzoo.policies import checked_inputs

MAX_MODEL_BYTES = 2**31
# Pickled functions that only training needs, and that often fail under another Python.
_SCHEDULES = dict.fromkeys(("learning_rate", "lr_schedule", "clip_range", "clip_range_vf"))


class ModelPolicy:
    """Plays as the network did in training, with its luck from the generator that it is given.

    A maskable network samples among the legal actions. Any other samples among all, and an
    illegal one becomes the lowest legal one, since that is the game that it has learnt.
    """

    def __init__(self, network: Any, game: Game, name: str) -> None:
        _check_kind(type(network), name)
        self.name = name
        self.observation, self._key = _observation_of(network, game, name)
        self._game = game
        self._masked = isinstance(network, MaskableActorCriticPolicy)
        # The last distribution holds a graph, which cannot be copied. Neither is needed to play.
        left_out = network.optimizer, getattr(network.action_dist, "distribution", None)
        self._network = copy.deepcopy(network, dict.fromkeys(map(id, left_out))).cpu().eval()

    def __repr__(self) -> str:
        return f"<SB3 policy {self.name} for {self._game.name}>"

    def act(
        self, observations: Any, action_masks: Any, rng: np.random.Generator
    ) -> NDArray[np.int64]:
        seen, masks = checked_inputs(self._game, self.observation, observations, action_masks)
        actions = masks.argmax(axis=1)
        rows = np.flatnonzero(np.count_nonzero(masks, axis=1) > 1)
        if len(rows):
            logits = self._logits(seen[rows], masks[rows])
            if self._masked:
                logits = np.where(masks[rows], logits, -np.inf)
            wanted = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
            actions[rows] = np.where(masks[rows, wanted], wanted, actions[rows])
        return actions

    def _logits(self, seen: NDArray[np.float32], masks: NDArray[np.int8]) -> NDArray[np.float32]:
        inputs: Any = torch.from_numpy(seen[:, : self._game.fields.sizes[self.observation]])
        if self._key is not None:
            inputs = {self._key: inputs, "action_mask": torch.from_numpy(masks)}
        with torch.no_grad():
            return self._network.get_distribution(inputs).distribution.logits.numpy()


def as_policy(model: BaseAlgorithm, game: str | Game, name: str | None = None) -> ModelPolicy:
    """A frozen copy of a `MaskablePPO`, `PPO` or `A2C` model, to seat at a table or an arena."""
    if isinstance(model, str | Path):
        raise BidzooError("as_policy takes a model. For a saved one, use bidzoo.load_policy.")
    return ModelPolicy(
        getattr(model, "policy", model), get_game(game), name or type(model).__name__
    )


def load_model(path: Path, game: Game) -> ModelPolicy:
    """Rebuilds only the network, since loading a whole model would reseed the global generators."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
                raise BidzooError(f"{path} holds more than the limit of {MAX_MODEL_BYTES:,} bytes.")
        data, weights, _ = load_from_zip_file(path, custom_objects=_SCHEDULES, device="cpu")
        if not data or "policy" not in weights:
            raise ValueError("it holds no model")
        _check_kind(data["policy_class"], str(path))
        with torch.random.fork_rng(devices=[]):
            network = data["policy_class"](
                data["observation_space"],
                data["action_space"],
                lambda _progress: 0.0,
                **data["policy_kwargs"],
            )
        network.load_state_dict(weights["policy"])
    except BidzooError:
        raise
    except Exception as error:  # A damaged archive or pickle can raise anything.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise BidzooError(
            f"Cannot load {path} as an SB3 model ({cause}). Give a whole file from model.save()."
        ) from error
    return ModelPolicy(network, game, path.stem)


def _check_kind(kind: type[Any], name: str) -> None:
    samples = issubclass(kind, ActorCriticPolicy | MaskableActorCriticPolicy)
    if not samples or issubclass(kind, RecurrentActorCriticPolicy):
        raise BidzooError(
            f"{name} is a {kind.__name__}. Only MaskablePPO, PPO and A2C models can be policies."
        )


def _observation_of(network: Any, game: Game, name: str) -> tuple[str, str | None]:
    """Which observation the network reads, and under which key if it reads a dict."""
    space, key = network.observation_space, None
    if isinstance(space, spaces.Dict) and len(space) == 2 and "action_mask" in space.spaces:
        (key,) = set(space.spaces) - {"action_mask"}
        space = space[key]
    for level in OBSERVATIONS:
        fits = space.shape == (game.fields.sizes[level],)
        if fits and network.action_space == spaces.Discrete(len(game.actions)):
            return level, key
    raise BidzooError(
        f"{name} was not trained on plain {game.title} observations: it reads shape {space.shape} "
        f"and acts in {network.action_space}. Name its own game, and train without frame stacking."
    )
