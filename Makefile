PYTHON ?= python$(file < .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
COMPILED := $(shell grep -rl --include='*.py' '^. cython:' sensor) $(wildcard sensor/*/*/*.pxd)
SAMPLE := build/sample-home.log

.PHONY: demo test check compile starter

demo: compile
	@mkdir -p build
	$(BIN)/chameleon-trainer simulate site --devices 8 --days 2 --infect worm-bot --out $(SAMPLE) --force
	$(BIN)/chameleon-sensor scan $(SAMPLE)

test: compile
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

check: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

compile: $(VENV)/compiled

$(VENV)/compiled: $(COMPILED) | $(VENV)/installed
	@test $@ -nt $(firstword $(shell ls -t $(COMPILED))) || $(BIN)/python setup.py --quiet build_ext --inplace
	@touch $@

# Rebuilds the bundle that ships, from a folder of captures: make starter DATA=captures NAME=2027.01.04-1
starter: compile
	$(BIN)/chameleon-trainer train $(DATA) --name $(NAME) --out sensor/chameleon_sensor/bundle/starter

$(VENV)/installed: pyproject.toml .python-version
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --quiet --editable '.[dev]'
	@touch $@ $(VENV)/compiled
