"""Whether bidzoo needs a tenth of the time of MaskablePPO's self-play to get as strong.

MaskablePPO keeps all its defaults. Its self-play starts from `heuristic`, as the callback's
example does, on 8 games at a time, so that its rollouts of 2,048 steps each stay short.
"""

import harness  # isort: skip

import argparse
import tempfile
import time

from sb3_contrib import MaskablePPO

from bidzoo import load_policy
from bidzoo.sb3 import SelfPlayCallback, as_policy, make_vec_env
from bidzoo_training import train
from bidzoo_training.arena import play_matchup


class TimedSelfPlay(SelfPlayCallback):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._end = time.perf_counter() + seconds

    def _on_step(self) -> bool:
        return time.perf_counter() < self._end


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="for_sale")
    parser.add_argument("--minutes", type=float, default=10)
    args = parser.parse_args()
    harness.heading(f"{args.minutes:g} minutes of MaskablePPO, and {args.minutes / 10:g} of bidzoo")

    envs = make_vec_env(args.game, n_envs=8, opponents="heuristic")
    model = MaskablePPO("MlpPolicy", envs, seed=0)
    model.learn(10**12, callback=TimedSelfPlay(60 * args.minutes))
    with tempfile.TemporaryDirectory() as folder:
        result = train(args.game, out=folder, minutes=args.minutes / 10, players=4)
        players = {"bidzoo": load_policy(result.checkpoint, args.game), "heuristic": "heuristic"}
    players["MaskablePPO"] = as_policy(model, args.game)
    print(f"Decisions trained on: MaskablePPO {model.num_timesteps:,}, bidzoo {result.steps:,}")
    harness.row("Alone", "Among", "Wins, in percent")
    for alone, field in (
        ("MaskablePPO", "heuristic"),
        ("bidzoo", "heuristic"),
        ("bidzoo", "MaskablePPO"),
        ("MaskablePPO", "bidzoo"),
    ):
        matchup = play_matchup(args.game, players[alone], players[field], games=20_000, seed=1)
        harness.row(alone, field, harness.percent(matchup.win_share, matchup.interval))


if __name__ == "__main__":
    main()
