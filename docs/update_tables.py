"""Rewrites the observation table in each game's page: `python docs/update_tables.py`."""

import re
from pathlib import Path

import bidzoo
from bidzoo.files import write_atomically
from bidzoo.kit import Choice, Field, Flag, Game, Members

DOCS = Path(__file__).parent
BETWEEN_MARKERS = re.compile(r"(?<=<!-- fields -->\n).*?(?=<!-- /fields -->)", re.DOTALL)
HEADINGS = {
    "table": "The table observation has {size} numbers:",
    "recall": '`observation="recall"` goes on, to {size} numbers:',
    "full": "`state()` goes on with the secrets, which no player observes:",
}


def encoding(field: Field) -> str:
    """How the field's value becomes numbers."""
    if isinstance(field, Members):
        of = field.of
        values = f"{of[0]} to {of[-1]}" if isinstance(of, range) else ", ".join(of)
        one = f"{'one-hot over' if isinstance(field, Choice) else 'flags for'} {values}"
    else:
        one = "flag" if isinstance(field, Flag) else f"value / {field.scale}"
    return one if field.rows is None else f"{field.rows} entries: {one}"


def tables(game: Game) -> str:
    """A table for each level of observation that adds fields."""
    places, parts, listed = game.fields.slices("full"), [], 0
    for level, fields in game.fields.at.items():
        rows = [
            f"| `{field.name}` | {places[field.name].start}:{places[field.name].stop} "
            f"| {encoding(field)} | {field.meaning} |\n"
            for field in fields[listed:]
        ]
        if rows:
            heading = HEADINGS[level].format(size=game.fields.sizes[level])
            header = "| Field | Slice | Encoding | Meaning |\n|---|---|---|---|\n"
            parts.append(f"{heading}\n\n{header}{''.join(rows)}")
        listed = len(fields)
    return "\n".join(parts)


def updated(page: str, game: Game) -> str:
    """The page with fresh tables between its markers."""
    text, found = BETWEEN_MARKERS.subn(lambda _: tables(game), page)
    if found != 1:
        raise SystemExit(f"{game.name}.md needs one <!-- fields --> and <!-- /fields --> pair.")
    return text


if __name__ == "__main__":
    for name in bidzoo.list_games():
        path = DOCS / f"{name}.md"
        write_atomically(path, updated(path.read_text("utf-8"), bidzoo.get_game(name)))
