"""A record as an environment."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from bidzoo.adapters._aec import TurnBasedEnv
from bidzoo.engine import COMMON_OPTIONS, Settings
from bidzoo.files import PathLike
from bidzoo.kit import known_keys
from bidzoo.records import as_record, match_from


def replay(record: Mapping[str, Any] | PathLike, **settings: Any) -> Any:
    """Plays a recorded game again.

    Args:
        record: A record, or its file.
        **settings: The options that are common to all APIs, such as `render_mode`.

    Returns:
        The PettingZoo AEC environment at the record's end, ready to play on.

    Raises:
        BidzooError: If the record is bad, or an option is wrong. The message names the place.
    """
    record = as_record(record)
    match = match_from(record)
    known_keys("replay option", settings, COMMON_OPTIONS)
    given = dataclasses.asdict(match.options) | dict(record.get("settings") or {}) | settings
    env = TurnBasedEnv(Settings.parse(match.game, **given))
    env.reset(seed=match.key, options={"deal": record["deal"]})
    env._match.restart(match.key, match.script)
    for action in match.actions:
        env.step(action)
    return env
