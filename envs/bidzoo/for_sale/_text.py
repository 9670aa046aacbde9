"""The For Sale table as text."""

from collections.abc import Iterable, Sequence

from bidzoo.kit import View


def describe(views: Sequence[View]) -> str:
    table = views[0]
    heading = "For Sale: game over"
    if table.phase != "over":
        on_offer = "Properties" if table.phase == "buying" else "Checks"
        heading = (
            f"For Sale: {table.phase}, round {table.round + 1} of {table.rounds}\n"
            f"{on_offer} on offer: {spaced(table.market)}"
        )
    return "\n".join([heading, *(describe_seat(seat, view) for seat, view in enumerate(views))])


def describe_seat(seat: int, view: View) -> str:
    parts = [f"player_{seat}", f"cash {view.cash:2}", f"properties {spaced(view.properties)}"]
    if view.phase != "buying":
        parts += [f"checks {spaced(view.checks)}", f"score {view.score}"]
    if view.last_picks[0]:
        parts.append(f"last sold {view.last_picks[0]}")
    if view.passed[0]:
        parts.append("passed")
    elif view.bids[0]:
        parts.append(f"bids {view.bids[0]}")
    elif view.pick:
        parts.append(f"picks {view.pick} in secret")
    return " | ".join(parts)


def spaced(cards: Iterable[int]) -> str:
    return " ".join(map(str, cards)) or "-"
