"""The rules on what stays within its bounds: turns, fields, events, scores and draws."""

from collections.abc import Iterator

import numpy as np

from bidzoo.contract._playout import Finding, Playout, differences, watch
from bidzoo.kit import Choice, Field, Members
from bidzoo.kit.events import MOVE, SCALE


def turns(played: Playout) -> Iterator[Finding]:
    if played.fault:
        yield Finding(len(played.actions), played.fault)


def fields(played: Playout) -> Iterator[Finding]:
    layout = played.game.fields
    numbers = np.rint(played.sights[..., : len(layout.scales)] * layout.scales).astype(int)
    for field, place in zip(layout.at["full"], layout.slices("full").values(), strict=True):
        high = field.high(played.options) if callable(field.high) else field.high
        own = numbers[..., place]
        for turn, seat, entry in np.argwhere((own < 0) | (own > high))[:1].tolist():
            name, value = layout.names("full")[place][entry], own[turn, seat, entry]
            text = f"Seat {seat} sees {name} = {value}, outside 0 to {high}. {_hint(field, value)}"
            yield Finding(turn, text, field.name)
        if isinstance(field, Choice):
            flags = np.count_nonzero(own.reshape(*own.shape[:2], -1, len(field.of)), axis=-1)
            for turn, seat, _ in np.argwhere(flags > 1)[:1].tolist():
                text = f"Seat {seat} sees several flags set in {field.name}, which is a Choice."
                yield Finding(turn, text, field.name)


def _hint(field: Field, value: int) -> str:
    if isinstance(field, Members):
        return (
            f"A {type(field).__name__} field has a flag for each member, and a bit set that is "
            "assigned to it goes into every one. Write it with kit.spread."
        )
    if value < 0:
        return "A number that outgrows its type wraps round, and a true negative needs an offset."
    return "Raise its high."


def levels(played: Playout) -> Iterator[Finding]:
    game = played.game
    for level in ("table", "recall"):
        seen = watch(played.match.rewound(0), played.actions, level)
        start = np.delete(played.sights, slice(game.fields.sizes[level], -len(game.actions)), -1)
        for turn, seat in np.argwhere((seen != start).any(axis=-1))[:1].tolist():
            for field, words in differences(game, seen[turn, seat], start[turn, seat]):
                text = (
                    f'Each level starts with the one before, but for seat {seat} at "full", '
                    f'beside "{level}", {words}.'
                )
                yield Finding(turn, text, field)


def events(played: Playout) -> Iterator[Finding]:
    game, end = played.game, len(played.actions)
    if game.events is None:
        return
    place = game.fields.slices("history")["events"]
    highs = game.fields.high("history", played.options)[place].reshape(-1, 3) * SCALE
    for seat in range(played.options.num_players):
        told = played.match.observe(seat, "history")[0][place].reshape(-1, 3) * SCALE
        for kind, who, value in told[told.any(axis=1)].astype(int).tolist():
            if kind != MOVE and kind not in game.events.kinds:
                yield Finding(
                    end, f"An event has the kind {kind}, which Events.kinds lacks.", "kind"
                )
            elif not (0 <= who < played.options.num_players and 0 <= value <= highs[0, 2]):
                text = (
                    f"An event of kind {kind} has the place {who} and the value {value}. The place "
                    f"must be at the table, and the value from 0 to {highs[0, 2]:.0f}."
                )
                yield Finding(end, text, "bounds")


def scores(played: Playout) -> Iterator[Finding]:
    points, ranks, *_ = played.match.results()
    end, most = len(played.actions), played.game.most_score(played.options)
    if points.min() < 0 or points.max() > most:
        text = f"The scores are {points.tolist()}, outside 0 to most_score, which is {most}."
        yield Finding(end, text, "most_score")
    if ((points[:, None] > points) & (ranks[:, None] > ranks)).any():
        text = (
            f"The scores {points.tolist()} give the ranks {ranks.tolist()}. Training rewards a "
            "higher score, so standing may only break its ties. Where the fewest points win, let "
            "score count down from the most that there can be."
        )
        yield Finding(end, text, "standing")


def draws(played: Playout) -> Iterator[Finding]:
    end, most = len(played.actions), played.game.deals.most_draws(played.options)
    made = played.match.draws(most + 1)
    if len(made) > most:
        yield Finding(end, f"The game draws more than most_draws, which is {most}.", "most_draws")
    slots = set()
    for slot, _, choices in made:
        if slot < 0 or slot in slots:
            text = f"A draw has the slot {slot}. Each needs a slot of its own, from 0."
            yield Finding(end, text, "slot")
        if choices <= 0:
            text = f"Slot {slot} is drawn from a set that is empty, or has a member above 62."
            yield Finding(end, text, "choices")
        slots.add(slot)
