"""For Sale's `shark`: among styles, among masters, and against a rival who fools it.

Usage: python benchmarks/shark.py [PART ...], of styles, masters, tricksters, latency.
"""

import harness  # isort: skip

import sys
import time
from typing import Any

import numpy as np

import bidzoo
from bidzoo.engine import NOBODY, Tables, Turns
from bidzoo.kit import deal_keys
from bidzoo.policies import has_memory
from bidzoo_training import arena
from bidzoo_training.planning import matrices, open_choices, prospects

GAME = bidzoo.get_game("for_sale")
SEED = 2028
"""No choice between checkpoints or settings was made on this seed's deals."""
STYLE_GAMES = {3: 600, 4: 1600, 5: 600, 6: 480}
MASTER_GAMES = {4: 1200}
TRICKSTER_GAMES = 600


def styles() -> None:
    harness.heading("shark alone among a style, for each player count")
    harness.row("Among", *(f"{n} players" for n in STYLE_GAMES))
    for style in GAME.styles:
        if style.held_out or style.name == "heuristic":
            harness.row(
                f"`{style.name}`", *(share(style.name, *each) for each in STYLE_GAMES.items())
            )


def masters() -> None:
    harness.heading("shark alone among masters, adjusted for luck")
    harness.row("Players", "Wins")
    for n, games in MASTER_GAMES.items():
        harness.row(str(n), share("master", n, games, luck_adjusted=True))


def share(field: str, n: int, games: int, **more: Any) -> str:
    met = arena.play_matchup(GAME, "shark", field, num_players=n, games=games, seed=SEED, **more)
    return harness.percent(met.win_share, met.interval)


def tricksters() -> None:
    harness.heading("One who buys as a style and sells as a best response: among masters, sharks")
    harness.row("It buys as", "Among masters", "Among sharks")
    shark = bidzoo.load_policy("shark", GAME)
    for name in ("miser", "heuristic", "master"):
        buyer, cells = bidzoo.load_policy(name, GAME), []
        for victim, lone in (shark.master, NOBODY), (shark, 0):
            wins = trick(buyer, victim, lone)
            cells.append(f"{100 * wins.mean():.1f} ±{196 * wins.std() / len(wins) ** 0.5:.1f}")
        harness.row(f"`{name}`", *cells)


def trick(buyer: Any, victim: Any, lone: int) -> Any:
    """Seat 0's share of each game with four players. It plans by its victims' own values.

    It may ask a shark what it would pick, since a shark's memory follows from open moves alone.
    """
    games, rng = np.arange(TRICKSTER_GAMES), np.random.default_rng(SEED)
    tables, remembers = Tables(GAME, len(games)), has_memory(victim)
    tables.start(games, GAME.make_options(), deal_keys(SEED, games, 0))
    memory = victim.new_memory(4 * len(games)).reshape(-1, 4) if remembers else None

    def mix(rows: Any, seat: int, masks: Any) -> Any:
        seen, _ = tables.observe(rows, "recall", 0 * rows + seat)
        if not remembers:
            return victim.probabilities(seen, masks)
        picks = [victim.act_with_memory(seen, masks, memory[rows, seat], rng)[0] for _ in range(2)]
        return np.eye(masks.shape[1])[picks].mean(axis=0)

    def best_sales(rows: Any) -> Any:
        selling = tables.copy(rows)
        legal, actions = open_choices(selling), np.empty(len(rows), np.int64)
        mixes = np.stack([legal[:, 0], *(mix(rows, s, legal[:, s]) for s in (1, 2, 3))], axis=1)
        for matrix in matrices(selling, victim.round_values, lone):
            best = prospects(matrix.chances, matrix.mixes(mixes), 0)[..., 0].argmax(axis=1)
            actions[matrix.games] = matrix.actions[0][np.arange(len(best)), best]
        return actions

    for seat, rows in Turns(tables, np.tile(range(4), (len(games), 1)), every_turn=True):
        seen, masks = tables.observe(rows, "recall")
        if seat and remembers:
            actions, memory[rows, seat] = victim.act_with_memory(
                seen, masks, memory[rows, seat], rng
            )
        elif seat:
            actions = victim.act(seen, masks, rng)
        else:
            actions, sells = buyer.act(seen, masks, rng), tables.choosers[rows] != 0
            if sells.any():
                actions[sells] = best_sales(rows[sells])
        tables.play(rows, actions)
    return tables.results(games).win_shares[:, 0]


def latency() -> None:
    harness.heading("One move of shark's among sharks, asked one at a time, in milliseconds of CPU")
    harness.row("Players", "Mean", "Slowest")
    shark, rng = bidzoo.load_policy("shark", GAME), np.random.default_rng(0)
    for n in GAME.players:
        times = []
        for seed in range(4):
            env = bidzoo.make_env(GAME, num_players=n, observation="recall")
            env.reset(seed=seed)
            memories = {agent: shark.new_memory(1) for agent in env.agents}
            while not env.terminations[agent := env.agent_selection]:
                seen, start = env.last()[0], time.process_time()
                asked = seen["observation"][None], seen["action_mask"][None], memories[agent]
                action, memories[agent] = shark.act_with_memory(*asked, rng)
                if seed:  # The first game loads the compiled code.
                    times.append(1000 * (time.process_time() - start))
                env.step(action.item())
        harness.row(str(n), f"{np.mean(times):.0f}", f"{max(times):.0f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (styles, masters, tricksters, latency)}
    for name in sys.argv[1:] or parts:
        parts[name]()
