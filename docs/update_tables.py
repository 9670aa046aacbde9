"""Rewrites the tables of observations, recipe keys and results: `python docs/update_tables.py`."""

import json
import re
from pathlib import Path

import bidzoo
from bidzoo.files import write_atomically
from bidzoo.kit import Choice, Field, Flag, Game, Members
from bidzoo_training import Recipe

DOCS = Path(__file__).parent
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


def recipe_keys() -> str:
    """A table of every key, with its default and its range."""
    lines = ["| Key | Default | Range | Meaning |", "|---|---|---|---|"]
    for name, key in Recipe.model_json_schema()["properties"].items():
        default = "" if key.get("default") is None else f"`{json.dumps(key['default'])}`"
        lines.append(f"| `{name}` | {default} | {allowed(key)} | {key['description']} |")
    return "\n".join(lines) + "\n"


def allowed(key: dict) -> str:
    """The values that a key's JSON schema allows, if it limits them."""
    key = key.get("anyOf", [key])[0]
    words = {
        "minimum": "from", "ge": "from", "exclusiveMinimum": "above", "maximum": "to", "le": "to",
        "exclusiveMaximum": "to under", "maxItems": "a list of up to",
    }  # fmt: skip
    limits = [f"{word} {number(key[name])}" for name, word in words.items() if name in key]
    return " ".join(limits) or ", ".join(f'`"{choice}"`' for choice in key.get("enum", ()))


def number(value: float) -> str:
    return f"{int(value):,}" if value < 2**64 else f"{value:g}"


def results(folder: Path = DOCS.parent / "benchmarks" / "results") -> str:
    """A table for each protocol of the benchmark, with the policy that loses least first."""
    parts = []
    for protocol in sorted(folder.glob("*")):
        found = {path.stem: json.loads(path.read_text("utf-8")) for path in protocol.glob("*.json")}
        ranked = sorted(found, key=lambda row: (found[row]["scores"]["points_lost"]["mean"], row))
        names = list(found[ranked[0]]["scores"])
        lines = [
            [f"`{protocol.name}`", "Observation", *(f"`{name}`" for name in names), "Seconds"],
            ["---"] * (len(names) + 3),
        ]
        for row in ranked:
            own = found[row]
            scores = (score(name, own["scores"][name]) for name in names)
            lines.append([f"`{row}`", own["observation"], *scores, f"{own['seconds']:.0f}"])
        parts.append("".join(f"| {' | '.join(line)} |\n" for line in lines))
    return "\n".join(parts)


def score(name: str, found: dict) -> str:
    scale, mean, (low, high) = 1 if name == "points_lost" else 100, found["mean"], found["interval"]
    return f"{scale * mean:z.1f} ±{scale * max(mean - low, high - mean):.1f}"


def between_markers(page: str, marker: str, table: str) -> str:
    pattern = rf"(?<=<!-- {marker} -->\n).*?(?=<!-- /{marker} -->)"
    text, found = re.subn(pattern, lambda _: table, page, flags=re.DOTALL)
    if found != 1:
        raise SystemExit(f"The page needs one <!-- {marker} --> and <!-- /{marker} --> pair.")
    return text


def updated(page: str, game: Game) -> str:
    """A game's page with fresh tables between its markers."""
    return between_markers(page, "fields", tables(game))


if __name__ == "__main__":
    for name in bidzoo.list_games():
        path = DOCS / f"{name}.md"
        write_atomically(path, updated(path.read_text("utf-8"), bidzoo.get_game(name)))
    path = DOCS / "recipes.md"
    write_atomically(path, between_markers(path.read_text("utf-8"), "keys", recipe_keys()))
    path = DOCS / "benchmark.md"
    write_atomically(path, between_markers(path.read_text("utf-8"), "results", results()))
