PYTHON ?= python3
BIN := .venv/bin
CONFIG ?= nope

.PHONY: run setup test lint

run: setup
	$(BIN)/python main.py --config=configs/$(CONFIG).py --mode=expert_iter

setup: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest -q

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
