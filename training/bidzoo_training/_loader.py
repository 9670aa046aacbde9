"""Adds trained players to `bidzoo.load_policy`. Without PyTorch, most play in NumPy."""

from typing import Any

from bidzoo import MissingExtraError, Policy
from bidzoo.extras import needs_extra
from bidzoo.kit import Game, shown
from bidzoo_training import bundled


def names(game: Game) -> list[str]:
    found = list(bundled.checkpoints(game.name))
    if "champion" in found:
        found += (
            ["champion-recall", "champion-search"] if game.rules.imagine else ["champion-recall"]
        )
    return sorted(found)


def load(source: str, game: Game) -> Policy | None:
    """A shipped name or a checkpoint's path, perhaps with `-recall`, `-search` or `-search@N`."""
    base, suffix = bundled.split_suffix(source)
    shipped = bundled.checkpoints(game.name).get(base.strip().lower())
    if not shipped and not base.strip().lower().endswith(".safetensors"):
        return None
    name, observation = source.strip().lower() if shipped else source, "recall" if suffix else None
    try:
        with needs_extra("train", f"The player {shown(name)}"):
            from bidzoo_training.networks import load_network_policy
            from bidzoo_training.planning import DEFAULT_ROLLOUTS, SearchPolicy, load_master
            from bidzoo_training.shark import load_shark
    except MissingExtraError:
        from bidzoo_training.portable import NumpyPolicy, checkpoint_info

        if (suffix and suffix["search"]) or not checkpoint_info(shipped or base).is_portable:
            raise
        return NumpyPolicy(shipped or base, game, name=name, observation=observation)

    policy: Any = load_network_policy(shipped or base, game, name=name, observation=observation)
    if "master" in policy.info.extra:
        policy = load_master(shipped or base, game, name=name)
    elif "shark" in policy.info.extra:
        policy = load_shark(shipped or base, game, name=name)
    if suffix and suffix["search"]:
        return SearchPolicy(policy, int(suffix["rollouts"] or DEFAULT_ROLLOUTS), name=name)
    return policy
