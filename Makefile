PYTHON ?= python3
BIN := .venv/bin
CONFIG ?= nope
NAME ?= $(CONFIG)

.PHONY: run setup test lint ship hashes

run: setup
	$(BIN)/python main.py --config=$(CONFIG) --mode=expert_iter

setup: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest -q --numprocesses=3 --dist=worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

ship: run
	$(BIN)/python -c "import natded; \
	natded.save_model('runs/$(subst :,-,$(CONFIG))', 'natded/shipped/$(NAME).npz')"

hashes: setup
	$(BIN)/python -c "from natded.api.data import rebuild_hashes; rebuild_hashes('$(DATA)')"

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
