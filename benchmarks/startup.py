"""The time from `import bidzoo` to the first step, with a cold and a warm compile cache."""

import harness  # isort: skip

import os
import subprocess
import sys
import tempfile

import bidzoo

PROGRAMS = {
    "batch": "games = bidzoo.make_batch({game!r}, 1024); "
    "games.step(games.reset().action_mask.argmax(axis=1))",
    "AEC": "env = bidzoo.make_env({game!r}); env.reset(); env.last(); env.step(0)",
}


def seconds(program: str, cache: str) -> float:
    timed = f"import time; t = time.time(); import bidzoo; {program}; print(time.time() - t)"
    variables = os.environ | {"NUMBA_CACHE_DIR": cache}
    return float(subprocess.check_output([sys.executable, "-c", timed], env=variables))


def main() -> None:
    harness.heading("Start-up")
    for game in bidzoo.list_games():
        for api, program in PROGRAMS.items():
            with tempfile.TemporaryDirectory() as cache:
                cold, *warm = (seconds(program.format(game=game), cache) for _ in range(4))
            harness.report(f"{game}, {api}: cold", cold, "s", at_most=30)
            harness.report(f"{game}, {api}: warm, the slowest of three", max(warm), "s", at_most=2)


if __name__ == "__main__":
    main()
