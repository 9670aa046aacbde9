"""The table at which a person plays: in the browser, or in the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from bidzoo import BidzooError, Policy, get_game, list_games
from bidzoo.extras import needs_extra
from bidzoo.files import PathLike
from bidzoo.kit import Game, listed
from bidzoo.records import load_record
from bidzoo_app._table._lobby import Lobby

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8642


def play(
    game: str | Game | None = None,
    *,
    opponents: Sequence[PathLike | Policy] | PathLike | Policy = (),
    seat: int = 0,
    seed: int | None = None,
    deal: Mapping[str, Any] | None = None,
    replay: PathLike | None = None,
    terminal: bool = False,
    save: PathLike | None = None,
    host: str = LOOPBACK,
    port: int = DEFAULT_PORT,
    browser: bool = True,
    **options: Any,
) -> None:
    """Serves the table until Ctrl-C, or with `terminal` plays one game there.

    `opponents` sit clockwise from `seat`, repeated as needed. They and the game's `options` are
    what the start screen suggests. `deal` scripts the deals of that game, as in `env.reset`.
    `replay` is a record to open in the viewer, and `save` is where the terminal's record goes.
    """
    if terminal and replay is not None:
        raise BidzooError(
            "The replay viewer needs the browser. In the terminal, use bidzoo replay."
        )
    if save is not None and not terminal:
        raise BidzooError("--save goes with --terminal. In the browser, download the record.")
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        opponents = [opponents]
    record = None if replay is None else load_record(replay)
    if game is None and record is None and (terminal or opponents or options or deal):
        raise BidzooError(f"Name the game to play: {listed(list_games())}.")
    game = get_game(game or (record["game"] if record else list_games()[0]))
    lobby = Lobby(game, opponents=opponents, seat=seat, seed=seed, deal=deal, **options)
    if terminal:
        from bidzoo_app._table._terminal import play_in_terminal

        play_in_terminal(lobby, save)
        return
    with needs_extra("play", "The browser table"):
        from bidzoo_app._table._serving import serve
    page = "" if record is None else f"#replay/{lobby.open_record(record)}"
    serve(lobby, host, port, page=page, browser=browser)
