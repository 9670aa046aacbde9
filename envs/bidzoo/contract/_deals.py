"""The rules on deals: a written one gives its game again, and an impossible one is refused."""

import copy
import functools
import json
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from bidzoo.contract._playout import Finding, Playout, differences, watch
from bidzoo.engine import Draw, Match, Script, read_deal, script_from
from bidzoo.kit import members_of

_COPIES, _OTHER_WAYS = 24, 8

_Deal = dict[str, Any]
_Path = tuple[str | int, ...]


def round_trip(played: Playout) -> Iterator[Finding]:
    """As a record does it, of a whole game and of an unfinished one."""
    for end in (len(played.actions), int(played.rng().integers(len(played.actions) + 1))):
        deal = json.loads(json.dumps(played.match.rewound(end).deal()))
        twin = played.twin(read_deal(played.game, played.options, deal))
        again = watch(twin, played.actions[:end])
        sights = played.sights[: len(again)]
        gaps = [
            (turn, f"for seat {seat} {words}")
            for turn, seat in np.argwhere((again != sights).any(axis=-1))[:1].tolist()
            for _, words in differences(played.game, sights[turn, seat], again[turn, seat])
        ]
        if twin.over and not np.array_equal(twin.results().scores, played.match.results().scores):
            gaps.append((end, "the scores differ"))
        for turn, words in gaps:
            text = (
                f"Written by Deals.write and read back, the deal gives another game: {words}. "
                "Both must cover every slot, and all luck must come from draw or roll."
            )
            yield Finding(turn, text)


def scripts(played: Playout) -> Iterator[Finding]:
    rng, deal = played.rng(), json.loads(json.dumps(played.match.deal()))
    script = read_deal(played.game, played.options, deal)
    made = _played_out(played.twin(script), rng).draws()
    for altered in _with_an_entry_copied(deal, rng):
        outcomes = _accepted(played, altered)
        # An impossible outcome could index past an array, so such a deal is never played.
        changed = (d for d in made if outcomes.get(d.slot, d.outcome) != d.outcome)
        if first := next(changed, None):
            wanted = first._replace(outcome=outcomes[first.slot])
            if not is_fair(wanted) and _is_never_fair(played, script, wanted, rng):
                yield _let_through(altered, wanted)
    for left_out in deal:
        part = {key: value for key, value in deal.items() if key != left_out}
        if outcomes := _accepted(played, part):
            for draw in _played_out(played.twin(script_from(outcomes)), rng).draws():
                if not is_fair(draw) and _is_never_fair(played, script_from(outcomes), draw, rng):
                    yield _let_through(part, draw)


def is_fair(draw: Draw) -> bool:
    return draw.outcome in members_of(draw.choices)


def _is_never_fair(played: Playout, script: Script, draw: Draw, rng: np.random.Generator) -> bool:
    """Where the players' moves decide what can be drawn, `Deals.read` cannot know."""
    others = (_played_out(played.twin(script), rng).draws() for _ in range(_OTHER_WAYS))
    return all(d.choices == draw.choices for made in others for d in made if d.slot == draw.slot)


def _let_through(deal: _Deal, draw: Draw) -> Finding:
    text = (
        f"Deals.read accepts {json.dumps(deal)}. That fixes slot {draw.slot} at {draw.outcome}, "
        f"when the draw is from {list(members_of(draw.choices))}, so a card can come twice. "
        "Raise a BidzooError for such a deal."
    )
    return Finding(0, text)


def _accepted(played: Playout, deal: _Deal) -> dict[int, int]:
    """The outcomes that this deal fixes, and none if it is refused."""
    try:
        return played.game.deals.read(deal, played.options)
    except ValueError:
        return {}


def _played_out(match: Match, rng: np.random.Generator) -> Match:
    most = match.game.most_turns(match.options)
    while (legal := members_of(match.legal)) and len(match.actions) < most:
        match.play(legal[rng.integers(len(legal))])
    return match


def _with_an_entry_copied(deal: _Deal, rng: np.random.Generator) -> Iterator[_Deal]:
    """Deals in which one entry repeats another."""
    paths = list(_paths(deal))
    for pair in rng.integers(len(paths), size=(_COPIES, 2)) if paths else ():
        source, (*container, last) = (paths[index] for index in pair)
        altered = copy.deepcopy(deal)
        entry = functools.reduce(operator.getitem, source, deal)
        functools.reduce(operator.getitem, container, altered)[last] = entry
        yield altered


def _paths(value: object) -> Iterator[_Path]:
    """The way to each single entry of a JSON value."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from ((key, *path) for path in _paths(inner))
    else:
        yield ()
