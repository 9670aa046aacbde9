"""Which master may judge under which rules, and how far its grades have been off."""

import json
import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from bidzoo import get_game, list_policies, load_policy
from bidzoo.commands import command_line
from bidzoo.errors import BidzooError, listed, shown
from bidzoo.kit import Game
from bidzoo.kit.arrays import Options
from bidzoo.policies import PolicySource, policy_name
from bidzoo_training.arena import flag_words
from bidzoo_training.players import JudgeError, MasterPolicy, bundled

MASTER = "master"

Judge = MasterPolicy
"""A master whose training has finished, under rules that it was trained for."""


def load_master(game: Game, master: PolicySource) -> MasterPolicy:
    if master == MASTER and MASTER not in list_policies(game):
        raise BidzooError(
            f"{game.title} comes with no master to judge by. Train one, and name its file with "
            "--master."
        )
    policy = load_policy(master, game)
    if not isinstance(policy, MasterPolicy):
        raise BidzooError(
            f"{shown(policy_name(policy))} is not a master, so it cannot judge moves."
        )
    return policy


def load_judge(game: str | Game, options: Options, master: PolicySource = MASTER) -> Judge:
    """Loads the master that grades a game.

    Args:
        game: The game, or its name.
        options: The rules in force, from `Game.make_options`.
        master: The game's shipped master, or the path of another, or one that is loaded.

    Returns:
        The master, for games with these options.

    Raises:
        BidzooError: If the game has no master, `master` is another kind of policy, its run has not
            finished, or it was not trained for these options. The message then has the command
            that trains a judge for them.
    """
    game = get_game(game)
    if not isinstance(options, game.options):
        raise BidzooError(
            f"options must come from {game.title}'s make_options, not {shown(options)}."
        )
    policy = load_master(game, master)
    return policy.as_judge(options, partial(_remedy, game, options, policy))


def _remedy(game: Game, options: Options, master: MasterPolicy) -> str:
    folder = f"runs/judge-{zlib.crc32(repr(options).encode()):08x}"
    return (
        "This makes a judge for them in five minutes:\n"
        f"  {_training_command(game, options, master, folder)}\n"
        f"Then add --master {folder}/policy.safetensors."
    )


def _training_command(game: Game, options: Options, master: MasterPolicy, folder: str) -> str:
    needed = asdict(options)
    for name in list(needed):
        others = {key: value for key, value in needed.items() if key != name}
        with suppress(BidzooError):
            needed = others if game.make_options(**others) == options else needed
    needed.pop("num_players", None)
    flags = needed | {"players": options.num_players, "out": folder}
    recipe = f"{game.name}-judge"
    if recipe not in bundled.recipes():
        recipe, flags = game.name, flags | {"init": master.path, "minutes": 5}
        flags["set"] = "value_share=0.98"
    return command_line(["bidzoo", "train", recipe, *flag_words(flags)])


def errors_at(judge: Judge, rules: Collection[Options]) -> list[JudgeError]:
    """Those that it measured under these rules, or else under the nearest with as many players."""
    texts = [json.dumps(asdict(options)) for options in rules]

    def changes(error: JudgeError) -> list[bool]:
        """An earlier option, such as the edition, counts for more than all later ones."""
        return [error.options.get(key) != value for key, value in json.loads(texts[0]).items()]

    counts = {options.num_players for options in rules}
    alike = [error for error in judge.errors if error.options["num_players"] in counts]
    same = [error for error in alike if json.dumps(error.options) in texts]
    return same or sorted(alike, key=changes)[:2]


def own_error(errors: Collection[JudgeError], options: Mapping[str, object]) -> str:
    """What a review under these `options` says of its judge's `errors`."""
    if not errors:
        return "The judge has not measured its own error."
    are_alike = all(json.dumps(each.options) == json.dumps(options) for each in errors)
    where = "" if are_alike else " under other rules"
    gaps = (
        f"{each.policy} {each.graded:z.1f} beside {each.real:z.1f} ±{each.margin:.1f}"
        for each in errors
    )
    return f"The judge's own check{where}, as graded beside real loss: {listed(gaps, 'and')}."
