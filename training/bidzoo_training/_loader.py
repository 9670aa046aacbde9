"""Adds trained players to `bidzoo.load_policy`. PyTorch is imported only when one is loaded."""

import re
from typing import Any

from bidzoo import Policy
from bidzoo.extras import needs_extra
from bidzoo.kit import Game
from bidzoo_training import bundled

_SUFFIX = re.compile(r"-(?:recall|(?P<search>search)(?:@(?P<rollouts>\d{1,9}))?)$", re.IGNORECASE)


def names(game: Game) -> list[str]:
    found = list(bundled.checkpoints(game.name))
    if "champion" in found:
        found += (
            ["champion-recall", "champion-search"] if game.rules.imagine else ["champion-recall"]
        )
    return sorted(found)


def load(source: str, game: Game) -> Policy | None:
    """A shipped name or a checkpoint's path, perhaps with `-recall`, `-search` or `-search@N`."""
    suffix = _SUFFIX.search(source.rstrip())
    base = source[: suffix.start()] if suffix else source
    shipped = bundled.checkpoints(game.name).get(base.strip().lower())
    if not shipped and not base.strip().lower().endswith(".safetensors"):
        return None
    with needs_extra("train", "A trained player"):
        from bidzoo_training.networks import load_network_policy
        from bidzoo_training.planning import DEFAULT_ROLLOUTS, SearchPolicy

    name, observation = source.strip().lower() if shipped else source, "recall" if suffix else None
    policy: Any = load_network_policy(shipped or base, game, name=name, observation=observation)
    if suffix and suffix["search"]:
        return SearchPolicy(policy, int(suffix["rollouts"] or DEFAULT_ROLLOUTS), name=name)
    return policy
