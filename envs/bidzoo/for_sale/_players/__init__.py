"""For Sale's scripted players."""

from bidzoo.for_sale._players.casual import GAMBLER, MISER, STEADY, TYCOON
from bidzoo.for_sale._players.climber import CLIMBER
from bidzoo.for_sale._players.heuristic import HEURISTIC
from bidzoo.for_sale._players.plotter import PLOTTER
from bidzoo.for_sale._players.sparring import SPARRING

STYLES = (HEURISTIC, STEADY, MISER, TYCOON, GAMBLER, CLIMBER, PLOTTER)
