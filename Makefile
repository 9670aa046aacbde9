PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The release that the tests and figures come from. The package itself takes a wide range.
TORCH = torch==2.13.0

.PHONY: setup demo test lint format bench

# Each extra is installed once, and again when the dependencies change.
$(VENV)/.with-%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet $(TORCH) -e ".[$*]"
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

format: setup
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

BENCHMARKS = engine startup vector_envs arena_speed table_latency training_speed time_to_strength

bench: setup $(VENV)/.with-pgx
	set -e; for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py; done

include frameworks.mk
