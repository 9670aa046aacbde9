"""The page's API.

Every handler is `async` and never waits while it works on a game. So they run one at a time, and
neither the games nor the policies need a lock.
"""

import json
import mimetypes
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field

from bidzoo import BidzooError, get_game
from bidzoo.kit import Game, whole_number
from bidzoo.kit.arrays import Options
from bidzoo.records import parse_record
from bidzoo_app._table._coach import answer
from bidzoo_app._table._following import MAX_EVENTS, follow
from bidzoo_app._table._guard import Guard, refusal
from bidzoo_app._table._lobby import Lobby, NoSuchTableError
from bidzoo_app._table._menu import menu, options_from
from bidzoo_app._table._plain import scene_of
from bidzoo_app._table._sitting import NotNowError, Sitting

MAX_FRAMES = 500
"""The most frames in one answer, which is all of any ordinary game."""
REVIEW_SECONDS = 0.25
MAX_NAME_LETTERS = 12

_STATUSES: dict[type[Exception], int] = {NoSuchTableError: 404, NotNowError: 409}


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _Rules(_Strict):
    game: str
    num_players: int
    options: dict[str, str] = {}

    def read(self) -> tuple[Game, Options]:
        game = get_game(self.game)
        return game, options_from(game, self.num_players, self.options)


class NewTable(_Rules):
    seat: int
    rivals: list[str]


class Position(_Rules):
    phase: str
    typed: dict[str, str | list[str]]


class Events(_Rules):
    opponents: list[Annotated[str, Field(min_length=1, max_length=MAX_NAME_LETTERS)]]
    events: Annotated[list[int], Field(max_length=MAX_EVENTS)]


class AtTurn(_Strict):
    turn: int


class Play(AtTurn):
    action: int


class ForSeat(_Strict):
    seat: int


def make_app(lobby: Lobby, host: str) -> FastAPI:
    """The page and its API, for a server that listens on `host`."""
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, host=host)
    app.add_exception_handler(BidzooError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)

    @app.get("/api/menu")
    async def get_menu() -> Response:
        return _json(menu(lobby))

    @app.post("/api/tables")
    async def deal(new: NewTable) -> Response:
        return _json({"table": lobby.deal(*new.read(), new.seat, new.rivals)})

    @app.post("/api/advice")
    async def advice(asked: Position) -> Response:
        game, options = asked.read()
        return _json(answer(lobby.rosters[game], options, asked.phase, asked.typed))

    @app.post("/api/followed")
    async def followed(told: Events) -> Response:
        game, options = told.read()
        return _json(follow(lobby.rosters[game], options, told.opponents, told.events))

    @app.post("/api/records")
    async def upload(request: Request, name: str = "The record") -> Response:
        return _json({"table": lobby.open_record(parse_record(await request.body(), name[:200]))})

    @app.get("/api/tables/{table}")
    async def look(
        table: str, first: int | None = None, seat: int | None = None, reveal: bool = False
    ) -> Response:
        return _json(_state(lobby.sitting(table), first, seat, reveal=reveal))

    @app.get("/api/tables/{table}/turn")
    async def glance(table: str) -> Response:
        return _json({"turn": lobby.sitting(table).turn})

    @app.post("/api/tables/{table}/moves")
    async def move(table: str, play: Play) -> Response:
        sitting = lobby.sitting(table)
        sitting.move(play.turn, play.action)
        return _json(_state(sitting, max(play.turn + 1, sitting.turn + 1 - MAX_FRAMES)))

    @app.post("/api/tables/{table}/hint")
    async def hint(table: str, at: AtTurn) -> Response:
        return _json(lobby.sitting(table).hint(at.turn))

    @app.post("/api/tables/{table}/review")
    async def review(table: str, whose: ForSeat) -> Response:
        return _json(lobby.sitting(table).review(whose.seat, REVIEW_SECONDS))

    @app.post("/api/tables/{table}/again")
    async def again(table: str, whose: ForSeat) -> Response:
        return _json({"table": lobby.deal_again(table, whose.seat)})

    @app.get("/api/tables/{table}/record")
    async def download(table: str) -> Response:
        sitting = lobby.sitting(table)
        sitting.require_finished("The record")
        return _json(sitting.record())

    # Windows can map these endings to types that a browser refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _state(
    sitting: Sitting, first: int | None, seat: int | None = None, *, reveal: bool = False
) -> dict[str, object]:
    """A table as a seat sees it, with the frames from turn `first`, or else the latest."""
    match = sitting.match
    if first is None:
        first = max(sitting.turn + 1 - MAX_FRAMES, 0)
    whole_number("first", first, 0, sitting.turn)
    viewer = sitting.viewer(seat, reveal=reveal)
    return {
        "game": match.game.name,
        "names": sitting.names,
        "players": sitting.players,
        "labels": sitting.labels,
        "terms": scene_of(match.game).terms(match.options),
        "seat": sitting.seat,
        "turn": sitting.turn,
        "live": sitting.live,
        "frames": viewer.frames(match, first, first + MAX_FRAMES - 1),
        "question": viewer.question(match) if sitting.live else None,
        "standings": sitting.standings(),
        "verdict": sitting.verdict(),
        "problem": sitting.problem,
        "warnings": sitting.warnings(),
        "reviewed": list(sitting.reviewed),
        "no_coach": sitting.roster.why_no_coach(match.options),
        "made_up": sitting.made_up,
        "stand_ins": sitting.stand_ins,
        "file_name": None if sitting.live else sitting.file_name(),
    }


def _json(content: object) -> Response:
    """`vars` turns the scenes' dataclasses into objects, far faster than FastAPI's encoder."""
    return Response(json.dumps(content, default=vars), media_type="application/json")


async def _explain(_request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        return refusal(400, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.")
    return refusal(_STATUSES.get(type(error), 400), str(error))
