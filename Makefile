PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# An older system gets an older release that has a wheel, in place of a build from source.
PINS = --prefer-binary -c constraints.txt
TORCH = $(PINS) torch

.PHONY: setup demo test lint docs format bench

# Each extra is installed once, and again when the dependencies change.
$(VENV)/.with-%: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet $(PINS) -e ".[$*]"
	touch $@

setup: $(VENV)/.with-dev

demo: $(VENV)/.with-train
	$(BIN)/bidzoo train for_sale --players 4

test: setup
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=tests $(BIN)/lint-imports --no-cache

docs: $(VENV)/.with-docs
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning docs build/docs

format: setup
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

BENCHMARKS = engine startup vector_envs arena_speed table_latency training_speed threads

bench: setup $(VENV)/.with-pgx
	set -e; for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py; done
	$(BIN)/python benchmarks/engine.py --avx2

include frameworks.mk
