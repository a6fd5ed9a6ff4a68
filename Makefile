PYTHON ?= python$(shell cat .python-version)
CONFIG ?= configs/cnn.py
BIN := .venv/bin

# CUDA 13 needs driver 580 and compute capability 7.5; older machines get CUDA 12.
CUDA := $(shell nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null \
	| awk -F, 'NR == 1 && $$1 + 0 > 0 { print ($$1 + 0 >= 580 && $$2 + 0 >= 7.5) ? "[cuda13]" : "[cuda12]" }')

.PHONY: train test mypy pytest

train: .venv/installed
	$(BIN)/python train.py --config=$(CONFIG)

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(MAKE) --no-print-directory -j 2 mypy pytest

mypy: .venv/installed-dev
	$(BIN)/mypy

# The tests start many processes, which would each compile their imports without bytecode files.
pytest: .venv/installed-dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n 2 --dist=worksteal

.venv/pyvenv.cfg: .python-version
	$(if $(shell $(PYTHON) -V 2>/dev/null),,$(error $(PYTHON) is missing: install Python $(shell cat $<), as with `uv python install $(shell cat $<)`))
	$(PYTHON) -m venv --clear .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/pip install -q -e ".$(CUDA)"
	touch $@

# pip takes minutes over PyTorch's gigabytes.
.venv/installed-dev: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/pip install -q uv
	$(BIN)/uv pip install -q --python $(BIN)/python -e ".[dev]"
	touch $@
