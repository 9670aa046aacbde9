"""Goofspiel with one mistake, which an option picks, so that all of them are compiled once."""

from dataclasses import dataclass, replace
from enum import IntEnum

import goofspiel as sound
import numpy as np

from bidzoo import kit
from bidzoo.kit import below, lowest, only, rule, without

Fault = IntEnum(
    "Fault",
    "NONE BIT_SET TWO_CHOICES OVERFLOW LEVEL EARLY_REVEAL NEXT_PRIZE OWN_LUCK SAME_SLOT EMPTY_DECK "
    "NO_MOVE WAIT STRANGER SKIPPED_SEAT NOT_A_CHOOSER LOWEST_WINS FORGOTTEN_POINTS",
)


@dataclass(frozen=True)
class Options(sound.Options):
    fault: int = kit.option(Fault.NONE, "the mistake")


def configure(game, options):
    sound.configure(game, options)
    game["fault"] = options.fault


@rule
def legal_actions(game, seat):
    if game.round == 2 and game.fault == Fault.NO_MOVE:
        return 0
    return sound.legal_actions(game, seat) | only(sound.MAX_CARDS) * (game.fault == Fault.WAIT)


@rule
def play(game, deal, action):
    bidder = game.mover
    sound.play(game, deal, action)
    if game.fault == Fault.EARLY_REVEAL:
        game.hands[bidder] = without(game.hands[bidder], action + 1)
    elif game.fault == Fault.OWN_LUCK and game.round == 1:
        game.points[0] = below(game.key, 99, 6)
    elif game.fault == Fault.SAME_SLOT and game.round == 1:
        kit.roll(game, deal, 0)
    elif game.fault == Fault.EMPTY_DECK and game.status == kit.FINISHED:
        kit.draw(game, deal, game.round, game.deck)
    elif game.fault == Fault.STRANGER:
        game.mover = game.num_players
    elif game.fault == Fault.SKIPPED_SEAT:
        game.choosers = 0
    elif game.fault == Fault.NOT_A_CHOOSER:
        game.mover = 0


@rule
def standing(game, seat):
    return sound.score(game, seat) * (-1 if game.fault == Fault.LOWEST_WINS else 1)


@rule
def observe(game, seat, sight, level):
    sound.observe(game, seat, sight, level)
    if game.fault == Fault.BIT_SET:
        sight.deck[:] = game.deck
    elif game.fault == Fault.TWO_CHOICES:
        sight.prize[lowest(game.deck | 2) - 1] = 1
    elif game.fault == Fault.OVERFLOW:
        sight.round = game.round << 15
    elif game.fault == Fault.LEVEL and level != kit.RECALL:
        sight.round = 0
    elif game.fault == Fault.NEXT_PRIZE:
        sight.points[sound.MAX_PLAYERS - 1] = below(game.key, game.round + 1, 4)


@rule
def imagine(game, sight):
    sound.imagine(game, sight)
    if game.fault == Fault.FORGOTTEN_POINTS:
        game.points[1] = 0


STATE = kit.state_dtype(**{name: sound.STATE[name] for name in sound.STATE.names}, fault=np.int8)
RULES = kit.Rules(
    STATE, sound.turn_up_prize, legal_actions, play, sound.score, standing, observe, imagine
)
GAME = replace(
    sound.GAME, name="faulty", options=Options, configure=configure, rules=RULES, styles=()
)
