import re
import runpy
import shlex
from pathlib import Path

import pytest

from bidzoo_app.cli import _parse, main
from bidzoo_training.players import bundled

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TABLES = runpy.run_path(str(ROOT / "docs" / "update_tables.py"))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_python(page):
    variables = {}
    exec("\n".join(blocks(page, "python")), variables)
    return variables


def test_the_readmes_python_plays_games():
    readme = run_python("README.md")
    assert not readme["env"].agents
    assert readme["envs"].reset(seed=0)[1]["score"].shape == (1024,)
    assert readme["step"].action_mask.any(axis=1).all()


def commands(page):
    lines = "\n".join(blocks(page, "(?:ba)?sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line[:7] == "bidzoo "]


def test_the_tutorials_commands_run_when_cut_short(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    brief = {
        "train": ["--steps", "5000", "--set", "evaluation_games=8"],
        "arena": ["--games", "40"],
        "review": ["--games", "4"],
    }
    *steps, last = commands("docs/tutorial.md")
    assert [command[0] for command in (*steps, last)] == [*brief, "play"]  # The browser tests play.
    for command in steps:
        assert main(command + brief[command[0]]) == 0
    assert {"arena.html", "review.html"} < {path.name for path in tmp_path.iterdir()}


def test_every_command_on_every_page_has_real_flags_and_recipes():
    # A module's own game brings flags that only it can check.
    found = [each for page in PAGES for each in commands(page) if "--import" not in each]
    assert len(found) > 30
    for args in map(_parse, found):
        if args.command == "train" and not args.resume:
            assert args.source in bundled.recipes()


def test_the_arena_page_gives_a_verdict():
    assert run_python("docs/guides/arena.md")["result"].verdict.outcome == "stronger"


def test_the_training_page_trains(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_python("docs/guides/training.md")["result"].checkpoint.is_file()


def test_the_search_page_searches():
    assert 0 < run_python("docs/guides/search.md")["chances"][0, 0] < 1


def test_the_language_models_page_seats_a_function_and_reads_a_reply():
    page = run_python("docs/guides/language_models.md")
    assert 0 < page["policy"].invalid_replies < page["policy"].replies
    assert page["action"] == 3


def test_the_flags_and_the_results_are_up_to_date():
    flags = (ROOT / "docs/reference/commands.md").read_text("utf-8")
    results = (ROOT / "docs/results.md").read_text("utf-8")
    assert "| `--seeds S ...` | a run for each" in flags
    assert TABLES["commands"]() in flags, "Run docs/update_tables.py."
    assert TABLES["with_results"](results) == results, "Run docs/update_tables.py."


def test_a_benchmarks_output_becomes_tables(tmp_path):
    (tmp_path / "speed.txt").write_text(
        "\n== Steps (Xeon(R) 6, one core)\n"
        "| Among | 3 players |\n| `miser` | 88.9 ±0.7 |\n"
        "\n== Leads (Xeon(R) 6, one core)\n| Lead | Verdict |\n| -0.2 ±1.0 | weaker |\n",
        "utf-8",
    )
    page = "".join(f"<!-- {name} -->\n<!-- /{name} -->\n" for name in ("protocols", "speed"))
    assert [line for line in TABLES["with_results"](page, tmp_path).splitlines() if line] == [
        *("<!-- protocols -->", "No result is saved for this version.", "<!-- /protocols -->"),
        *("<!-- speed -->", "**Steps** (Xeon(R) 6, one core)"),
        *("| Among | 3 players |", "| --- | --- |", "| `miser` | 88.9 ±0.7 |"),
        "**Leads** (Xeon(R) 6, one core)",
        *("| Lead | Verdict |", "| --- | --- |", "| -0.2 ±1.0 | weaker |", "<!-- /speed -->"),
    ]
    (tmp_path / "unexplained.txt").touch()
    with pytest.raises(SystemExit, match="needs one <!-- unexplained -->"):
        TABLES["with_results"](page, tmp_path)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"
