"""`Game` refuses what the engine cannot hold, and holds all that it accepts."""

from dataclasses import make_dataclass, replace

import numpy as np
import pytest

import bidzoo
from bidzoo import BidzooError, kit
from bidzoo.kit import lowest, only, rule, span, without

PLAYERS = ("num_players", int, 3)


def options(*fields, frozen=True):
    return make_dataclass("Options", fields, frozen=frozen)


def encoding(version):
    return kit.Encoding(version, {}, None, 1, None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *[({"name": name}, "name must be") for name in ("My Game", "a-b", "", "bids_v0", "a\n", 3)],
        ({"version": "1"}, 'version must be a whole number from 0, not "1"'),
        ({"players": range(2, 9)}, "seats 2 to 7 players, not 2 to 8"),
        ({"players": range(1, 4)}, "seats 2 to 7 players, not 1 to 3"),
        *[({"players": bad}, "must be a range") for bad in ((2, 3), range(3, 3), range(2, 7, 2))],
        ({"actions": ("bid",) * 63 + ("wait",)}, "holds 63 actions, not 64"),
        *[({"actions": bad}, 'last "wait"') for bad in (("wait", "bid"), ("wait",), ())],
        ({"actions": 17}, "actions must be a tuple"),
        ({"options": dict}, "frozen=True"),
        ({"options": options(PLAYERS, frozen=False)}, "frozen=True"),
        ({"options": options()}, "needs a field num_players"),
        ({"options": options(("num_players", int))}, "with a default from 2 to 3"),
        ({"options": options(("num_players", int, 4))}, "with a default from 2 to 3"),
        ({"options": options(PLAYERS, ("lots", int, 4))}, '"lots" must be declared as option'),
        ({"options": options(PLAYERS, ("reward", int, kit.option(1, "")))}, "Rename it"),
        ({"encodings": (encoding(0),)}, "rising versions from 1"),
        ({"encodings": (encoding(2), encoding(1))}, "rising versions from 1"),
    ],
)
def test_a_bad_description_is_refused(game, change, message):
    with pytest.raises(BidzooError, match=f"^Cannot make the game .*{message}"):
        replace(game, **change)


@pytest.mark.parametrize("state", [np.dtype([("coins", "i1")]), kit.state_dtype(mover=np.int64)])
def test_the_record_must_have_the_common_fields(game, state):
    with pytest.raises(BidzooError, match="must come from state_dtype"):
        replace(game, rules=replace(game.rules, state=state))


@pytest.mark.parametrize("name", ["random", "heuristic", "Bold"])
def test_a_style_that_could_never_be_loaded_is_refused(game, name):
    with pytest.raises(BidzooError, match=f'the style "{name}" needs'):
        replace(game, styles=(*game.styles, replace(game.styles[0], name=name)))


def test_a_name_is_registered_once(game):
    with pytest.raises(BidzooError, match="already registered"):
        bidzoo.register(replace(game, title="An impostor"))
    assert bidzoo.get_game("Sealed Bids") is game


# The largest game: seven players each pick one of 62 numbers in secret, and the highest wins.


@rule
def start(game, deal):
    game.choosers = span(0, game.num_players - 1)


@rule
def legal_actions(game, seat):
    return only(seat) | only(61)


@rule
def play(game, deal, action):
    game.picks[game.mover] = action
    game.choosers = without(game.choosers, game.mover)
    game.mover = lowest(game.choosers)
    game.status = kit.PLAYING if game.choosers else kit.FINISHED


@rule
def score(game, seat):
    return game.picks[seat]


@rule
def observe(game, seat, sight, level):
    sight.seat = seat


def test_seven_players_and_63_actions_fit():
    state = kit.state_dtype(picks=(np.int8, 7))
    largest = kit.Game(
        name="largest",
        title="Largest",
        version=0,
        players=range(2, 8),
        actions=(*map(str, range(62)), "wait"),
        options=options(PLAYERS),
        configure=lambda game, options: None,
        rules=kit.Rules(state, start, legal_actions, play, score, score, observe),
        fields=kit.Fields([kit.Field("seat", "Your seat", high=6)]),
        deals=kit.Deals((), lambda *_: {}, lambda *_: {}, lambda options: 0),
        most_turns=lambda options: options.num_players,
        most_score=lambda options: 61,
    )
    env = bidzoo.make_parallel_env(largest, num_players=7, on_illegal="raise")
    seen, _ = env.reset(seed=0)
    assert np.flatnonzero(seen["player_6"]["action_mask"]).tolist() == [6, 61]
    seen, rewards, *_ = env.step(dict(zip(env.agents, [0, 1, 2, 3, 4, 5, 61], strict=True)))
    assert list(rewards.values()) == pytest.approx([-1 / 6] * 6 + [1])
    assert np.flatnonzero(seen["player_6"]["action_mask"]).tolist() == [62]
