"""Flea Market's scripted players."""

from bidzoo.flea_market._players.casual import COLLECTOR, GAMBLER, MISER, STEADY
from bidzoo.flea_market._players.dealer import DEALER
from bidzoo.flea_market._players.heuristic import HEURISTIC
from bidzoo.flea_market._players.racer import RACER

STYLES = (HEURISTIC, STEADY, MISER, COLLECTOR, GAMBLER, RACER, DEALER)
