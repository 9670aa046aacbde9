"""bidzoo as users get it: installed outside the checkout, from the wheel and from a git URL."""

import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import bidzoo
from bidzoo_training import NetworkPolicy

ROOT = Path(__file__).parents[2]
NOT_SOURCE = (".git", ".venv*", ".*_cache", ".hypothesis", "__pycache__", "build", "dist")
ENVIRON = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

PLAY_BOTH_GAMES = """
import importlib.util, sys
import numpy as np
import bidzoo

assert bidzoo.__file__.startswith(sys.prefix), bidzoo.__file__
assert importlib.util.find_spec("torch") is None
rng = np.random.default_rng(0)
for game in ("for_sale", "flea_market"):
    policy = bidzoo.load_policy("heuristic", game)
    env = bidzoo.make_env(game, observation=policy.observation, render_mode="rgb_array")
    env.reset(seed=0)
    for agent in env.agent_iter():
        seen, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            break
        env.step(policy.act(seen["observation"][None], seen["action_mask"][None], rng)[0])
    assert max(env.rewards.values()) > 0 and env.render().ndim == 3
    bidzoo.save_record(env.record(), f"{game}.json")
"""

TRAINED = ["champion", "champion-recall", "club", "novice"]
ASK_THE_TRAINED_PLAYERS = f"""
import gymnasium
import numpy as np
import bidzoo

found = {{}}
for game in ("for_sale", "flea_market"):
    champion, rng = bidzoo.load_policy("champion", game), np.random.default_rng(0)
    games = bidzoo.make_batch(game, 16, seed=0, observation="recall")
    step, seen, masks = games.reset(), [], []
    for _ in range(100):
        seen.extend(step.observation.copy())
        masks.extend(step.action_mask.copy())
        step = games.step(champion.act(step.observation, step.action_mask, rng))
    assert not games.illegal_actions
    found[game + " seen"], found[game + " masks"] = seen, masks
    for name in {TRAINED}:
        found[game + " " + name] = bidzoo.load_policy(name, game).probabilities(seen, masks)
np.savez("chances.npz", **found)

env = gymnasium.make("bidzoo/ForSale-v0", opponents=["champion", "club", "novice"])
seen, _ = env.reset(seed=0)
while not (result := env.step(env.unwrapped.action_masks().argmax()))[2]:
    pass
"""


def run(*command, cwd, status=0):
    done = subprocess.run(command, cwd=cwd, env=ENVIRON, capture_output=True, text=True)
    assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


class Install:
    """A new virtual environment, and a folder far from the checkout to run its programs in."""

    def __init__(self, home, *requirements):
        venv.create(home / "venv", symlinks=os.name != "nt")
        self.scripts = home / "venv" / ("Scripts" if os.name == "nt" else "bin")
        self.folder = home / "any folder"
        self.folder.mkdir()
        pip = sys.executable, "-m", "pip", "--python", home / "venv"
        run(*pip, "install", "--no-compile", *requirements, cwd=home)
        [self.packages] = (home / "venv").glob("[lL]ib/**/site-packages")

    def run(self, program, *arguments, status=0):
        return run(self.scripts / program, *arguments, cwd=self.folder, status=status)

    def borrow(self, folder):
        """Makes the packages in `folder` importable, after this environment's own."""
        (path := self.packages / "borrowed.pth").write_text(f"{folder}\n")
        return path

    def contents(self):
        files = (path for path in self.packages.glob("bidzoo*/**/*") if path.is_file())
        return {
            path.relative_to(self.packages): path.read_bytes()
            for path in files
            if path.parent.name != "__pycache__" and ".dist-info" not in str(path)
        }


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    copy = tmp_path_factory.mktemp("repository") / "bidzoo"
    ignored = shutil.ignore_patterns(*NOT_SOURCE)

    def ignore(folder, names):  # Only the `runs` at the top holds runs. The other is a package.
        return {*ignored(folder, names), *(["runs"] if Path(folder) == ROOT else [])}

    shutil.copytree(ROOT, copy, ignore=ignore)
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *arguments, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    home = tmp_path_factory.mktemp("wheel")
    # By default, `build` makes the wheel from the source archive, and so tests both.
    run(sys.executable, "-m", "build", "--outdir", home, cwd=repository)
    return Install(home, *home.glob("*.whl"))


def needed_by(distribution, extras, found):
    """Adds to `found` all that a distribution requires, as installed for these tests."""
    for requirement in map(Requirement, distribution.requires or ()):
        marker, name = requirement.marker, canonicalize_name(requirement.name)
        wanted = marker is None or any(marker.evaluate({"extra": e}) for e in ("", *extras))
        if wanted and name not in found:
            found[name] = importlib.metadata.distribution(name)
            needed_by(found[name], requirement.extras, found)
    return found


@pytest.fixture
def with_train(from_wheel, tmp_path):
    """Adds what the wheel's `train` extra requires and no more, linked to save a download."""
    [wheel] = importlib.metadata.distributions(name="bidzoo", path=[str(from_wheel.packages)])
    for distribution in needed_by(wheel, ["train"], {}).values():
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (tmp_path / top).exists():
                (tmp_path / top).symlink_to(distribution.locate_file(top))
    borrowed = from_wheel.borrow(tmp_path)
    yield from_wheel
    borrowed.unlink()


def test_games_and_scripted_players_need_no_extra(from_wheel):
    from_wheel.run("python", "-c", PLAY_BOTH_GAMES)
    listing = from_wheel.run("bidzoo", "list").stdout
    assert all(word in listing for word in ("for_sale", "flea_market", "heuristic"))
    assert "Final scores" in from_wheel.run("bidzoo", "replay", "flea_market.json").stdout
    from_wheel.run("bidzoo", "replay", "for_sale.json", "--gif", "game.gif")
    assert (from_wheel.folder / "game.gif").read_bytes().startswith(b"GIF89a")


def test_trained_players_need_no_extra_and_play_as_they_do_in_pytorch(from_wheel):
    from_wheel.run("python", "-c", ASK_THE_TRAINED_PLAYERS)
    found = np.load(from_wheel.folder / "chances.npz")
    for game in ("for_sale", "flea_market"):
        for name in TRAINED:
            policy = bidzoo.load_policy(name, game)
            assert isinstance(policy, NetworkPolicy)
            wanted = policy.probabilities(found[f"{game} seen"], found[f"{game} masks"])
            np.testing.assert_allclose(found[f"{game} {name}"], wanted, rtol=0, atol=1e-5)
    assert "game: for_sale" in from_wheel.run("bidzoo", "info", "club-recall").stdout


def test_every_shipped_player_plays_without_pytorch(from_wheel):
    play = (
        "import bidzoo, sys\n"
        "for game in bidzoo.list_games():\n"
        "    for name in {'master', 'shark', 'champion-search'} & {*bidzoo.list_policies(game)}:\n"
        "        bidzoo.rollout(game, [name, 'club', 'club'], 1, seed=0, num_players=3)\n"
        "        print(game, name, 'torch' in sys.modules)"
    )
    lines = from_wheel.run("python", "-c", play).stdout.splitlines()
    assert len(lines) == 5 and all(line.endswith("False") for line in lines)


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("train for_sale", "train"),
        ("exploit for_sale heuristic", "train"),
        ("play for_sale", "play"),
    ],
)
def test_missing_extra_gets_its_install_command(from_wheel, command, extra):
    [line] = from_wheel.run("bidzoo", *command.split(), status=2).stderr.splitlines()
    assert f'pip install ".[{extra}]"' in line


def test_missing_openspiel_gets_its_install_command(from_wheel):
    done = from_wheel.run("python", "-c", "import bidzoo.openspiel", status=1)
    assert done.stderr.endswith('pip install ".[openspiel]"\n')


def test_train_and_arena_run_from_any_folder(with_train):
    with_train.run("bidzoo", "train", "for_sale", "--steps", "20000", "--out", "my run")
    policy = str(Path("my run", "policy.safetensors"))
    with_train.run("bidzoo", "arena", "for_sale", policy, "champion", "--games", "200",
                   "--json", "result.json")  # fmt: skip
    result = json.loads((with_train.folder / "result.json").read_text())
    assert [matchup["fair_share"] for matchup in result["matchups"]] == [0.25, 0.25]


def test_git_url_installs_the_same_as_the_wheel(repository, from_wheel, tmp_path):
    from_git = Install(tmp_path, "--no-deps", f"git+{repository.as_uri()}")
    assert from_git.contents() == from_wheel.contents()
    from_git.borrow(from_wheel.packages)
    script = "import sys, bidzoo; assert bidzoo.__file__.startswith(sys.prefix)"
    from_git.run("python", "-c", script)
    record = ROOT / "tests" / "records" / "games" / "for_sale_base.json"
    shown = from_git.run("bidzoo", "replay", record).stdout
    assert shown == record.with_suffix(".txt").read_text()


def test_every_file_of_the_packages_is_shipped(repository, from_wheel):
    homes = {"envs": "", "training": "", "app": ""}
    homes |= {name: f"bidzoo_training/shipped/{name}" for name in ("checkpoints", "configs")}
    sources = {
        Path(home, path.relative_to(repository / name))
        for name, home in homes.items()
        for path in (repository / name).rglob("*")
        if path.is_file()
    }
    assert set(from_wheel.contents()) == sources
