"""The start screen's contents, and the way back from its form to a game's options."""

import dataclasses
from collections.abc import Mapping

from bidzoo import BidzooError
from bidzoo.errors import shown
from bidzoo.kit import Game, known_keys
from bidzoo.kit.arrays import Options
from bidzoo.records import MAX_RECORD_BYTES
from bidzoo_app._table._lobby import Lobby
from bidzoo_app._table._plain import scene_of
from bidzoo_app._table._sitting import COLOURS
from bidzoo_app._table._wording import in_words, option_label


def menu(lobby: Lobby) -> dict[str, object]:
    return {
        "games": [_entry(lobby, game) for game in lobby.rosters],
        "game": lobby.game.name,
        "named": lobby.named,
        "colours": COLOURS,
        "max_record_bytes": MAX_RECORD_BYTES,
    }


def _entry(lobby: Lobby, game: Game) -> dict[str, object]:
    scene = scene_of(game)
    is_asked_for = game is lobby.game
    given = lobby.given_options if is_asked_for else {}
    in_force = _as_text(game.make_options(**given))
    editions = {name for preset in game.presets for name in preset}
    usual = (
        game.make_options(**{**preset, "num_players": count})
        for preset in game.presets
        for count in game.players
    )
    return {
        "name": game.name,
        "title": game.title,
        "version": game.version,
        "summary": scene.summary,
        "cover": scene.cover,
        "how_to_play": list(scene.how_to_play.items()),
        "no_coach": lobby.rosters[game].why_no_coach(game.make_options()),
        "followable": scene.witness is not None,
        "positions": _position_form(game),
        "players": list(game.players),
        "num_players": int(in_force["num_players"]),
        "seat": lobby.seat if is_asked_for else 0,
        "from_flags": is_asked_for and lobby.customised,
        "opponents": lobby.rosters[game].offers(),
        "usual_opponents": lobby.usual_opponents(game, game.players[-1]),
        "options": [
            {
                "name": field.name,
                "label": option_label(field.name).capitalize(),
                "meaning": field.metadata["meaning"],
                "choices": field.metadata["choices"],
                "whole": field.metadata["parse"] is int and not field.metadata["many"],
                "edition": field.name in editions,
                "value": in_force[field.name] if field.name in {*editions, *given} else "",
            }
            for field in dataclasses.fields(game.options)
            if field.name != "num_players"
        ],
        # What a field that is left empty stands for, in each edition and at each player count.
        "defaults": [{"values": _as_text(each), "terms": scene.terms(each)} for each in usual],
    }


def _position_form(game: Game) -> dict[str, list[dict[str, object]]]:
    """The fields of each phase. A game that has no words for its positions has no form."""
    phases = game.coaching.phases if game.coaching else {}
    return {
        phase: [
            dataclasses.asdict(entry) | {"values": [entry.values[0], entry.values[-1]]}
            for entry in entries
        ]
        for phase, entries in phases.items()
    }


def _as_text(options: Options) -> dict[str, str]:
    return {
        name: " ".join(map(str, value)) if isinstance(value, tuple) else str(value)
        for name, value in dataclasses.asdict(options).items()
    }


def options_from(game: Game, num_players: int, form: Mapping[str, str]) -> Options:
    """Checks the options as they were typed. An empty field takes the default."""
    try:
        given = {name: _parsed(game, name, text) for name, text in form.items() if text.strip()}
        return game.make_options(num_players=num_players, **given)
    except BidzooError as error:
        raise BidzooError(in_words(game, str(error))) from None


def _parsed(game: Game, name: str, text: str) -> object:
    own = {field.name: field.metadata for field in dataclasses.fields(game.options)}
    del own["num_players"]
    known_keys(f"{game.title} option", {name: text}, own)
    parse, many = own[name]["parse"], own[name]["many"]
    try:
        return [parse(word) for word in text.replace(",", " ").split()] if many else parse(text)
    except ValueError:
        kind = "whole numbers" if many else "a whole number"
        wanted = f"takes {kind}, not" if parse is int else "cannot be"
        raise BidzooError(f"{name} {wanted} {shown(text)}.") from None
