"""A short cut for the turns of a `CompiledMlp` and of the population, in one compiled loop.

It does what the `Collector` does turn by turn, but without Python, so that threads can share an
iteration's games.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import NO_LOG, Cells, Script, Tables, new_scratch
from bidzoo.kit import PLAYING, kernel, lowest, mix, size, uniform
from bidzoo.kit.arrays import Bools, Doubles, Floats, Ints, Kernel, Records
from bidzoo.policies import Population, scripted_choice
from bidzoo_training.algorithms import CompiledMlp, Decisions, Workspace, forward_pass
from bidzoo_training.portable import Encoder, sample
from bidzoo_training.stages._league import SCRIPTED

_UNDECIDED = -1


class Seats(NamedTuple):
    """Each is `[game, seat]`."""

    players: NDArray[np.int32]
    members: Ints
    """Of the population, where the player is `SCRIPTED`."""
    recalls: Bools
    """Whether the learner has recall there."""


def play_on(
    mlp: CompiledMlp,
    encoder: Encoder,
    population: Population,
    tables: Tables,
    rows: Ints,
    seats: Seats,
    open_only: bool,
    into: Decisions,
    rng: np.random.Generator,
) -> int:
    """Plays these games while the learner or the population is to move, and `into` has room.

    With `open_only` a game stops at a secret choice. It tells how many decisions it has made.
    """
    count, game = len(rows), encoder.game
    choice = scripted_choice(game, population.style.choose, population.observation)
    return _kernel(encoder, choice)(
        (tables.states, tables.script, NO_LOG),
        rows.copy(),
        seats,
        open_only,
        np.uint64(rng.bit_generator.random_raw()),
        (population.members, *new_scratch(game, 1)),
        mlp.workspace(),
        encoder.new_scratch(),
        (np.arange(count), np.empty(count), np.full(count, _UNDECIDED)),
        (into.rows, into.moves, into.logits, into.values, into.picked, into.log_probs),
        (into.games, into.seats, into.secret, into.exposed),
    )


@cache
def _kernel(encoder: Encoder, choice: Kernel) -> Kernel:
    read, rules = encoder.from_tables, encoder.game.rules
    play, legal_actions = rules.play, rules.legal_actions

    def play_turns(
        tables: tuple[Records, Script, Ints],
        rows: Ints,
        seats: Seats,
        open_only: bool,
        key: np.uint64,
        population: tuple[Records, Records, Cells],
        space: Workspace,
        reading: tuple[int, Records, Ints, Floats],
        scratch: tuple[Ints, Doubles, Ints],
        choices: tuple[Floats, NDArray[np.int8], Floats, Floats, Ints, Floats],
        places: tuple[Ints, Ints, Bools, Bools],
    ) -> int:
        states, script, log = tables
        habits, sights, cells = population
        order, luck, actions = scratch
        inputs, moves, logits, values, picked, log_probs = choices
        games, movers, secret, exposed = places
        made = scripted = 0
        while True:
            waiting = 0
            for index, row in enumerate(rows):
                game, action = states[row], actions[index]
                while game.legal != 0 and not (open_only and game.choosers != 0):
                    player = seats.players[row, game.mover]
                    if player > SCRIPTED:
                        break
                    if size(game.legal) == 1:
                        action = lowest(game.legal)
                    elif player == SCRIPTED:
                        member = habits[seats.members[row, game.mover]]
                        action = choice(game, member, mix(~key, scripted), sights, cells)
                        scripted += 1
                    elif action == _UNDECIDED:
                        rows[waiting] = row
                        waiting += 1
                        break
                    play(game, (script, log), action)
                    game.legal = legal_actions(game, game.mover) if game.status == PLAYING else 0
                    action = _UNDECIDED
            rows = rows[:waiting]
            if not 0 < len(rows) <= len(games) - made:
                return made
            new = slice(made, made + len(rows))
            read(states, rows, seats.recalls, *reading, inputs[new], moves[new])
            # Not through `CompiledMlp.forward`'s kernel, which is half as fast once linked in here.
            for first in range(0, len(rows), len(space.units)):
                block = order[: len(rows)][first : first + len(space.units)]
                own_logits, own_values = forward_pass(space, inputs[new], block)
                for place, index in enumerate(block):
                    for move in range(logits.shape[1]):
                        logits[made + index, move] = own_logits[place, move]
                    values[made + index] = own_values[place]
                    luck[index] = uniform(key, made + index)
            sample(logits[new], moves[new], luck, picked[new], log_probs[new], actions)
            for row in rows:
                game = states[row]
                games[made], movers[made] = row, game.mover
                secret[made] = game.choosers != 0
                exposed[made] = secret[made] and not seats.recalls[row, game.mover]
                made += 1

    return kernel(play_turns)
