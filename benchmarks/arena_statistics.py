"""Whether the arena's intervals and verdicts are honest, and what duplicate deals save.

Every figure is seeded, and comes from games on the real engine.
"""

import harness  # isort: skip

from collections import Counter
from collections.abc import Sequence

import numpy as np

import bidzoo
from bidzoo_training.arena import Estimate, head_to_head, play_matchup
from bidzoo_training.arena._play import deal_blocks
from bidzoo_training.arena._statistics import ERROR_RATE, Sample
from bidzoo_training.arena._verdict import UNDECIDED, Duel, outcome_of

REPEATS = 1_000


def report_coverage(label: str, estimates: Sequence[Estimate], truth: float | None = None) -> None:
    """Where the long-run value is not known, the mean of all repeats stands for it."""
    truth = np.mean([each.mean for each in estimates]) if truth is None else truth
    covered = np.mean([each.interval.low <= truth <= each.interval.high for each in estimates])
    harness.report(f"  {label}", 100 * covered, "%", at_least=93, at_most=97)


def coverage(game: str, alone: str, field: str, games: int) -> None:
    print(f"{game}, {alone} among {field}, {games} games a repeat")
    policies = [bidzoo.load_policy(name, game) for name in (alone, field)]
    runs = [play_matchup(game, *policies, games=games, seed=seed) for seed in range(REPEATS)]
    truths = (0.25, 2.5, 0) if alone == field else (None, None, None)
    report_coverage("win share", [run.placings[0] for run in runs], truths[0])
    report_coverage("mean place", [run.mean_place for run in runs], truths[1])
    report_coverage("score margin", [run.score_margin for run in runs], truths[2])


def false_verdicts(label: str, runs: int, games: int, *, until_decided: bool) -> None:
    """Whole runs, on one-round games so that there is time for many."""
    options = {"games": games, "until_decided": until_decided, "rounds": 1}
    outcomes = [
        head_to_head("for_sale", "random", "random", seed=seed, **options).verdict.outcome
        for seed in range(runs)
    ]
    wrong = np.mean([outcome != UNDECIDED for outcome in outcomes])
    harness.report(f"{label}: any verdict, in {runs:,} runs", 100 * wrong, "%", at_most=5)


def long_looks(games: int) -> None:
    """Long runs, whose deals are drawn from the results of real ones, and judged at each block."""
    table = play_matchup("for_sale", "random", "random", games=200_000)
    # By symmetry a seat is worth exactly its fair share, so the sample's own error is tilted out.
    values, counts = np.array(sorted(table._samples.wins.counts.items())).T
    chances = counts / counts.sum()
    chances *= 1 + (values - table.win_share) * (0.25 - table.win_share) / np.cov(
        values, aweights=counts, ddof=0
    )
    rng = np.random.default_rng(0)
    alarms: Counter[str] = Counter()
    for _ in range(REPEATS):
        samples, raised = [Sample(), Sample()], set()
        for deals in deal_blocks(games // 4):
            draws = rng.multinomial(len(deals), chances, size=2)
            samples = [
                sample + Sample(Counter(dict(zip(values, drawn, strict=True))))
                for sample, drawn in zip(samples, draws, strict=True)
            ]
            leans = Duel(4, *samples).leans(ERROR_RATE, sequential=True)
            raised |= {"verdict"} if outcome_of(leans) != UNDECIDED else set()
            raised |= {"sequential"} if leans[0] else set()
            raised |= {"ordinary"} if "ordinary" in raised or samples[0].side_of(0.25) else set()
        alarms.update(raised)
    print(f"Judged after every block up to {games:,} games, in {REPEATS:,} runs")
    for key, label, limit in (
        ("verdict", "any verdict", 5),
        ("sequential", "one confidence sequence ever misses", 5),
        ("ordinary", "one ordinary interval ever misses (the control)", None),
    ):
        harness.report(f"  {label}", 100 * alarms[key] / REPEATS, "%", at_most=limit)


def saving(game: str, alone: str, field: str) -> None:
    """How many independent games it takes to be as precise as one duplicate game."""
    samples = play_matchup(game, alone, field, games=40_000)._samples
    single_games = sum(samples.turns, Sample())
    ratio = single_games.variance / len(samples.turns) / samples.wins.variance
    harness.report(f"{game}, {alone} among {field}", ratio)


if __name__ == "__main__":
    harness.heading(f"Coverage of 95% intervals, over {REPEATS:,} repeats")
    coverage("for_sale", "random", "random", 400)
    coverage("for_sale", "heuristic", "steady", 200)
    coverage("flea_market", "heuristic", "steady", 400)
    harness.heading("Random against itself")
    false_verdicts("512 games", REPEATS, 512, until_decided=False)
    false_verdicts("until decided, up to 8,192 games", 200, 8_192, until_decided=True)
    long_looks(50_000)
    harness.heading("Independent games that one duplicate game is worth, with four players")
    for name in bidzoo.list_games():
        for pair in (("random", "random"), ("heuristic", "steady"), ("heuristic", "gambler")):
            saving(name, *pair)
