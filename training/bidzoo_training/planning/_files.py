"""A master's checkpoint: a network, with values and what its planner needs beside it."""

from pydantic import JsonValue, ValidationError

from bidzoo import get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game
from bidzoo_training._opening import Opened, open_checkpoint
from bidzoo_training.planning._lookahead import Effort
from bidzoo_training.planning._players import MasterPolicy
from bidzoo_training.planning._values import Values
from bidzoo_training.portable import MemorylessPolicy, damage_in

About = dict[str, JsonValue]


def about_master(values: Values, effort: Effort | None) -> About:
    """What its checkpoint says of it. In version 1 of the format, no open move is planned."""
    if effort is None:
        return {"format_version": 1, "appraisal": values.appraisal.version}
    return {"format_version": 2, **values.versions, "effort": effort.model_dump()}


def load_master(path: PathLike, game: str | Game, *, name: str | None = None) -> MasterPolicy:
    """A master's checkpoint as a player.

    Args:
        path: The checkpoint. A shark's gives the master that it holds.
        game: The game that it plays.
        name: What reports call it, by default its path.

    Returns:
        The master.

    Raises:
        BidzooError: If the file is no master's of this game, is damaged, or is too new.
    """
    return master_in(open_checkpoint(path, get_game(game), name))


def master_in(opened: Opened) -> MasterPolicy:
    policy, info, groups = opened
    values, about = Values(policy.encoder.game), info.extra.get("master")
    if not isinstance(about, dict) or not isinstance(policy, MemorylessPolicy):
        raise BidzooError(f"{policy.path} is not a master's checkpoint: it holds no values.")
    values.use(about)
    try:
        effort = Effort.model_validate(about["effort"]) if "effort" in about else None
    except ValidationError:
        effort = None
    if about != about_master(values, effort):
        raise BidzooError(
            f"The values in {policy.path} have another format, or another appraisal of "
            f"{values.game.title}, than this bidzoo. Upgrade it, or train the master again."
        )
    with damage_in(policy.path):
        values.restore(groups.get("values", {}))
        options = values.game.make_options(**(info.rules or [{}])[0])
    return MasterPolicy(values, policy, policy.name, options, effort)
