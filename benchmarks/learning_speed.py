"""Whether the default recipes need a third of the time that release 0.1.0's did.

The peer is that release's recipe, on plain PyTorch as it ran there. To use the release itself,
train with it into `OUT/GAME/release/seed-S` first. Figures are win shares in percent, alone at a
table of four, with 95% intervals in which the seed is the unit.
"""

import harness  # isort: skip

import argparse
import tempfile
from pathlib import Path

from settings import across_seeds, contrasted, trained

from bidzoo_training import Recipe, exploit
from bidzoo_training.arena import play_matchup

RELEASE = {
    "for_sale": {"minutes": 2},
    "flea_market": {
        "minutes": 5, "width": 96, "critic_width": 32, "games": 384, "minibatch": 4096,
        "gae_lambda": 0.5, "entropy_coef": 0.04, "scripted_share": 0.3, "snapshot_share": 0,
        "evaluations": 15,
    },
}  # fmt: skip
RESPONSES = {
    "for_sale": {"method": "both", "minutes": 0.4, "games": 4000},
    "flea_market": {"method": "training", "minutes": 0.15, "games": 8000},
}


def measure(game: str, folder: Path, seeds: range) -> None:
    release = Recipe(game=game, compiled=False, **RELEASE[game])
    harness.heading(f"{game}: {20 * release.minutes:g} seconds beside {60 * release.minutes:g}")
    checkpoints = {
        "default": trained(game, folder / "default", seeds, minutes=release.minutes / 3),
        "release": trained(release, folder / "release", seeds),
    }
    harness.row("Default among release", "Release among default", "Lead", "Verdict")
    harness.row(*contrasted(game, folder / "default", folder / "release", games=6000))
    harness.row("Recipe", "Among heuristic", "Heuristic among it", "Its best response")
    for name, paths in checkpoints.items():
        columns = (
            [play_matchup(game, path, "heuristic", games=10_000, seed=1) for path in paths],
            [play_matchup(game, "heuristic", path, games=10_000, seed=1) for path in paths],
            [exploit(game, path, **RESPONSES[game]).matchup for path in paths],
        )
        harness.row(name, *(across_seeds([m.win_share for m in column]) for column in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", choices=RELEASE, default=list(RELEASE))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--out", type=Path, help="a folder in which to keep the runs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for game in args.games:
            measure(game, (args.out or Path(scratch)) / game, range(args.seeds))


if __name__ == "__main__":
    main()
