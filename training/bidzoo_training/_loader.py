"""Adds trained players to `bidzoo.load_policy`. No shipped one needs PyTorch."""

from typing import cast

from bidzoo import Policy
from bidzoo.kit import Game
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
    shipped = bundled.checkpoint(game.name, base)
    if not shipped and not base.strip().lower().endswith(".safetensors"):
        return None
    # Imported late, so that listing the players compiles and loads nothing.
    from bidzoo_training import planning, shark
    from bidzoo_training._opening import open_checkpoint

    name = source.strip().lower() if shipped else source
    opened = open_checkpoint(shipped or base, game, name, "recall" if suffix else None)
    policy = cast(Policy, opened.policy)
    if opened.info.kind != "network":
        policy = (
            shark.shark_in(opened) if opened.info.kind == "shark" else planning.master_in(opened)
        )
    if suffix and suffix["search"]:
        rollouts = int(suffix["rollouts"] or planning.DEFAULT_ROLLOUTS)
        return planning.SearchPolicy(policy, rollouts, name=name)
    return policy
