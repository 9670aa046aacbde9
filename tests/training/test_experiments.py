"""The sweep and the tracker of the manual, and the tutorial, cut short."""

import csv
import re
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

from bidzoo_training import load_recipe

ROOT = Path(__file__).parents[2]
BRIEF = "steps=6000, games=64, evaluations=2, evaluation_games=8"


def run_snippet(library):
    page = (ROOT / "docs/guides/experiments.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    [code] = [block for block in blocks if f"import {library}" in block]
    variables = {}
    exec(code.replace("steps=2e6", BRIEF).replace("n_trials=20", "n_trials=2"), variables)
    return variables


def test_optuna_sets_each_trials_recipe_and_hears_its_win_shares(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trials = run_snippet("optuna")["study"].trials
    assert [trial.state.name for trial in trials] == ["COMPLETE"] * 2
    for trial in trials:
        recipe = load_recipe(f"runs/sweep/{trial.number}/config.toml")
        assert recipe.entropy_coef == trial.params["entropy_coef"]
        assert len(trial.intermediate_values) == 2


def test_mlflow_gets_the_recipe_and_the_metrics(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "false")
    for absent in ("sqlalchemy", "alembic"):  # Optuna brings them, and mlflow-skinny does not.
        monkeypatch.setitem(sys.modules, absent, None)
    found = run_snippet("mlflow")
    client, run_id = found["mlflow"].MlflowClient(), found["tracked"].info.run_id
    _, *rows = csv.DictReader(Path("runs/tracked/metrics.csv").read_text().splitlines())
    logged = client.get_metric_history(run_id, "entropy")
    assert [metric.step for metric in logged] == [int(row["steps"]) for row in rows]
    assert [metric.value for metric in logged] == pytest.approx([float(r["entropy"]) for r in rows])
    assert client.get_run(run_id).data.params["steps"] == "6000"


def test_the_tutorial_goes_from_training_to_a_verdict(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples" / "tutorial.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    cells[0].source += "\nSTEPS, SEEDS, GAMES = 6000, range(2), 40"
    for cell in cells:
        cell.source = cell.source.replace("steps=STEPS", BRIEF)
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    _, [bar], [duel], seed_bars, [comparison] = (cell.outputs for cell in cells)
    assert "100%" in bar.data["text/plain"]
    assert ["2 of 2 seeds finished" in bars.data["text/plain"] for bars in seed_bars] == [True] * 2
    assert "<table" in duel.data["text/html"] and "<table" in comparison.data["text/html"]
    assert "no-entropy" in comparison.data["text/plain"]
