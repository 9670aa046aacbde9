"""A training recipe: the one description that is config file, command line and documentation."""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    model_validator,
)

from bidzoo.engine import get_game
from bidzoo.errors import BidzooError
from bidzoo.kit.arrays import Options
from bidzoo_training.players import bundled, upgraded_recipe
from bidzoo_training.recipes._spelling import tidied, whole

FORMAT_VERSION = 2
USUAL_RATES = {"soap": 0.03, "muon": 0.02, "adam": 0.003}
FREE_KEYS = frozenset({"threads", "device", "precision", "compiled", "split"})
"""These say where a run computes, and not what it computes, so a resumed run may change them."""

ALL = 1 + 1e-9
"""What shares may add up to, with room for rounding."""

Whole = Annotated[int, BeforeValidator(whole)]
Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0, le=1e30)]
Weight = Annotated[float, Field(ge=0, le=100)]


class Recipe(BaseModel):
    """Everything that decides a training run. Get one from `load_recipe`."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    format_version: Whole = Field(FORMAT_VERSION, ge=1)
    """The version of this format. A file without it is read as version 1."""
    game: str
    """The game's name. It is the only key that must be given."""
    players: list[Whole] = Field([], max_length=100)
    """Player counts, of which each game draws one. Name one twice to weight it. Empty means all."""
    options: list[dict[str, Any]] = Field([{}], min_length=1, max_length=100)
    """The game's options: a table, or a list to draw from. One may be for one `num_players`."""
    observation: Literal["table", "recall", "both", "history"] = "table"
    """What the network plays from. With `"both"`, each seat has recall in half its games."""
    lone_recall: bool = False
    """With `"both"`: just one seat of a game has recall, and so learns to exploit the others."""
    minutes: float | None = Field(None, gt=0, le=1e6)
    """How long to train, by default 2. The schedules follow the clock, so two such runs differ."""
    steps: Whole | None = Field(None, ge=1, le=10**15)
    """How many decisions to train on, instead of `minutes`. Such a run can be repeated exactly."""
    seed: Whole = Field(0, ge=0, le=2**63 - 1)
    """Decides the first weights, the deals and every other draw."""
    init: str | None = None
    """A checkpoint, or a shipped player's name, to start from: its network, shape and values."""
    threads: Whole | None = Field(None, ge=1, le=1024)
    """Those of each process. By default, one for each core that it may use."""
    device: str = "cpu"
    """Where self-play runs its network: `"cpu"`, `"cuda"`, `"cuda:1"`, `"mps"`."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of the matrix products. `"auto"` is bfloat16 for a wide network on a CPU that has it."""
    compiled: bool = True
    """Whether `mlp` and `ppo` bypass PyTorch on a CPU in float32. They learn the same, faster."""

    network: str = "mlp"
    """`"mlp"`, `"gru"`, which has memory, or the name of a registered network of your own."""
    network_options: dict[str, JsonValue] = {}
    """Keyword arguments for your own network."""
    width: Whole = Field(128, ge=1, le=4096)
    """Units in each shared layer of `mlp` and `gru`, and in `gru`'s memory."""
    depth: Whole = Field(2, ge=1, le=16)
    """Their shared layers."""
    critic_width: Whole = Field(64, ge=1, le=4096)
    """Units in their critic's own layer, which also sees what the player cannot."""
    critic_sees_all: bool = True
    """Whether the critic gets recall and the opponents' secrets. The policy never does."""
    encoded: bool = True
    """Whether to use the game's relative features and moves, or its raw observation and actions."""
    every_action: bool = False
    """Whether to add a move for each legal action that the game's relative moves leave out."""

    algorithm: str = "ppo"
    """`"ppo"`, `"mmd"` (magnetic mirror descent), or the name of a registered one of your own."""
    algorithm_options: dict[str, JsonValue] = {}
    """Keyword arguments for the algorithm."""
    reward: str = "win"
    """`"win"`, `"rank"`, `"margin"`, or the name of a registered function of the final scores."""
    games: Whole = Field(512, ge=1, le=65_536)
    """Games that each process plays to the end in each iteration."""
    minibatch: Whole = Field(2048, ge=2, le=2**20)
    """Decisions in each gradient step, in each process."""
    split: Whole = Field(1, ge=1, le=1024)
    """Up to this many processes divide `games` and `minibatch`."""
    epochs: Whole = Field(1, ge=1, le=1000)
    """How many times an update goes through the iteration's decisions."""
    optimiser: Literal["soap", "muon", "adam"] = "muon"
    """What trains the layers."""
    learning_rate: Rate = 0.02
    """The optimiser's at the start: by default 0.03 for SOAP, 0.02 for Muon, 0.003 for Adam."""
    adam_rate: Rate = 0.003
    """For the few weights that SOAP or Muon leaves to Adam. A lower `learning_rate` lowers it."""
    final_rate: Share = 0.02
    """The fraction of the learning rates that is left at the end. They fall in a straight line."""
    entropy_coef: Weight = 0.15
    """The first weight of the entropy bonus, beside advantages of unit variance."""
    final_entropy: Weight = 0.1
    """The fraction of that weight that is left at the end. It falls geometrically."""
    secret_entropy: Weight = 1.0
    """A factor on that weight for secret choices made without recall, which must be disguised."""
    secret_weight: Weight = 1.0
    """A factor on the advantages of those choices, whose noise can drown the others' lessons."""
    sharpening: Weight = 0.0
    """The share of the entropy bonus that open choices lose by the end. Above 1 it is a penalty."""
    clip: float = Field(0.2, gt=0, le=100)
    """How far PPO lets a move's probability ratio go from 1."""
    gae_lambda: Share = 0.7
    """The λ of advantage estimation, over a player's own decisions. Nothing is discounted."""
    value_coef: Weight = 2.0
    """The weight of the critic's squared error."""
    margin_bonus: Weight = 0.3
    """The reward for one standard deviation of score margin, beside `"win"`. Gone by half way."""
    average: float = Field(0.9, ge=0, lt=1)
    """How much of the saved player's weights each iteration keeps: they are a moving average."""
    value_share: float = Field(0.0, ge=0, lt=1)
    """Above 0 the run trains a master, and spends this share on planning, after its self-play."""
    value_rate: Weight = 1.0
    """A factor on the learning rates of the values. Lower it to go on gently from a master."""
    teaching_rate: Weight = 1.0
    """The same for the network, while the planner teaches it."""
    effort: dict[str, float] = {}
    """How widely a master plans its open moves, and how firmly it acts on the plan."""
    secret_values: str | None = None
    """A master or shark whose values for secret rounds the run keeps. It learns the others."""
    master: str | None = None
    """A master's file or name. The run then trains a shark on it: a reader, and then values."""

    scripted_share: Share = 0.2
    """The share of games against the scripted population. It shrinks to fit other flags."""
    baseline_share: Share = 0.0
    """The share of those games that are against just the game's first style."""
    snapshot_share: Share = 0.1
    """The share of games against an earlier self."""
    opponents: list[str] = Field([], max_length=1000)
    """Fixed policies to train against, by name or path, or a table of them and their weights."""
    opponent_weights: list[Annotated[float, Field(ge=0, le=1e30)]] = Field([], max_length=1000)
    """How often to draw each of them, in proportion. Empty means evenly."""
    opponent_draw: Literal["round", "table", "seat"] = "round"
    """What one of them is drawn for. `"round"` is a whole iteration, and is the fastest."""
    opponent_share: Share = 0.0
    """The share of games against those. All games left over are self-play."""
    alone_share: Share = 0.6
    """How often the learner has just one seat in a game that is not self-play."""

    evaluations: Whole = Field(20, ge=1, le=10_000)
    """How many times to play the baseline and log metrics, evenly after the first at step 0."""
    evaluation_games: Whole = Field(2000, ge=1, le=10**7)
    """Games in each such evaluation. For a master the default is 100."""
    review_games: Whole = Field(0, ge=0, le=200_000)
    """Games among masters in each evaluation, whose review logs the points lost in each phase."""
    snapshots: Whole = Field(10, ge=0, le=10_000)
    """How many checkpoints to leave in `snapshots/`, evenly over the run."""

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, entries: Any) -> Any:
        if not isinstance(entries, Mapping):
            return entries
        version = entries.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:  # Its keys may be new too.
            raise BidzooError(
                f"format_version is {version}, and this bidzoo reads {FORMAT_VERSION}. "
                "Upgrade bidzoo."
            )
        return _with_rates(tidied(upgraded_recipe(entries), cls.model_fields))

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.minutes is not None and self.steps is not None:
            raise BidzooError("Give minutes or steps, not both.")
        if self.scripted_share + self.snapshot_share + self.opponent_share > ALL:
            raise BidzooError("scripted_share, snapshot_share and opponent_share add up to over 1.")
        if self.opponents and not self.opponent_share:
            raise BidzooError("To play the opponents, give an opponent_share above 0.")
        if self.opponent_weights and not any(self.opponent_weights):
            raise BidzooError("Every opponent has the weight 0. Give at least one a higher weight.")
        for table in self.options:
            if table.get("num_players", self.players[0]) not in self.players:
                raise BidzooError(
                    "A table of options is for a num_players that is not among the players. "
                    "Give the player counts as players."
                )
        if self.review_games and "master" not in bundled.checkpoints(self.game):
            raise BidzooError(f"review_games needs a shipped master, and {self.game} has none.")
        self.game_options()
        try:
            self.to_toml()
        except TypeError:
            raise BidzooError("A recipe is saved as TOML, so no option can be None.") from None
        return self

    def differences(self, other: Self) -> list[str]:
        """The keys in which `other` differs."""
        return [key for key, value in self if getattr(other, key) != value]

    def game_options(self) -> list[Options]:
        """The game's checked options for each pairing of a player count and a table of options."""
        game = get_game(self.game)
        return [
            game.make_options(**options | {"num_players": count})
            for count in self.players
            for options in self.options
            if options.get("num_players", count) == count
        ]

    def rules(self) -> list[dict[str, Any]]:
        """Each distinct set of those options, as a checkpoint stores it."""
        return [dataclasses.asdict(options) for options in dict.fromkeys(self.game_options())]

    def to_toml(self) -> str:
        """The recipe with every default spelled out."""
        return tomli_w.dumps(self.model_dump(exclude_none=True))


def _with_rates(entries: dict[str, Any]) -> dict[str, Any]:
    """Fills in the rates that follow from the optimiser. A wrong one is left for its check."""
    optimiser = str(entries.get("optimiser", "muon"))
    rate = entries.setdefault("learning_rate", USUAL_RATES.get(optimiser, 0))
    if isinstance(rate, int | float):
        entries.setdefault("adam_rate", min(rate, USUAL_RATES["adam"]))
        if optimiser == "adam":
            entries["adam_rate"] = rate
    return entries
