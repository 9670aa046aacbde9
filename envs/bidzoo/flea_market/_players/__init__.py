"""Flea Market's scripted players."""

from bidzoo.flea_market._players.casual import COLLECTOR, GAMBLER, MISER, STEADY
from bidzoo.flea_market._players.heuristic import HEURISTIC

STYLES = (HEURISTIC, STEADY, MISER, COLLECTOR, GAMBLER)
