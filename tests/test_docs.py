import re
import shlex
from pathlib import Path

import pytest

from bidzoo_app.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run_python(page):
    variables = {}
    exec("\n".join(blocks(page, "python")), variables)
    return variables


def test_the_readmes_python_plays_games():
    readme = run_python("README.md")
    assert not readme["env"].agents
    assert readme["envs"].reset(seed=0)[1]["score"].shape == (1024,)
    assert readme["step"].action_mask.any(axis=1).all()


def test_the_readmes_commands_run_when_cut_short(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    brief = {
        "train": ["--steps", "5000", "--set", "evaluation_games=8"],
        "arena": ["--games", "40"],
        "exploit": ["--steps", "5000", "--games", "40"],
        "review": ["--games", "4"],
        "list": [],
    }
    lines = "\n".join(blocks("README.md", "sh")).splitlines()
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line[:7] == "bidzoo "]
    assert {command[0] for command in commands} == {*brief, "play"}  # The browser tests play.
    for command in commands:
        if command[0] in brief:
            assert main(command + brief[command[0]]) == 0


def test_the_training_page_trains(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_python("docs/training.md")["result"].checkpoint.is_file()


def test_the_champions_page_searches():
    assert 0 < run_python("docs/champions.md")["chances"][0, 0] < 1


def test_the_language_models_page_seats_a_function_and_reads_a_reply():
    page = run_python("docs/language_models.md")
    assert 0 < page["policy"].invalid_replies < page["policy"].replies
    assert page["action"] == 3


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"
