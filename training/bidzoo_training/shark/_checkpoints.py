"""A shark's checkpoint: its open moves, its reader and its values. It leans on a master's."""

from pathlib import Path
from typing import Any

from bidzoo import get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game
from bidzoo_training import bundled
from bidzoo_training.networks import load_checkpoint, policy_for
from bidzoo_training.planning import MasterPolicy, Values, load_master
from bidzoo_training.selfplay import Learner
from bidzoo_training.shark._clues import tells_of
from bidzoo_training.shark._policy import SharkPolicy
from bidzoo_training.shark._reader import Reader

FORMAT_VERSION = 1


def master_of(game: Game, path: PathLike | None) -> MasterPolicy:
    """The master at `path`, or else the game's shipped one."""
    if not (path := path or bundled.checkpoints(game.name).get("master")):
        raise BidzooError(f"A shark needs a master, and {game.title} ships none. Name its file.")
    return load_master(path, game)


def save_shark(path: PathLike, learner: Learner, reader: Reader, values: Values) -> None:
    halved = {name: tensor.half() for name, tensor in values.state().items()}
    groups = {"reader": reader.state_dict(), "values": halved}
    learner.save(Path(path), groups=groups, extra={"shark": _versions(values)})


def load_shark(
    path: PathLike, game: str | Game, *, master: PathLike | None = None, name: str | None = None
) -> SharkPolicy:
    """A shark's checkpoint as a player.

    Args:
        path: The checkpoint.
        game: The game that it plays.
        master: The checkpoint of the master that it was trained with, by default the shipped one.
        name: What reports call it, by default its path.
    """
    network, info, groups = load_checkpoint(path, game := get_game(game))
    if "shark" not in info.extra:
        raise BidzooError(f"{path} is not a shark's checkpoint: it holds no reader.")
    reader, values = Reader(game), Values(game)
    if info.extra["shark"] != _versions(values):
        raise BidzooError(
            f"The shark in {path} has another format, or reads {game.title} otherwise, than this "
            "bidzoo. Upgrade it, or train the shark again."
        )
    try:
        reader.load_state_dict(groups["reader"])
        values.restore(groups["values"])
        options = game.make_options(**info.rules[0])
    except (RuntimeError, ValueError, LookupError):
        raise BidzooError(f"{path} is damaged: its reader or values do not fit the game.") from None
    if not all(tensor.isfinite().all() for group in groups.values() for tensor in group.values()):
        raise BidzooError(f"{path} is damaged: some of its weights are not finite.")
    name = name or str(path)
    open_policy = policy_for(network, name, None, Path(path), info)
    return SharkPolicy(master_of(game, master), reader, values, open_policy, name, options)


def _versions(values: Values) -> dict[str, Any]:
    versions = {"appraisal": values.appraisal.version, "tells": tells_of(values.game).version}
    return {"format_version": FORMAT_VERSION, **versions}
