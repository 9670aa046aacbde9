"""For Sale: bid for properties, then sell them for checks."""

from bidzoo.for_sale import _observation, _options, _rules
from bidzoo.for_sale._analysis import ANALYSIS
from bidzoo.for_sale._appraisal import AUCTIONS, SALES, fold
from bidzoo.for_sale._coaching import COACHING
from bidzoo.for_sale._deals import DEALS
from bidzoo.for_sale._drawing import DRAWING
from bidzoo.for_sale._encoding import ENCODINGS
from bidzoo.for_sale._players import SPARRING, STYLES
from bidzoo.for_sale._scene import SCENE
from bidzoo.for_sale._tells import TELLS
from bidzoo.for_sale._text import brief, describe
from bidzoo.kit import Game, Rules

GAME = Game(
    name="for_sale",
    title="For Sale",
    version=0,
    players=range(3, _rules.MAX_PLAYERS + 1),
    actions=_rules.ACTIONS,
    options=_options.Options,
    configure=_options.configure,
    rules=Rules(
        state=_rules.STATE,
        start=_rules.start,
        legal_actions=_rules.legal_actions,
        play=_rules.play,
        score=_rules.score,
        standing=_rules.standing,
        observe=_observation.observe,
        imagine=_observation.imagine,
        fold=fold,
    ),
    fields=_observation.FIELDS,
    deals=DEALS,
    most_turns=_options.most_turns,
    most_score=_options.most_score,
    presets=tuple({"rules": name} for name in _options.PRESETS),
    styles=STYLES,
    sparring=SPARRING,
    encodings=ENCODINGS,
    describe=describe,
    drawing=DRAWING,
    analysis=ANALYSIS,
    scene=SCENE,
    coaching=COACHING,
    appraisal=SALES,
    open_appraisal=AUCTIONS,
    tells=TELLS,
    events=_observation.EVENTS,
    brief=brief,
)
