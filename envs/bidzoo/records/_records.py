"""Game records: all that was dealt and played, as a small dict that JSON can hold."""

import bisect
import dataclasses
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from bidzoo.engine import Match, Settings, get_game, illegal_message, read_deal
from bidzoo.errors import BidzooError, shown, suggestion
from bidzoo.files import PathLike, decode_text, read_text, write_atomically
from bidzoo.kit import Game, known_keys, short_list, whole_number
from bidzoo.kit.arrays import Options

FORMAT_VERSION = 1
MAX_RECORD_BYTES = 10_000_000
MAX_NAME_LENGTH = 1_000

_REQUIRED = ("format_version", "game", "game_version", "options", "deal", "actions")
_OPTIONAL = ("key", "players", "settings")
_SETTINGS = ("observation", "reward")
"""The common options that change what an environment shows and pays."""

GameRecord = Mapping[str, Any]
"""Its values are those of JSON."""
RecordSource = GameRecord | PathLike


def make_record(
    game: Game,
    options: Options,
    key: int,
    actions: Iterable[int],
    *,
    players: Sequence[str] | None = None,
) -> dict[str, Any]:
    """The record of a game with the luck of `key`, these legal actions, and a name by seat."""
    match = Match(game, options, int(key))
    match.play_all(map(int, actions))
    names = {} if players is None else {"players": [name[:MAX_NAME_LENGTH] for name in players]}
    return record_of(match) | names


def record_of(match: Match, settings: Settings | None = None) -> dict[str, Any]:
    """The record of `match` so far, with those of the `settings` that differ from the defaults."""
    record = {
        "format_version": FORMAT_VERSION,
        "game": match.game.name,
        "game_version": match.game.version,
        # Through JSON, so that a record equals itself after it is saved and loaded.
        "options": json.loads(json.dumps(dataclasses.asdict(match.options))),
        "deal": match.deal(),
        "actions": [int(action) for action in match.actions],
        # A string, since JavaScript would round a number of 64 bits.
        "key": f"{match.key:016x}",
    }
    chosen = {name: getattr(settings or Settings, name) for name in _SETTINGS}
    changed = {name: value for name, value in chosen.items() if value != getattr(Settings, name)}
    return record | ({"settings": changed} if changed else {})


def options_of(record: GameRecord) -> dict[str, Any]:
    """The keyword arguments that make an environment like the one of a checked record."""
    return {**record["options"], **(record.get("settings") or {})}


# Files


def save_record(record: GameRecord, path: PathLike) -> None:
    """Checks a record, and writes it as JSON with a line for each entry.

    Args:
        record: As an environment's `record()` gives it.
        path: The file, which is replaced.

    Raises:
        BidzooError: If the record is bad, or the file cannot be written.
    """
    match_from(record)
    lines = (
        f"  {json.dumps(name)}: {json.dumps(value, default=lambda array: array.tolist())}"
        for name, value in record.items()
    )
    write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")


def load_record(path: PathLike) -> dict[str, Any]:
    """Reads and checks a record.

    Args:
        path: Its JSON file.

    Returns:
        The record. Actions that the file gives by name come back as numbers.

    Raises:
        BidzooError: If the file cannot be read, or is no valid record. The message names the place.
    """
    return _from_json(read_text(path, limit=MAX_RECORD_BYTES), str(path))


def as_record(source: RecordSource) -> GameRecord:
    """The record in the file that `source` names, or else `source` itself."""
    return load_record(source) if isinstance(source, str | os.PathLike) else source


def parse_record(data: bytes, name: str) -> dict[str, Any]:
    """Reads and checks the bytes of a record's file, which messages call `name`."""
    return _from_json(decode_text(data, name=name, limit=MAX_RECORD_BYTES), name)


def _from_json(text: str, name: str) -> dict[str, Any]:
    try:
        record = json.loads(text, parse_float=_whole_if_so)
    except (ValueError, RecursionError) as error:
        raise BidzooError(f"{name} is cut off, or is not JSON: {error}.") from None
    with _within(name):
        record["actions"] = match_from(record).actions
    return record


def _whole_if_so(digits: str) -> float:
    """Some languages write every number with a point."""
    number = float(digits)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


# Checks


def match_from(record: object) -> Match:
    """Checks a record, and gives the game at its end."""
    entries = _as_dict("A record", record)
    game = _game_of(entries)
    options = _as_dict("options", entries["options"])
    with _within("options"):
        known_keys(f"{game.title} option", options, game.option_names)
        rules = game.make_options(**options)
    settings = _as_dict("settings", {} if entries.get("settings") is None else entries["settings"])
    with _within("settings"):
        known_keys("setting", settings, _SETTINGS)
        Settings.parse(game, **settings)
    _check_players(entries.get("players"), rules.num_players)
    deal = _as_dict("deal", entries["deal"])
    with _within("deal"):
        script = read_deal(game, rules, deal)
    match = Match(game, rules, _read_key(entries.get("key")), script)
    actions = short_list("actions", entries["actions"], game.most_turns(rules))
    try:
        _play_checked(match, actions)
    finally:
        # A move can look illegal only because an earlier card is missing, so that is said first.
        _check_deal_suffices(match, deal)
    return match


def _game_of(record: GameRecord) -> Game:
    version = whole_number("format_version", _entry(record, "format_version"), 1, 2**31)
    if version > FORMAT_VERSION:
        raise BidzooError(
            f"format_version is {version}, which is newer than the {FORMAT_VERSION} that this "
            "bidzoo reads. Upgrade bidzoo."
        )
    known_keys("record key", record, _REQUIRED + _OPTIONAL)
    for name in _REQUIRED:
        _entry(record, name)
    if not isinstance(record["game"], str):
        raise BidzooError(f"game must be a name, not {shown(record['game'])}.")
    game = get_game(record["game"])
    version = whole_number("game_version", record["game_version"], 0, 2**31)
    if version != game.version:
        raise BidzooError(
            f"game_version is {version}, but this bidzoo plays version {game.version} of "
            f"{game.title}. Use {'a newer' if version > game.version else 'an older'} bidzoo."
        )
    return game


def _play_checked(match: Match, actions: Sequence[object]) -> None:
    for index, entry in enumerate(actions):
        place = f"actions[{index}]"
        action = _action(match.game, place, entry)
        if match.over:
            raise BidzooError(f"{place} comes after the end of the game. Remove it and the rest.")
        if not match.allows(action):
            problem = illegal_message(match.game, action, match.legal, f"player_{match.mover}")
            raise BidzooError(f"{place}: {problem}")
        match.play(action)


def _action(game: Game, place: str, entry: object) -> int:
    """An action by its number, or by its name in any letter case."""
    if not isinstance(entry, str):
        return whole_number(place, entry, 0, game.wait)
    names = [each.lower() for each in game.actions]
    name = " ".join(entry.lower().split())
    if name not in names:
        raise BidzooError(
            f"{place} must be a whole number or an action's name, not {shown(entry)}. "
            f"{suggestion(name, names)}"
        )
    return names.index(name)


def _check_deal_suffices(match: Match, deal: object) -> None:
    """The key is only for playing on: whatever the actions draw must be in the deal."""
    if not match.needed_key():
        return
    counts = range(len(match.actions))
    count = bisect.bisect(counts, False, key=lambda n: match.rewound(n).needed_key())
    entry = next(_missing(match.rewound(count).deal(), deal, ""), "an entry")
    when = f"after actions[{count - 1}]" if count else "before the first action"
    raise BidzooError(f"deal lacks {entry}, which is drawn {when}. Add it.") from None


def _missing(needed: object, given: Any, place: str) -> Iterator[str]:
    """The places in `needed` that `given` does not have."""
    if isinstance(needed, dict):
        for name, part in needed.items():
            yield from _missing(part, (given or {}).get(name), f"{place}.{name}".lstrip("."))
    elif isinstance(needed, list):
        for index, part in enumerate(needed):
            has_it = given is not None and index < len(given)
            yield from _missing(part, given[index] if has_it else None, f"{place}[{index}]")
    elif given is None:
        yield place


def _check_players(players: object, num_players: int) -> None:
    if players is None:
        return
    names = short_list("players", players, num_players)
    if len(names) != num_players:
        raise BidzooError(f"players takes {num_players} names, not {len(names)}.")
    for seat, name in enumerate(names):
        if not isinstance(name, str) or len(name) > MAX_NAME_LENGTH:
            raise BidzooError(
                f"players[{seat}] must be text of at most {MAX_NAME_LENGTH:,} characters, "
                f"not {shown(name)}."
            )


def _read_key(key: object) -> int:
    if key is None:
        return 0
    if not isinstance(key, str) or not re.fullmatch("[0-9a-fA-F]{16}", key):
        raise BidzooError(f"key must be 16 hexadecimal digits in quotes, not {shown(key)}.")
    return int(key, 16)


def _entry(record: GameRecord, name: str) -> object:
    if record.get(name) is None:
        raise BidzooError(f'"{name}" is missing. Is this a record from env.unwrapped.record()?')
    return record[name]


def _as_dict(name: str, value: object) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise BidzooError(f"{name} must be a dict, not {shown(value)}.")
    return value


@contextmanager
def _within(place: str) -> Iterator[None]:
    """Puts the place before the message of any mistake."""
    try:
        yield
    except BidzooError as error:
        raise BidzooError(f"{place}: {error}") from None
