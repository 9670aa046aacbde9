"""For Sale's `master`: its strength, its time for a move, and its method on ground truth.

Usage: python benchmarks/master.py [PART ...], of duels, styles, latency, goofspiel. The figures of
exploitability come from `bidzoo exploit`.
"""

import harness  # isort: skip

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import bidzoo
from bidzoo_training import arena, exploit, train

GAME = bidzoo.get_game("for_sale")
SEED = 2028
"""No choice between checkpoints or settings was made on this seed's deals."""
DUEL_GAMES = {3: 3000, 4: 6000, 5: 2500, 6: 600}
STYLE_GAMES = {3: 3000, 4: 4000, 5: 4000, 6: 1800}


def duels() -> None:
    harness.heading("master alone among a rival / that rival alone among masters, and the verdict")
    for n, games in DUEL_GAMES.items():
        for rival in ("champion", "champion-recall"):
            met = arena.head_to_head(GAME, "master", rival, num_players=n, games=games, seed=SEED)
            shares = [harness.percent(each.win_share, each.interval) for each in met.matchups]
            harness.row(str(n), f"`{rival}`", " / ".join(shares), met.verdict.outcome)


def styles() -> None:
    harness.heading("master alone among a style, for each player count")
    for style in GAME.styles:
        if style.held_out or style.name == "heuristic":
            played = (
                arena.play_matchup(GAME, "master", style.name, num_players=n, games=g, seed=SEED)
                for n, g in STYLE_GAMES.items()
            )
            shares = (harness.percent(each.win_share, each.interval) for each in played)
            harness.row(f"`{style.name}`", *shares)


def latency() -> None:
    harness.heading("One move of master's, asked one at a time, in milliseconds")
    master, rng = bidzoo.load_policy("master", GAME), np.random.default_rng(0)
    for n in GAME.players:
        times = []
        for preset in GAME.presets:
            batch = bidzoo.make_batch(GAME, 1, SEED, num_players=n, observation="recall", **preset)
            step = batch.reset()
            for _ in range(400):
                start = time.perf_counter()
                action = master.act(step.observation, step.action_mask, rng)
                times.append(1000 * (time.perf_counter() - start))
                step = batch.step(action)
        warm = times[200:]  # The first game loads the compiled code.
        harness.report(f"{n} players, mean", float(np.mean(warm)), "ms", at_most=10)
        harness.report(f"{n} players, slowest", max(warm), "ms", at_most=500)


def goofspiel() -> None:
    harness.heading("Four-card Goofspiel: a master's exact exploitability, with payoffs of ±1")
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    import goofspiel

    tree = bidzoo.openspiel.GameTree(bidzoo.openspiel.load_game(goofspiel.GAME, cards=4))
    recipe = {"players": 2, "cards": 4, "value_share": 0.5, "steps": 4_000_000}
    for seed in range(3):
        with tempfile.TemporaryDirectory() as folder:
            run = train("goofspiel", out=folder, seed=seed, evaluations=1, **recipe)
            exact = tree.gains(bidzoo.load_policy(run.checkpoint, goofspiel.GAME)).mean()
        harness.row(f"seed {seed}", f"{exact:.4f}")
    harness.heading("The points that planning finds, and the exact figure")
    with tempfile.TemporaryDirectory() as folder:
        network = train("goofspiel", out=folder, players=2, cards=4, steps=30_000).checkpoint
        found = exploit("goofspiel", network, cards=4, method="planning", steps=2_000_000)
        exact = tree.gains(bidzoo.load_policy(network, goofspiel.GAME)).mean() / 2
    shown = harness.percent(found.gain, found.gain_interval)
    harness.row("a briefly trained network", shown, f"{100 * exact:.1f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (duels, styles, latency, goofspiel)}
    for name in sys.argv[1:] or parts:
        parts[name]()
