"""Rewrites the tables of observations, recipe keys, flags and results. Run it with Python."""

import argparse
import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bidzoo
from bidzoo.engine import FEATURES
from bidzoo.files import write_atomically
from bidzoo.kit import Choice, Field, Flag, Game, Members
from bidzoo_app._flags import add_flags, game_options
from bidzoo_app.cli import _COMMANDS, _module_of
from bidzoo_training import Recipe

DOCS = Path(__file__).parent
RESULTS = DOCS.parent / "benchmarks" / "results"
NO_RESULT = "No result is saved for this version.\n"
HEADINGS = {
    "table": "The table observation has {size} numbers:",
    "recall": '`observation="recall"` goes on, to {size} numbers:',
    "full": "`state()` goes on with the secrets, which no player observes:",
    "features": '`observation="features"` has {size} numbers:',
    "recall_features": '`observation="recall_features"` goes on, to {size} numbers:',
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


def feature_tables(game: Game) -> str:
    """A table for each kind of observation that adds features, with a row for each part of one."""
    layout, parts, listed = game.encodings[-1].layout, [], 0
    for observation, level in FEATURES.items():
        rows = []
        for feature in layout.at[level][listed:]:
            at = layout.slices(level)[feature.name]
            rows.append([f"`{feature.name}`", f"{at.start}:{at.stop}", feature.meaning])
            for offset, part in enumerate(feature.parts):
                every = f"{at.start + offset}:{at.stop}:{len(feature.parts)}"
                rows.append([f"`{feature.name}[i].{part.name}`", every, part.meaning])
        if rows:
            heading = HEADINGS[observation].format(size=layout.sizes[level])
            parts.append(f"{heading}\n\n{markdown(['Feature', 'Slice', 'Meaning'], rows)}")
        listed = len(layout.at[level])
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


def markdown(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ((cell.replace("|", r"\|") for cell in line) for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def commands() -> str:
    """Each command with the names of its flags, and what `--help` says of those of `train`."""
    rows = []
    for name, summary in _COMMANDS.items():
        flags = [flag for each in arguments(name) for flag in each.option_strings]
        rows.append([f"`{name}`", summary, " ".join(f"`{flag}`" for flag in flags)])
    overview = markdown(["Command", "Use it to", "Flags"], rows)
    rows = [[f"`{spelled(each)}`", each.help or ""] for each in arguments("train")]
    return f"{overview}\n## bidzoo train\n\n{markdown(['Argument', 'Meaning'], rows)}"


def arguments(command: str) -> list[argparse.Action]:
    """All but the games' options."""
    parser = argparse.ArgumentParser(add_help=False)
    add_flags(parser, [each for each in _module_of(command).FLAGS if each is not game_options])
    return parser._actions


def spelled(argument: argparse.Action) -> str:
    value = argument.metavar or "|".join(argument.choices or [argument.dest.upper()])
    values = {0: [], "+": [value, "..."], "*": [value, "..."]}.get(argument.nargs, [value])
    return " ".join([*argument.option_strings, *values])


def saved_output(text: str) -> str:
    """What a benchmark printed through `harness`, as Markdown. A heading begins each table."""
    parts = []
    for table in text.split("== ")[1:]:
        title, *lines = table.strip().splitlines()
        header, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
        parts += [re.sub(r"(.*?)( \(.*\))$", r"**\1**\2\n", title), markdown(header, rows)]
    return "\n".join(parts)


def results(folder: Path = RESULTS) -> str:
    """A table for each protocol of the benchmark, with the policy that loses least first."""
    parts = []
    for protocol in sorted({path.parent for path in folder.glob("*/*.json")}):
        found = {path.stem: json.loads(path.read_text("utf-8")) for path in protocol.glob("*.json")}
        ranked = sorted(found, key=lambda row: (found[row]["scores"]["points_lost"]["mean"], row))
        names = list(found[ranked[0]]["scores"])
        header = [f"`{protocol.name}`", *(name.replace("_", " ").capitalize() for name in names)]
        lines = []
        for row in ranked:
            own = found[row]
            scores = (score(name, own["scores"][name]) for name in names)
            lines.append([f"`{row}`", *scores])
        parts.append(markdown(header, lines))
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
    page = between_markers(page, "fields", tables(game))
    return between_markers(page, "features", feature_tables(game))


def with_results(page: str, folder: Path = RESULTS) -> str:
    """The results page with each saved output between the markers of its name."""
    found = dict.fromkeys(re.findall(r"<!-- (\w+) -->", page), "") | {"protocols": results(folder)}
    found |= {path.stem: saved_output(path.read_text("utf-8")) for path in folder.glob("*.txt")}
    for name, tables in found.items():
        page = between_markers(page, name, f"\n{tables or NO_RESULT}\n")
    return page


def rewrite(name: str, change: Callable[[str], str]) -> None:
    write_atomically(DOCS / name, change((DOCS / name).read_text("utf-8")))


if __name__ == "__main__":
    for name in bidzoo.list_games():
        rewrite(f"reference/{name}.md", partial(updated, game=bidzoo.get_game(name)))
    rewrite("reference/recipes.md", lambda page: between_markers(page, "keys", recipe_keys()))
    rewrite("reference/commands.md", lambda page: between_markers(page, "commands", commands()))
    rewrite("results.md", with_results)
