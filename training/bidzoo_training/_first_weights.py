"""The network that a run starts from."""

from collections.abc import Mapping
from typing import Any

import torch

from bidzoo import get_game, load_policy
from bidzoo.errors import BidzooError
from bidzoo.kit import shown
from bidzoo_training._checkpoints import new_network
from bidzoo_training._network import Architecture, Network
from bidzoo_training._policy import NetworkPolicy
from bidzoo_training._recipe import Recipe

_SHAPE_KEYS = {"width", "depth", "critic_width", "encoded"}


def first_network(recipe: Recipe) -> Network:
    """Fresh weights from the seed, or those of `recipe.init`."""
    game = get_game(recipe.game)
    if recipe.init is None:
        architecture = Architecture(
            encoding=game.encodings[-1].version if game.encodings and recipe.encoded else 0,
            observation=recipe.observation,
            width=recipe.width,
            depth=recipe.depth,
            critic_width=recipe.critic_width,
        )
        network = new_network(game, architecture)
        network.initialise(recipe.seed)
        return network
    return with_observation(init_network(recipe), recipe.observation)


def init_network(recipe: Recipe) -> Network:
    source = load_policy(str(recipe.init), recipe.game)
    if not isinstance(source, NetworkPolicy):
        raise BidzooError(f'init must be a checkpoint or a trained player, not "{recipe.init}".')
    return source._network


def shape_of(network: Network) -> dict[str, Any]:
    """The architecture in a recipe's words."""
    architecture = network.architecture
    return architecture.model_dump() | {"encoded": architecture.encoding != 0}


def inheriting(recipe: Recipe, shape: Mapping[str, Any], overrides: Mapping[str, Any]) -> Recipe:
    """The recipe in the shape of the network that it starts from.

    That network's observation is kept too, unless the recipe names another.
    """
    for key in _SHAPE_KEYS:
        if overrides.get(key) not in (None, shape[key]):
            raise BidzooError(
                f"{recipe.init} has {key} = {shown(shape[key])}, and a run from it keeps its "
                f"shape. Leave out {key}."
            )
    keys = _SHAPE_KEYS | ({"observation"} - recipe.model_fields_set)
    return recipe.model_copy(update={key: shape[key] for key in keys})


@torch.no_grad()
def with_observation(source: Network, observation: str) -> Network:
    """A copy for another observation. Features that are new to it start with no weight."""
    architecture = source.architecture.model_copy(update={"observation": observation})
    network = new_network(source.encoder.game, architecture)
    weights, first = source.state_dict(), "trunk.0.weight"
    added = network.encoder.actor_width - source.encoder.actor_width
    network.load_state_dict(weights | {first: torch.nn.functional.pad(weights[first], (0, added))})
    return network
