PYTHON ?= python3
BIN := .venv/bin
Q ?= Use Python to compute the first 20 Fibonacci numbers, starting with 0 and 1.
# The question reaches the command through the environment, so neither make nor a shell reads it.
unexport Q
export THINKACT_QUESTION := $(value Q)

.PHONY: run test lint eval bench wheel setup

run: .venv/installed
	@$(BIN)/thinkact -- "$$THINKACT_QUESTION"

test: setup
	$(BIN)/pytest -n 2

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

eval: .venv/installed
	$(BIN)/python bench/small_models.py --tasks held-out --agents thinkact,langchain,smolagents
	$(BIN)/python bench/small_models.py --tasks hotpot --limit 50 --agents langchain
	for set in hotpotqa gsm8k bfcl; do $(BIN)/python bench/public_sets.py $$set; done

bench: setup
	$(BIN)/python bench/overhead/compare.py
	$(BIN)/python bench/wide/measure.py

wheel: setup
	$(BIN)/python .ci/check_wheel.py

setup: .venv/installed-dev

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --editable . >&2
	@touch $@

.venv/installed-dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	@touch $@ .venv/installed
