"""Runs any game's rules: many games side by side, the fast batch, and one game with its history.

`Batch` checks its input. `Tables` and `Match` trust their callers, and compiled code checks no
index, so pass them rows that exist and actions that are legal.

| For | Names |
|---|---|
| Games by name | `get_game`, `list_games`; `add_game` and `load_plugins` for `bidzoo.register` |
| A loop of your own | `make_batch`, `Batch`, `Step` |
| Many games, each at its own pace | `Tables`, `Rows`, `Results`; the turn loop `Turns`, `NOBODY` |
| One game with its history | `Match`, `Draw`, `ONLY_ROW` |
| Options | `Settings`, `COMMON_OPTIONS`, `OBSERVATIONS`, `REWARDS`, `RENDER_MODES` |
| Deals | `checked_seed`, `Script`, `NO_SCRIPT`, `deal_among`, `read_deal`, `script_from` |
| Actions | `one_action`, `many_actions`, `checked_actions` |
| Illegal ones | `illegal_message`, `IllegalActions` |
| A kernel of your own | `new_scratch`, `BLOCK`, `clear`, `NO_LOG` |
"""

from bidzoo.engine._actions import (
    IllegalActions,
    checked_actions,
    illegal_message,
    lowest_actions,
    many_actions,
    masks_of,
    one_action,
)
from bidzoo.engine._batch import Batch, Step, make_batch
from bidzoo.engine._kernels import BLOCK, clear, new_scratch
from bidzoo.engine._match import ONLY_ROW, Draw, Match
from bidzoo.engine._payoffs import REWARDS
from bidzoo.engine._registry import add_game, get_game, list_games, load_plugins
from bidzoo.engine._settings import (
    COMMON_OPTIONS,
    OBSERVATIONS,
    RENDER_MODES,
    Settings,
    checked_seed,
)
from bidzoo.engine._tables import (
    NO_LOG,
    NO_SCRIPT,
    Results,
    Rows,
    Script,
    Tables,
    deal_among,
    read_deal,
    script_from,
)
from bidzoo.engine._turns import NOBODY, Turns

__all__ = [
    "BLOCK",
    "COMMON_OPTIONS",
    "NOBODY",
    "NO_LOG",
    "NO_SCRIPT",
    "OBSERVATIONS",
    "ONLY_ROW",
    "RENDER_MODES",
    "REWARDS",
    "Batch",
    "Draw",
    "IllegalActions",
    "Match",
    "Results",
    "Rows",
    "Script",
    "Settings",
    "Step",
    "Tables",
    "Turns",
    "add_game",
    "checked_actions",
    "checked_seed",
    "clear",
    "deal_among",
    "get_game",
    "illegal_message",
    "list_games",
    "load_plugins",
    "lowest_actions",
    "make_batch",
    "many_actions",
    "masks_of",
    "new_scratch",
    "one_action",
    "read_deal",
    "script_from",
]
