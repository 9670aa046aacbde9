"""For Sale's scripted players."""

from bidzoo.for_sale._players.casual import GAMBLER, MISER, STEADY, TYCOON
from bidzoo.for_sale._players.heuristic import HEURISTIC

STYLES = (HEURISTIC, STEADY, MISER, TYCOON, GAMBLER)
