PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SAMPLE := build/sample-home.log

.PHONY: demo test check compile starter

demo: compile
	$(BIN)/chameleon-trainer simulate site --devices 8 --days 2 --infect worm-bot --out $(SAMPLE) --force
	$(BIN)/chameleon-sensor scan $(SAMPLE)

test: compile
	$(BIN)/pytest -n auto

check: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

compile: $(VENV)/installed
	$(BIN)/python setup.py --quiet build_ext --inplace

# Rebuilds the bundle that ships, from a folder of captures: make starter DATA=captures NAME=2027.01.04-1
starter: compile
	$(BIN)/chameleon-trainer train $(DATA) --name $(NAME) --out sensor/chameleon_sensor/bundle/starter

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
