"""Whether the arena's intervals and verdicts are honest, and what duplicate deals save.

Every figure is seeded. All but the ratings' come from games on the real engine.
"""

import harness  # isort: skip

from collections import Counter
from collections.abc import Iterator
from itertools import permutations

import numpy as np

import bidzoo
from bidzoo_training.arena import Estimate, Standing, head_to_head, play_matchup
from bidzoo_training.arena._play.blocks import Block, Outcome, deal_blocks, one_among, play_block
from bidzoo_training.arena._play.entrants import enter
from bidzoo_training.arena._play.tally import tallied
from bidzoo_training.arena._statistics.ratings import POINTS, Orders, bootstrap_ratings
from bidzoo_training.arena._statistics.samples import ERROR_RATE, Sample
from bidzoo_training.arena._statistics.verdict import Duel

REPEATS = 1_000
TRUE_RATINGS = np.array([0, 60, 150, 400])


def repeats(name: str, alone: str, field: str, games: int) -> Iterator[Standing]:
    """Matchups on separate deals. Ten are played at a time, which is faster."""
    game, deals = bidzoo.get_game(name), games // 4
    lineup = one_among(*enter(game, [alone, field]), game.make_options(num_players=4))
    for first in range(0, REPEATS * deals, 10 * deals):
        ten = play_block(game, Block(lineup, range(first, first + 10 * deals)), seed=0)
        for arrays in zip(*(np.split(array, 10) for array in ten[:4]), strict=True):
            outcome = Outcome._make((*arrays, *ten[4:]))
            samples = tallied(None, Block(lineup, range(deals)), outcome).samples[0]
            yield Standing(alone, samples, game.most_score(lineup.options))


def coverage(game: str, alone: str, field: str, games: int) -> None:
    """Where the long-run value is not known, the mean of all repeats stands for it."""
    runs, cells = list(repeats(game, alone, field, games)), []
    for if_level, estimates in (
        (0.25, [Estimate(run.win_share, run.interval) for run in runs]),
        (2.5, [run.mean_place for run in runs]),
        (0, [run.score_margin for run in runs]),
        (None, [run._samples.turns[0].estimate() for run in runs]),
    ):
        known = alone == field and if_level is not None
        truth = if_level if known else np.mean([each.mean for each in estimates])
        cells.append(f"{np.mean([low <= truth <= high for _, (low, high) in estimates]):.1%}")
    harness.row(game, f"`{alone}` among `{field}`", str(games), *cells)


def rating_recovery(deals: int) -> None:
    """Each policy sits alone among each other. A game is won by log strength plus Gumbel noise."""
    pairs = np.array(list(permutations(range(len(TRUE_RATINGS)), 2)))
    orders = Orders(np.concatenate([np.where(np.eye(4), *pair) for pair in pairs]), places=1)
    strengths = TRUE_RATINGS[pairs[:, [0, 1, 1, 1]]] / POINTS
    rng, errors, covered = np.random.default_rng(0), [], []
    for _ in range(REPEATS):
        luck = strengths + rng.gumbel(size=(deals, 4, *strengths.shape))
        places = (luck > luck[..., :1]).sum(axis=-1)
        counts = np.eye(4)[places].sum(axis=1).reshape(deals, -1)
        ratings, resampled = bootstrap_ratings(orders, counts, rng)
        low, high = np.quantile(resampled, [ERROR_RATE / 2, 1 - ERROR_RATE / 2], axis=0)
        errors.append((ratings - TRUE_RATINGS)[1:])
        covered.append(((low <= TRUE_RATINGS) & (high >= TRUE_RATINGS))[1:])
    bias, error = np.abs(np.mean(errors, axis=0)).max(), np.sqrt(np.mean(np.square(errors)))
    harness.row("Largest bias", "Root mean square error", "Intervals that cover")
    harness.row(f"{bias:.1f}", f"{error:.1f}", f"{np.mean(covered):.1%}")


def false_verdicts(label: str, games: int, *, until_decided: bool) -> None:
    """Whole runs, on one-round games so that there is time for many."""
    options = {"games": games, "until_decided": until_decided, "rounds": 1}
    verdicts = [
        head_to_head("for_sale", "random", "random", seed=seed, **options).verdict
        for seed in range(REPEATS)
    ]
    wrong = np.mean(["neither" not in verdict.text for verdict in verdicts])
    harness.row(f"Any claim, {label}", f"{wrong:.1%}")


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
            raised |= {"claim"} if any(leans) else set()
            raised |= {"sequential"} if samples[0].side_of(0.25, sequential=True) else set()
            raised |= {"ordinary"} if "ordinary" in raised or samples[0].side_of(0.25) else set()
        alarms.update(raised)
    for key, label in (
        ("claim", f"Any claim, until decided, up to {games:,} resampled games"),
        ("sequential", "In those, a confidence sequence ever misses"),
        ("ordinary", "The control: an ordinary interval, read as often, ever misses"),
    ):
        harness.row(label, f"{alarms[key] / REPEATS:.1%}")


def saving(game: str, alone: str, field: str, change: float = 0) -> str:
    """How many independent games it takes to be as precise as one duplicate game."""
    policy = bidzoo.load_policy(alone, game)
    if change:
        habits = {name: value * (1 + change) for name, value in policy.habits.items()}
        policy = bidzoo.load_policy(alone, game, **habits)
    samples = play_matchup(game, policy, field, games=40_000)._samples
    single_games = sum(samples.turns, Sample())
    ratio = single_games.variance / len(samples.turns) / samples.wins.variance
    return f"{ratio:.2f}"


if __name__ == "__main__":
    harness.heading(f"95% intervals that cover, of {REPEATS:,}")
    harness.row("Game", "Matchup", "Games", "Wins", "Place", "Margin", "Wins when first")
    coverage("for_sale", "random", "random", 400)
    coverage("for_sale", "heuristic", "steady", 400)
    coverage("flea_market", "heuristic", "steady", 400)
    coverage("for_sale", "heuristic", "random", 400)
    coverage("for_sale", "random", "heuristic", 400)
    coverage("for_sale", "heuristic", "steady", 20)
    harness.heading(f"Ratings of {TRUE_RATINGS.tolist()}, from 400 synthetic games a matchup")
    rating_recovery(deals=100)
    harness.heading(f"`random` against itself, in {REPEATS:,} runs")
    harness.row("False alarm", "Runs")
    false_verdicts("in 512 games", 512, until_decided=False)
    false_verdicts("until decided, up to 2,048 games", 2_048, until_decided=True)
    long_looks(50_000)
    harness.heading("Independent games that one duplicate game is worth")
    harness.row("Matchup", *bidzoo.list_games())
    for label, *pair in (
        ("`heuristic` with habits 5% higher, among `heuristic`", "heuristic", "heuristic", 0.05),
        ("`champion` among `club`", "champion", "club"),
        ("`heuristic` among `steady`", "heuristic", "steady"),
        ("`random` among `random`", "random", "random"),
    ):
        harness.row(label, *(saving(name, *pair) for name in bidzoo.list_games()))
