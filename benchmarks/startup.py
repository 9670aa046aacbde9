"""The time that a new process takes, with a cold and a warm compile cache."""

import harness  # isort: skip

import os
import subprocess
import sys
import tempfile
import time

COMMAND = "from bidzoo_app.cli import main; main({!r}.split())".format
PROGRAMS = {
    "A step of a batch": "import bidzoo; games = bidzoo.make_batch('for_sale', 1024); "
    "games.step(games.reset().action_mask.argmax(axis=1))",
    "A step of PettingZoo": "import bidzoo; env = bidzoo.make_env('for_sale'); "
    "env.reset(); env.last(); env.step(0)",
    "`bidzoo review`": COMMAND("review for_sale club --games 8"),
    "`bidzoo train`": COMMAND("train for_sale --players 4 --steps 1 --set evaluation_games=8"),
}


def seconds(program: str, cache: str) -> float:
    start, variables = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", program]
        subprocess.run(command, env=variables, cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    harness.heading("Seconds for a new process, in For Sale")
    harness.row("Job", "Cold", "Warm")
    for name, program in PROGRAMS.items():
        with tempfile.TemporaryDirectory() as cache:
            harness.row(name, *(f"{seconds(program, cache):.1f}" for _ in range(2)))


if __name__ == "__main__":
    main()
