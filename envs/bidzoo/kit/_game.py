"""What a game hands to the rest of bidzoo. Every adapter, trainer and page works from this."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from bidzoo.errors import BidzooError, shown
from bidzoo.kit._checks import is_whole, known_keys
from bidzoo.kit._compile import Record
from bidzoo.kit._fields import Fields, View
from bidzoo.kit._intrinsics import SEATS
from bidzoo.kit._parts import Appraisal, Deals, Encoding, Rules, Style, Tells, state_dtype
from bidzoo.kit.analysis import Analysis
from bidzoo.kit.arrays import Options
from bidzoo.kit.coaching import Coaching
from bidzoo.kit.drawing import Drawing
from bidzoo.kit.events import FIRST_KIND, SCALE, Events
from bidzoo.kit.scene import Scene

# Seats and actions are the bits of a signed byte and of a signed 64-bit integer.
MAX_PLAYERS, MAX_ACTIONS = SEATS - 1, 63

_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_VERSIONED = re.compile(r".*_v\d+")
_TAKEN = frozenset({
    "deal", "game", "games", "layout", "observation", "on_illegal", "opponents", "players",
    "render_mode", "reward", "seat", "seed",
})  # fmt: skip
"""Keywords that bidzoo's own functions take beside a game's options."""


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Game:
    """A game for bidzoo: pass one to `bidzoo.register`, and find one with `bidzoo.get_game`.

    The fields from `presets` on are optional.

    Raises:
        BidzooError: If the name, the players, the actions, the options or a version is malformed.
    """

    name: str
    """Lower-case words joined by `_`."""
    title: str
    """What people call it, such as `"For Sale"`."""
    version: int
    """Rises when the game's behaviour or its observation changes."""
    players: range
    """The player counts, from 2 to 7."""
    actions: tuple[str, ...]
    """Each action in words, at most 63. The last is `wait`."""
    options: type[Any]
    """A frozen dataclass with `num_players` and `option` fields, which checks itself."""
    configure: Callable[[Record, Options], None]
    """`configure(game, options)` writes the options into a zeroed record. Plain Python."""
    rules: Rules
    """How it is played."""
    fields: Fields
    """What a seat observes."""
    deals: Deals
    """How its cards and dice are written, in scripted deals and records."""
    most_turns: Callable[[Options], int]
    """The most actions that a game with these options can take."""
    most_score: Callable[[Options], int]
    """The highest score with these options. The lowest is 0."""
    presets: tuple[Mapping[str, Any], ...] = ({},)
    """The options of each edition that is commonly played."""
    styles: tuple[Style, ...] = ()
    """Its scripted players. The first is the trainer's baseline."""
    encodings: tuple[Encoding, ...] = ()
    """How networks see it, oldest first. New networks and `"features"` use the last."""
    describe: Callable[[Sequence[View]], str] | None = None
    """The table as text, from each seat's `"full"` view."""
    drawing: Drawing | None = None
    """The table as a picture, for `rgb_array` and GIFs."""
    analysis: Analysis | None = None
    """What the arena measures of how a policy plays."""
    scene: Scene | None = None
    """The table as a person at it sees it, for `bidzoo play`."""
    appraisal: Appraisal | None = None
    """What a planner judges positions by."""
    tells: Tells | None = None
    """What a shark reads its opponents by."""
    options_left: Callable[[Record, Options], Options] = lambda _game, options: options
    """`options_left(game, options)` gives the options for what is left of a game in play.

    A game that `Rules.imagine` rebuilds has no past. So a limit that no observation shows, such
    as the most rounds, must shrink by what has been played. It may read only what is public.
    """
    coaching: Coaching | None = None
    """The words of a review, and of a position that is typed in."""
    events: Events | None = None
    """What the observation `"history"` tells of, beside the open moves."""
    brief: Callable[[View], tuple[str, str]] | None = None
    """The rules in force and the position, in words for a language model, from a view of any kind.

    The viewer is "you", and the others are "rival 1" onwards.
    """
    open_appraisal: Appraisal | None = None
    """What a planner judges by where an open move is next, if `appraisal` does not suit that."""
    sparring: tuple[Style, ...] = ()
    """More styles to train on, beside `styles`. No list of players offers them."""

    def __post_init__(self) -> None:
        if problem := next(_problems(self), None):
            raise BidzooError(f"Cannot make the game {shown(self.name)}: {problem}")

    def __repr__(self) -> str:
        return f"<bidzoo game {self.name}_v{self.version}>"

    @cached_property
    def wait(self) -> int:
        """The only action of a player who is not to move."""
        return len(self.actions) - 1

    @property
    def option_names(self) -> list[str]:
        """The names of the game's own options, `num_players` among them."""
        return [option.name for option in dataclasses.fields(self.options)]

    def make_options(self, /, **given: Any) -> Options:
        """Checks the game's own options.

        Args:
            **given: `num_players`, and any others of `option_names`.

        Returns:
            An instance of `options`, with the defaults filled in.

        Raises:
            BidzooError: If an option is unknown, or a value is wrong.
        """
        known_keys(f"{self.title} option", given, self.option_names)
        count = given.get("num_players", self.options.num_players)
        if not is_whole(count) or count not in self.players:
            raise BidzooError(
                f"{self.title} takes {self.players[0]} to {self.players[-1]} players, "
                f"not {shown(count)}."
            )
        return self.options(**given | {"num_players": int(count)})

    def view(self, observation: ArrayLike) -> View:
        """One `observation` vector of any level under names, for a policy in plain Python."""
        return self.fields.view(observation)


def _problems(game: Game) -> Iterator[str]:
    """Why the engine could not hold this game. Read only the first: the others build on it."""
    name, players, actions = game.name, game.players, game.actions
    if not isinstance(name, str) or not _NAME.fullmatch(name) or _VERSIONED.fullmatch(name):
        yield 'name must be lower-case words joined by "_", with no version, such as "for_sale".'
    if not is_whole(game.version) or game.version < 0:
        yield f"version must be a whole number from 0, not {shown(game.version)}."
    if not isinstance(players, range) or players.step != 1 or not players:
        yield f"players must be a range, such as range(2, 5) for 2 to 4, not {shown(players)}."
    elif players[0] < 2 or players[-1] > MAX_PLAYERS:
        yield f"the engine seats 2 to {MAX_PLAYERS} players, not {players[0]} to {players[-1]}."
    if not isinstance(actions, tuple) or not all(isinstance(words, str) for words in actions):
        yield f"actions must be a tuple with each action in words, not {shown(actions)}."
    elif len(actions) > MAX_ACTIONS:
        yield (
            f"the engine holds {MAX_ACTIONS} actions, not {len(actions):,}. "
            "Split a large choice into several turns."
        )
    elif len(actions) < 2 or actions[-1] != "wait":
        yield 'actions must be the moves, and last "wait", for a player who is not to move.'
    yield from _option_problems(game.options, players)
    fields = getattr(game.rules.state, "fields", None) or {}
    if any(fields.get(name) != place for name, place in (state_dtype().fields or {}).items()):
        yield "rules.state must come from state_dtype(), with none of its own fields redefined."
    names = [style.name for style in game.styles]
    for index, name in enumerate(names):
        if name != name.strip().lower() or name in ("", "random", *names[:index]):
            yield f'the style {shown(name)} needs a lower-case name of its own, and not "random".'
    if game.events and not set(game.events.kinds) <= set(range(FIRST_KIND, SCALE)):
        yield f"the kinds of its events must be numbers from {FIRST_KIND} to {SCALE - 1}."
    versions = [encoding.version for encoding in game.encodings]
    if versions != sorted(set(versions)) or min(versions, default=1) < 1:
        yield f"encodings must have rising versions from 1, not {versions}."
    for encoding in game.encodings:
        if encoding.layout and encoding.layout.sizes != encoding.sizes:
            yield f"encoding {encoding.version} must have the sizes of its layout."


def _option_problems(options: Options, players: range) -> Iterator[str]:
    is_dataclass = isinstance(options, type) and hasattr(options, "__dataclass_params__")
    if not is_dataclass or not options.__dataclass_params__.frozen:
        yield "options must be a class marked with @dataclass(frozen=True)."
    own = {field.name: field for field in dataclasses.fields(options)}
    count = own.pop("num_players", None)
    if count is None or not is_whole(count.default) or count.default not in players:
        yield (
            f"options needs a field num_players, with a default from {players[0]} to {players[-1]}."
        )
    for name, field in own.items():
        if name in _TAKEN:
            yield f'the option "{name}" has a name that bidzoo uses itself. Rename it.'
        if "parse" not in field.metadata:
            yield f'the option "{name}" must be declared as option(default, meaning).'
