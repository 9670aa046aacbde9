"""The Flea Market table as text."""

from collections.abc import Sequence

from bidzoo.flea_market._rules import FIRST_TOKEN, LAST_TOKEN
from bidzoo.kit import View


def describe(views: Sequence[View]) -> str:
    table = views[0]
    taken = {table.item}.union(*table.tokens)
    board = [token for token in range(FIRST_TOKEN, LAST_TOKEN + 1) if token not in taken]
    owner = "unowned" if table.owner is None else f"owned by player_{table.owner}"
    lines = [
        f"Flea Market: {'game over' if table.phase == 'over' else table.phase}",
        f"Item {table.item}, {owner} | bonus ${table.bonus} | ${table.target_cash} wins",
        f"On the board: {' '.join(map(str, board)) or '-'}",
    ]
    return "\n".join(lines + [describe_seat(seat, view) for seat, view in enumerate(views)])


def describe_seat(seat: int, view: View) -> str:
    tokens = " ".join(map(str, view.tokens[0])) or "-"
    parts = [f"player_{seat}", f"cash ${view.cash}", f"tokens {tokens}"]
    if view.agent == 0:
        parts.append("Agent")
    if view.dice[0]:
        parts.append(f"{'secret ' * (view.phase == 'offers')}dice {view.dice[0]} {view.dice[1]}")
    if view.offers[0]:
        parts.append(f"price ${view.offers[0]}")
    if view.passed[0]:
        parts.append("passed")
    return " | ".join(parts)
