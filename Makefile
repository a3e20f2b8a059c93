PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: run test lint bench screenshots

# ARGS are passed on, as in: make run ARGS="--ssh login.example.org"
run: $(VENV)/.runtime
	@if [ -n "$(ARGS)" ] || $(BIN)/llview-tui queues --timeout 10 >/dev/null; \
	then $(BIN)/llview-tui $(ARGS); \
	else echo "No cluster answers here; opening the demo."; $(BIN)/llview-tui --demo; fi

test: $(VENV)/.dev
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks.real_queue
	$(BIN)/python -m benchmarks.large_cluster
	$(BIN)/python -m benchmarks.lml
	$(BIN)/python -m benchmarks.log
	$(BIN)/python -m benchmarks.accounting

screenshots: $(VENV)/.dev
	$(BIN)/python docs/screenshots.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	{ echo "llview-tui needs Python 3.11 or newer. Try: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[all]'
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ $(VENV)/.runtime
