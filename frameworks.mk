# Runs every example with its framework. TorchRL and AgileRL need different releases of tensordict,
# so they get an environment each, and JAX shares TorchRL's. RLlib and AgileRL pin old releases of Gymnasium and PettingZoo,
# so the core tests run in theirs too.

TORCHRL_PACKAGES = "torchrl==0.15.*" jax optax
# AgileRL imports peft without requiring it.
PINNED_PACKAGES = gymnasium==1.2.2 "pettingzoo==1.26.*" "ray[rllib]==2.61.*" "tianshou==2.1.*" \
	"agilerl==2.58.*" peft "sb3-contrib==2.9.*" supersuit open_spiel
LANGUAGE_PACKAGES = "openenv==0.10.*" "trl==1.20.*" "transformers[serving]==5.27.*"
SEPARATE = tests/frameworks/separate
# Little of these large packages is ever imported, so they are compiled as needed, and only once.
PYTEST = OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(<D)/bin/python -m pytest

.PHONY: test-frameworks test-torchrl test-pinned test-language

test-frameworks: setup test-torchrl test-pinned test-language
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest tests/frameworks tests/openspiel

test-torchrl: .venv-torchrl/.installed
	$(PYTEST) $(SEPARATE)/torchrl_checks.py $(SEPARATE)/jax_checks.py

test-pinned: .venv-pinned/.installed
	$(PYTEST) $(SEPARATE)/pinned_checks.py $(SEPARATE)/supersuit_checks.py \
		tests/frameworks/adapters tests/frameworks/test_sb3_*.py tests/engine tests/rules tests/players

# It downloads a model of 270 MB from Hugging Face.
test-language: .venv-language/.installed
	$(PYTEST) $(SEPARATE)/language_checks.py

.venv-language/.installed: PACKAGES = $(LANGUAGE_PACKAGES)
.venv-torchrl/.installed: PACKAGES = $(TORCHRL_PACKAGES)
.venv-pinned/.installed: PACKAGES = $(PINNED_PACKAGES)
.venv-torchrl/.installed .venv-pinned/.installed .venv-language/.installed: pyproject.toml frameworks.mk
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile $(TORCH)
	$(@D)/bin/python -m pip install --quiet --no-compile $(TORCH) -e ".[arena]" pytest hypothesis $(PACKAGES)
	touch $@

# Both ends of the ranges in pyproject.toml: the lowest version of each dependency, and the newest
# Python that all of them support. `make test-lowest EXCEPT=torch` keeps the usual PyTorch.

NEWEST_PYTHON ?= python3.14
RANGE_PACKAGES = -e ".[train,sb3,openspiel,play,llm]" pytest hypothesis httpx mslex \
	marionette-driver playwright selenium
# Between them, these call every dependency.
RANGE_TESTS ?= tests/stored tests/frameworks/adapters tests/frameworks/test_sb3_wrappers.py \
	tests/openspiel/test_goofspiel.py tests/engine/test_aec_conformance.py \
	tests/records/test_pictures.py tests/arena/test_arena_command.py \
	tests/training/test_training_commands.py tests/training/test_matrix_products.py \
	tests/table/test_table_server.py tests/text/test_language_models.py \
	tests/planning/test_solver.py

.PHONY: test-lowest test-newest

test-lowest test-newest: test-%: .venv-%/.installed
	NUMBA_CACHE_DIR=$(abspath $(<D))/numba $(PYTEST) $(RANGE_TESTS)

.venv-lowest/.installed: pyproject.toml frameworks.mk
	$(PYTHON) -m venv --clear $(@D)
	$(PYTHON) tests/lowest_versions.py $(EXCEPT) > $(@D)/lowest.txt
	$(@D)/bin/python -m pip install --quiet --no-compile -c $(@D)/lowest.txt \
		$(if $(filter torch,$(EXCEPT)),$(PINS)) $(RANGE_PACKAGES)
	touch $@

.venv-newest/.installed: pyproject.toml frameworks.mk
	$(NEWEST_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile $(PINS) $(RANGE_PACKAGES)
	touch $@
