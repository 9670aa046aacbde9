"""The arena's games as records."""

import re
import zlib
from pathlib import Path

from bidzoo.kit import Game, deal_keys
from bidzoo.records import make_record, save_record
from bidzoo_training.arena._play.blocks import Block, Outcome

DEFAULT_RECORDS = 24
MAX_RECORDS = 100_000


def save_records(folder: Path, game: Game, seed: int, block: Block, outcome: Outcome) -> None:
    """Saves each game whose moves were kept. Its name says where the first policy sat."""
    lineup = block.lineup
    size = len(lineup.seats)
    who = "_".join(_slug(entrant.name) for entrant in lineup.entrants)
    stem = f"{game.name}_{size}p_table{lineup.stream}_{who}_seed{seed}"
    if lineup.options != game.make_options(num_players=size):
        stem += f"_rules{zlib.crc32(repr(lineup.options).encode()):08x}"
    for index, actions in enumerate(outcome.actions):
        deal, rotation = block.deals[index // size], index % size
        players = [lineup.entrants[seated].name for seated in lineup.rotations[rotation]]
        key = int(deal_keys(seed, deal)[0])
        record = make_record(game, lineup.options, key, actions, players=players)
        save_record(record, folder / f"{stem}_deal{deal:03}_seat{rotation}.json")


def _slug(name: str) -> str:
    words = re.findall("[a-z0-9]+", name.lower().removesuffix(".safetensors"))
    return "-".join(words)[-24:].strip("-") or "policy"
