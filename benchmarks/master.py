"""The masters: their strength, their speed, the quick recipes, and the method on ground truth.

Usage: python benchmarks/master.py [PART ...], of styles, promise, speed, quick, goofspiel.
"""

import harness  # isort: skip

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import bidzoo
from bidzoo_training import arena, exploit, train
from bidzoo_training.grading import review

SEED = 2028
"""No choice between checkpoints or settings was made on this seed's deals."""
STYLE_GAMES = {3: 600, 4: 1000, 5: 1000, 6: 480}


def share(game: str, alone: str, field: str, n: int, games: int) -> str:
    table = {"num_players": n, "games": games, "seed": SEED}
    met = arena.play_matchup(game, alone, field, **table)
    return harness.percent(met.win_share, met.interval)


def styles() -> None:
    harness.heading("Win shares in percent: For Sale's master alone among a style")
    harness.row("Among", *(f"{n} players" for n in STYLE_GAMES))
    for style in bidzoo.get_game("for_sale").styles:
        if style.held_out or style.name == "heuristic":
            shares = (
                share("for_sale", "master", style.name, *each) for each in STYLE_GAMES.items()
            )
            harness.row(f"`{style.name}`", *shares)


def promise() -> None:
    harness.heading("Points a game that the master's own table promises for its best moves")
    harness.row("Game", *(f"{n} players" for n in STYLE_GAMES))
    for game in map(bidzoo.get_game, bidzoo.list_games()):
        cells = []
        for n in game.players:
            table = {"num_players": n, "seed": SEED, "teacher": "master"}
            played = bidzoo.rollout(game, "master", 96, **table)
            chances = played.teacher_chances
            gains = np.nanmax(chances, 1) - np.nansum(chances * played.teacher_probabilities, 1)
            by_game = 100 * np.bincount(played.game, gains) / n
            cells.append(f"{by_game.mean():.2f} ±{1.96 * by_game.std() / len(by_game) ** 0.5:.2f}")
        harness.row(game.name, *cells, *[""] * (len(STYLE_GAMES) - len(cells)))


def speed() -> None:
    harness.heading("Masters in every seat, in milliseconds of processor time")
    harness.row("Game", "Players", "A game, of 96 at once", "A game alone", "The slowest move")
    for name in bidzoo.list_games():
        game = bidzoo.get_game(name)
        for n in game.players:
            bidzoo.rollout(game, "master", 1, seed=0, num_players=n)  # Loads the compiled code.
            master, start = bidzoo.load_policy("master", game), time.process_time()
            bidzoo.rollout(game, master, 96, seed=SEED, num_players=n)
            together = (time.process_time() - start) / 96
            games = [moves(game, n, preset) for preset in (game.presets * 6)[:6]]
            usual = [sum(each) for each in games[:: len(game.presets)]]
            times = together, np.mean(usual), max(map(max, games))
            harness.row(name, str(n), *(f"{1000 * each:.0f}" for each in times))


def moves(game: bidzoo.kit.Game, n: int, options: dict) -> list[float]:
    """The time of each move in one game, with a new master asked about one position at a time."""
    master, rng, times = bidzoo.load_policy("master", game), np.random.default_rng(), []
    env = bidzoo.make_env(game, num_players=n, observation="recall", **options)
    env.reset(seed=int(rng.integers(2**32)))
    while not env.terminations[env.agent_selection]:
        seen, start = env.last()[0], time.process_time()
        action = master.act(seen["observation"][None], seen["action_mask"][None], rng)
        times.append(time.process_time() - start)
        env.step(action.item())
    return times


def quick() -> None:
    harness.heading("Points lost among masters after two minutes of training, by bidzoo review")
    harness.row("Recipe", "Points lost")
    for game in bidzoo.list_games():
        with tempfile.TemporaryDirectory() as folder:
            run = train(f"{game}-quick-master", out=folder, evaluation_games=4)
            loss, (low, high) = review(game, run.checkpoint, games=300, seed=SEED).loss
        harness.row(f"`{game}-quick-master`", harness.percent(loss / 100, (low / 100, high / 100)))


def goofspiel() -> None:
    harness.heading("Four-card Goofspiel: a master's exact exploitability, with payoffs of ±1")
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    import goofspiel

    tree = bidzoo.openspiel.GameTree(bidzoo.openspiel.load_game(goofspiel.GAME, cards=4))
    recipe = {"players": 2, "cards": 4, "value_share": 0.5, "steps": 4_000_000}
    harness.row("Run", "Exploitability")
    for seed in range(3):
        with tempfile.TemporaryDirectory() as folder:
            run = train("goofspiel", out=folder, seed=seed, evaluations=1, **recipe)
            exact = tree.gains(bidzoo.load_policy(run.checkpoint, goofspiel.GAME)).mean()
        harness.row(f"seed {seed}", f"{exact:.4f}")
    harness.heading("The points that planning finds, and the exact figure")
    with tempfile.TemporaryDirectory() as folder:
        network = train("goofspiel", out=folder, players=2, cards=4, steps=30_000).checkpoint
        found = exploit("goofspiel", network, cards=4, method="plan", steps=2_000_000)
        exact = tree.gains(bidzoo.load_policy(network, goofspiel.GAME)).mean() / 2
    shown = harness.percent(found.gain, found.gain_interval)
    harness.row("Against", "Found", "Exact")
    harness.row("a briefly trained network", shown, f"{100 * exact:.1f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (styles, promise, speed, quick, goofspiel)}
    for name in sys.argv[1:] or parts:
        parts[name]()
