"""The arena's games as records."""

import re
import zlib
from pathlib import Path

from bidzoo.kit import Game
from bidzoo.records import save_record
from bidzoo_training.arena._play.blocks import Block, Outcome

DEFAULT_RECORDS = 24
MAX_RECORDS = 100_000


def save_records(
    folder: Path, game: Game, seed: int, block: Block, outcome: Outcome, most: int
) -> None:
    """Saves those among its lineup's first `most` games. A name says where the first policy sat."""
    lineup = block.lineup
    size = len(lineup.seats)
    who = "_".join(_slug(entrant.name) for entrant in lineup.entrants)
    stem = f"{game.name}_{size}p_table{lineup.stream}_{who}_seed{seed}"
    if lineup.options != game.make_options(num_players=size):
        stem += f"_rules{zlib.crc32(repr(lineup.options).encode()):08x}"
    for row in range(min(most - block.deals.start * size, block.games)):
        name = f"{stem}_deal{block.deals[row // size]:03}_seat{row % size}.json"
        save_record(block.record(game, seed, row, outcome.moves[row]), folder / name)


def _slug(name: str) -> str:
    words = re.findall("[a-z0-9]+", name.lower().removesuffix(".safetensors"))
    return "-".join(words)[-24:].strip("-") or "policy"
