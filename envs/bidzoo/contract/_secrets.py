"""The rules on what a seat may know: nothing hidden shows, and what shows is enough for search."""

from collections.abc import Iterator, Sequence

import numpy as np

from bidzoo.contract._deals import is_fair
from bidzoo.contract._playout import Finding, Playout, differences, follow, look, watch
from bidzoo.engine import ONLY_ROW, Draw, Match, Tables, script_from
from bidzoo.kit import members_of
from bidzoo.kit.arrays import Floats

_REDRAWS = 3


def leaks(played: Playout) -> Iterator[Finding]:
    rng = played.rng()
    for turn in played.sampled_turns(rng):
        real, seat = played.match.rewound(turn), int(rng.integers(played.options.num_players))
        twin = real.determinize(seat, int(rng.integers(2**63)))
        for level in ("table", "recall"):
            both = (look(each, seat, level) for each in (real, twin))
            for field, words in differences(played.game, *both):
                text = (
                    f"Seat {seat} can see a secret. With other secret choices by its rivals, other "
                    f"outcomes in the slots of Deals.hidden, and other luck to come, {words}."
                )
                yield Finding(turn, text, field)


def hidden(played: Playout) -> Iterator[Finding]:
    """A draw that matters, and that a seat has not seen, must be among its hidden slots."""
    game, rng, made = played.game, played.rng(), played.match.draws()
    secrets = slice(game.fields.sizes["recall"], game.fields.sizes["full"])
    for index in rng.permutation(len(made))[:_REDRAWS].tolist():
        slot, script = made[index].slot, script_from(_redrawn(made, index, rng))
        twin = Match(game, played.options, played.match.key, script)
        again = watch(twin, played.actions)
        gaps = again != played.sights[: len(again)]
        matters = gaps.any(axis=(1, 2))
        matters[-1] |= (twin.results().scores != played.match.results().scores).any()
        if not matters.any() or not all(map(is_fair, twin.draws())):
            continue
        has_seen = np.logical_or.accumulate(np.delete(gaps, secrets, -1).any(axis=-1))
        last = min(np.flatnonzero(matters)[-1], len(played.actions) - 1)
        for turn, now in enumerate(follow(played.match.rewound(0), played.actions[:last])):
            unaware = np.flatnonzero(~has_seen[turn]).tolist()
            seats = [seat for seat in unaware if slot not in now.hidden(seat)]
            if seats and len(now.draws()) > index:
                text = (
                    f"Seat {seats[0]} has not seen slot {slot}, but Deals.hidden leaves it out. "
                    "So determinize keeps its true outcome, and search can peek."
                )
                yield Finding(turn, text)
                return


def _redrawn(made: Sequence[Draw], index: int, rng: np.random.Generator) -> dict[int, int]:
    """These outcomes, but for another at `index`. A card changes places with one of its deck."""
    draw, outcomes = made[index], {each.slot: each.outcome for each in made}
    left = draw.choices & ~(1 << draw.outcome)
    outcomes[draw.slot] = other = int(rng.choice(members_of(left or draw.choices)))
    for later in made[index + 1 :]:
        if later.outcome == other and not later.choices & ~left:
            outcomes[later.slot] = draw.outcome
            break
    return outcomes


def imagine(played: Playout) -> Iterator[Finding]:
    game, rng = played.game, played.rng()
    for turn in played.sampled_turns(rng) if game.rules.imagine else ():
        real, tables = played.match.rewound(turn), Tables(game, 1)
        seat, keys = real.mover, rng.bit_generator.random_raw(1)
        tables.imagine(ONLY_ROW, real.options_left(), keys, real.observe(seat, "recall")[0][None])
        when, gaps = "As it rebuilds it", list(_gaps(real, seat, tables))
        if not gaps and _plays_in_the_open(real, played.actions[turn]):
            tables.play(ONLY_ROW, real.actions[-1:])
            when, gaps = "After the next move", list(_gaps(real, seat, tables))
        for subject, words in gaps:
            text = (
                f"Rules.imagine must give seat 0 the game that seat {seat} sees. {when}, {words}."
            )
            yield Finding(turn, text, subject)


def _plays_in_the_open(match: Match, action: int) -> bool:
    """Plays the action, and says whether its effect owed nothing to luck or secrets."""
    is_open, drawn = not match.choosers and not match.hidden(match.mover), len(match.draws())
    match.play(action)
    # An imagined round of secret choices may go in another order.
    return is_open and len(match.draws()) == drawn and not match.choosers


def _gaps(real: Match, seat: int, tables: Tables) -> Iterator[tuple[str, str]]:
    """How an imagined game differs from the real one, whose `seat` is its seat 0."""
    count = real.options.num_players
    pairs = {
        "num_players": (count, tables.counts[0]),
        "status": (real.over, tables.over[0]),
        "mover": ((real.mover - seat) % count, tables.movers[0]),
        "choosers": (bool(real.choosers), bool(tables.choosers[0])),
    }
    wrong = [name for name, (true, imagined) in pairs.items() if true != imagined]
    if wrong and not (real.over and tables.over[0]):
        yield wrong[0], f"{wrong[0]} is wrong"
        return
    seen: Floats = np.hstack(tables.observe(ONLY_ROW, "recall", ONLY_ROW))[0]
    yield from differences(real.game, np.concatenate(real.observe(seat, "recall")), seen)
