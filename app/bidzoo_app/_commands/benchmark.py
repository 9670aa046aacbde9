"""`bidzoo benchmark`: a policy's scores by a fixed protocol."""

from typing import Any

from bidzoo_app._flags import GAME, THREADS, flag
from bidzoo_app._outputs import deliver, outputs, progress_display
from bidzoo_training.grading import benchmark

FLAGS = (
    GAME,
    flag("policy", metavar="POLICY", help="a name, a file or module:attribute"),
    flag("--quick", action="store_true", help="play the short form, which suits slow policies"),
    flag("--protocol", metavar="NAME", help="such as for_sale-2 (default: the game's newest)"),
    THREADS,
    outputs(["json", "csv"]),
)


def run(**flags: Any) -> int:
    return deliver(benchmark, flags, [flags["policy"]], progress_display())
