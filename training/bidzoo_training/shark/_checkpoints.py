"""A shark's checkpoint: its master's, with a reader and values of its own beside that."""

from bidzoo import get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game
from bidzoo_training import bundled
from bidzoo_training._opening import Opened, open_checkpoint
from bidzoo_training.planning import (
    About,
    MasterPolicy,
    Values,
    about_master,
    load_master,
    master_in,
)
from bidzoo_training.portable import MemorylessPolicy, damage_in
from bidzoo_training.shark._clues import tells_of
from bidzoo_training.shark._policy import SharkPolicy
from bidzoo_training.shark._reader import Reader


def about_shark(master: MasterPolicy, values: Values) -> dict[str, About]:
    """What its checkpoint says of it, and of its master."""
    effort = master.lookahead.effort if master.lookahead else None
    return {"master": about_master(master.values, effort), "shark": _versions(2, values)}


def load_shark(
    path: PathLike, game: str | Game, *, master: PathLike | None = None, name: str | None = None
) -> SharkPolicy:
    """A shark's checkpoint as a player.

    Args:
        path: The checkpoint.
        game: The game that it plays.
        master: A master's checkpoint, in place of the master that the file holds. A file of version
            1 holds none, and by default plays with the master that was shipped beside that version.
        name: What reports call it, by default its path.

    Returns:
        The shark.

    Raises:
        BidzooError: If the file is no shark's of this game, is damaged, or is too new.
    """
    return shark_in(open_checkpoint(path, get_game(game), name), master)


def shark_in(opened: Opened, master: PathLike | None = None) -> SharkPolicy:
    policy, info, groups = opened
    game, about, is_whole = policy.encoder.game, info.extra.get("shark"), "master" in info.extra
    if not isinstance(about, dict) or not isinstance(policy, MemorylessPolicy):
        raise BidzooError(f"{policy.path} is not a shark's checkpoint: it holds no reader.")
    values = Values(game)
    values.use(about)
    if about != _versions(2 if is_whole else 1, values):
        raise BidzooError(
            f"The shark in {policy.path} has another format, or reads {game.title} otherwise, than "
            "this bidzoo. Upgrade it, or train the shark again."
        )
    with damage_in(policy.path):
        reader = Reader(policy.encoder, groups.get("reader", {}))
        values.restore(groups.get("lone" if is_whole else "values", {}))
        options = game.make_options(**(info.rules or [{}])[0])
    if not (master or is_whole or (master := bundled.checkpoint(game.name, "master-v1"))):
        raise BidzooError(
            f"{policy.path} holds no master. Give load_shark the one of its training."
        )
    base = load_master(master, game) if master else master_in(opened)
    return SharkPolicy(base, reader, values, policy, policy.name, options)


def _versions(format_version: int, values: Values) -> About:
    return {
        "format_version": format_version,
        **values.versions,
        "tells": tells_of(values.game).version,
    }
