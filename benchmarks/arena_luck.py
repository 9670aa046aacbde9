"""What taking the luck out saves, in games and in time, and whether its intervals are honest."""

import harness  # isort: skip

import time
from typing import Any

import numpy as np

import bidzoo
from bidzoo_training.arena import Matchup, enter, play_matchup
from bidzoo_training.arena._luck.appraisers import appraiser_for
from bidzoo_training.arena._luck.measure import with_luck
from bidzoo_training.arena._play.blocks import Block, Outcome, deal_blocks, one_among, play_block
from bidzoo_training.arena._play.tally import tallied

GAMES = 5_120
REPEATS, DEALS, POOL = 1_000, 100, 4_096


def timed(game: str, alone: str, field: str, games: int, **options: Any) -> tuple[Matchup, float]:
    policies = [bidzoo.load_policy(name, game) for name in (alone, field)]
    play_matchup(game, *policies, games=4, **options)
    start = time.process_time()
    return play_matchup(game, *policies, games=games, **options), time.process_time() - start


def saving(game: str, alone: str, field: str) -> None:
    """The games that an interval takes go with the square of its width."""
    (plain, before), (adjusted, after) = (
        timed(game, alone, field, GAMES, luck_adjusted=flag) for flag in (False, True)
    )
    gain = (np.ptp(plain.interval) / np.ptp(adjusted.interval)) ** 2
    harness.row(game, f"`{alone}` among `{field}`", f"{gain:.1f}×", f"{gain * before / after:.1f}×")


def coverage(name: str, *, bad: bool) -> None:
    """`novice` among itself, in runs that are resampled from a pool of real deals."""
    game = bidzoo.get_game(name)
    lineup = one_among(*enter(game, ["novice", "novice"]), game.make_options())
    good = appraiser_for(game, lineup.options)

    def backwards(states: Any, seats: Any) -> tuple[Any, Any]:
        values, swings = good(states, seats)
        return (values < 0.25).astype(np.float32), np.zeros_like(swings)

    blocks = [Block(lineup, deals) for deals in deal_blocks(POOL)]
    played = [
        with_luck(game, each, 0, play_block(game, each, 0), backwards if bad else good)
        for each in blocks
    ]
    parts = ("scores", "ranks", "win_shares", "openers", "luck")
    pool = {part: np.concatenate([getattr(each, part) for each in played]) for part in parts}
    wins, luck = (np.einsum("dss->d", pool[part]) / 4 for part in ("win_shares", "luck"))
    errors = abs(luck.mean()) / luck.std() * POOL**0.5
    # The pool is now the whole truth, so its own error in the luck is taken out.
    pool["luck"] -= luck.mean()

    def run(rng: np.random.Generator, deals: int, tally: Any = None, first: int = 0) -> Any:
        drawn = rng.integers(POOL, size=deals)
        outcome: Outcome = played[0]._replace(**{part: pool[part][drawn] for part in parts})
        return tallied(tally, Block(lineup, range(first, first + deals)), outcome)

    rng, truth = np.random.default_rng(0), wins.mean()
    intervals = [run(rng, DEALS).samples[0].wins.interval() for _ in range(REPEATS)]
    covered = np.mean([low <= truth <= high for low, high in intervals])
    missed = 0
    for _ in range(REPEATS // 5):
        tally, sides = None, set()
        for deals in deal_blocks(2_048):
            tally = run(rng, len(deals), tally, deals.start)
            sides.add(tally.samples[0].wins.side_of(truth, sequential=True))
        missed += sides != {0}
    shares = f"{covered:.1%}", f"{5 * missed / REPEATS:.1%}"
    harness.row(name, "bad" if bad else "shipped", f"{errors:.1f}", *shares)


if __name__ == "__main__":
    harness.heading("What the same interval takes")
    harness.row("Game", "Matchup", "Fewer games", "Less time")
    for name in bidzoo.list_games():
        saving(name, "champion", "club")
        saving(name, "heuristic", "steady")
    harness.heading(f"Runs that are resampled from {POOL:,} deals of `novice` among itself")
    header = "Mean luck, in standard errors", "Intervals that cover", "Sequences that ever miss"
    harness.row("Game", "Appraiser", *header)
    for name in bidzoo.list_games():
        coverage(name, bad=False)
        coverage(name, bad=True)
