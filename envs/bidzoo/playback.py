"""Shows a recorded game move by move, as text or as a GIF. This is what `bidzoo replay` runs."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from PIL import GifImagePlugin, Image

from bidzoo.engine import Match
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike, check_writable, write_atomically
from bidzoo.kit import whole_number
from bidzoo.records import as_picture, as_record, as_text, last_move, match_from, named_values

__all__ = ["MAX_GIF_MOVES", "playthrough", "save_gif"]

MAX_GIF_MOVES = 10_000

_MILLISECONDS_A_MOVE, _MILLISECONDS_AT_THE_END = 900, 5_000
_COLOURS = 127
_UNCHANGED = _COLOURS
"""The transparent colour, for the pixels that a frame shares with the one before."""


def playthrough(record: Mapping[str, Any] | PathLike, turn: int | None = None) -> str:
    """Tells a recorded game in words.

    Args:
        record: A record, or its file.
        turn: An index into its actions, to tell only that move and the one before it.

    Returns:
        Each move, and the table after it.

    Raises:
        BidzooError: If the record is bad, or has no such turn.
    """
    record = as_record(record)
    match = match_from(record)
    if turn is not None:
        whole_number("turn", turn, 0, len(match.actions) - 1)
    heading = [f"{match.game.title}: {named_values(dataclasses.asdict(match.options))}"]
    heading += [f"player_{seat} is {name}" for seat, name in enumerate(_names(record))]
    parts = ["\n".join(heading)]
    for before, after in _moves(match):
        if turn is None or len(after.actions) - turn in (0, 1):
            move = last_move(after, before) if after.actions else "The deal"
            parts.append(f"{move}\n{as_text(after)}")
    if match.over and turn is None:
        scores, ranks, *_ = match.results()
        lines = (f"{ranks[s]}. player_{s} {scores[s]}" for s in np.argsort(ranks, kind="stable"))
        parts.append("\n".join(["Final scores", *lines]))
    return "\n\n".join(parts) + "\n"


def save_gif(record: Mapping[str, Any] | PathLike, path: PathLike) -> None:
    """Writes a recorded game as an animation, with a frame for each move.

    Args:
        record: A record, or its file.
        path: The file to write.

    Raises:
        BidzooError: If the record is bad or has over 10,000 moves, or the file cannot be written.
    """
    record = as_record(record)
    match, names = match_from(record), _names(record)
    if len(match.actions) > MAX_GIF_MOVES:
        raise BidzooError(
            f"A GIF takes at most {MAX_GIF_MOVES:,} moves, and this record has "
            f"{len(match.actions):,}. Shorten its actions."
        )
    check_writable(path)
    palette = _palette(match, names)
    # Frame by frame, since Pillow's own `save` would hold them all in memory.
    chunks = GifImagePlugin.getheader(palette, info={"loop": 0, "optimize": False})[0]
    shown = None
    for before, after in _moves(match):
        picture = as_picture(after, before, names)
        pixels = np.asarray(picture.quantize(palette=palette, dither=Image.Dither.NONE))
        changes = pixels if shown is None else np.where(pixels == shown, _UNCHANGED, pixels)
        is_last = len(after.actions) == len(match.actions)
        chunks += GifImagePlugin.getdata(
            Image.fromarray(changes),
            duration=_MILLISECONDS_AT_THE_END if is_last else _MILLISECONDS_A_MOVE,
            transparency=_UNCHANGED,
            disposal=1,
        )
        shown = pixels
    write_atomically(path, b"".join([*chunks, b";"]))


def _moves(match: Match) -> Iterator[tuple[Match, Match]]:
    """The game before and after each move, from the deal on. Both are played on in place."""
    before, after = match.rewound(0), match.rewound(0)
    yield before, after
    for action in match.actions:
        after.play(action)
        yield before, after
        before.play(action)


def _names(record: Mapping[str, Any]) -> list[str]:
    """The players' names, without anything that could steer a terminal."""
    names = record.get("players")
    return [
        "".join(letter if letter.isprintable() else "?" for letter in name)
        for name in (() if names is None else names)
    ]


def _palette(match: Match, names: list[str]) -> Image.Image:
    """A picture of a frame's size, with the colours of frames from all over the game."""
    counts = np.unique(np.linspace(0, len(match.actions), 6, dtype=int))
    samples = [as_picture(match.rewound(n), match.rewound(max(n - 1, 0)), names) for n in counts]
    colours = Image.fromarray(np.vstack([np.asarray(sample) for sample in samples])).quantize(
        _COLOURS, Image.Quantize.MAXCOVERAGE
    )
    return colours.crop((0, 0, *samples[0].size))
