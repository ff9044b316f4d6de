# Each target sets up what it needs in .venv. `make PYTHON=/path/to/python ...` chooses the interpreter.
PYTHON ?= $(shell for name in python3 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder

.PHONY: demo test test-slow lint types install-check

demo: .venv/.base
	rm -rf demo
	$(BIN)/ifs-jax infer examples --out=demo

test: .venv/.dev
	$(PYTEST) -m "not slow"

test-slow: .venv/.dev
	$(PYTEST) -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: .venv/.dev
	$(BIN)/mypy

install-check:
	PYTHON=$(PYTHON) tools/check_install.sh

$(BIN)/pip:
	$(or $(PYTHON),$(error Python 3.11 or later is needed)) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[train,dev]"
	touch $@ .venv/.base
