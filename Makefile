PYTHON ?= python3
PORT ?= 8000
LOCALE ?= zh_Hans
BIN := .venv/bin
PRETTIER := npx --yes prettier@3.10.3 --print-width 120 'static/chengwen/**/*.{js,css}'
SENTENCES ?= 10000
DATA ?=

.PHONY: demo install test lint lint-static format messages wheel-check compare benchmark

demo: install
	$(BIN)/chengwen demo --port $(PORT)

install: .venv/.installed

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist worksteal $(TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint templates --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

# These two need Node, for Prettier.
lint-static:
	$(PRETTIER) --check

format: .venv/.installed-dev
	$(BIN)/ruff format .
	$(BIN)/djlint templates --reformat --quiet || true  # it exits with 1 if it changed a file
	$(PRETTIER) --write

# Collects the strings for translation, and compiles them. Needs GNU gettext.
messages: install
	$(BIN)/python manage.py makemessages -l $(LOCALE) --no-obsolete --no-location --no-wrap -i tests -i benchmarks -i build
	$(BIN)/python manage.py compilemessages -l $(LOCALE) -i .venv -i build

wheel-check: .venv/.installed-dev
	$(BIN)/pytest tests/chengwen/check_install.py

# Chengwen beside Label Studio and Potato, each of which gets a virtual environment under build/.
compare: .venv/.installed-dev build/label-studio/.installed build/potato/.installed
	$(BIN)/python -m benchmarks.comparison --sentences $(SENTENCES) --label-studio build/label-studio --potato build/potato

# DATA is a folder of public corpora; without it, the features are timed on model-written text.
# POSTGRES is the address of a server where databases may be created. It adds half an hour, and needs redis-server.
benchmark: compare
	$(BIN)/python -m benchmarks.features $(DATA)
	$(BIN)/python -m benchmarks.scale 10000 100000
	$(BIN)/python -m benchmarks.busy
ifdef POSTGRES
	$(BIN)/python -m benchmarks.scale 10000 100000 1000000 --postgres $(POSTGRES)
	$(BIN)/python -m benchmarks.kills $(POSTGRES)
endif

build/label-studio/.installed: PEER := label-studio==1.23.*
build/potato/.installed: PEER := potato-annotation==2.12.*
build/%/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet '$(PEER)'
	touch $@

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Chengwen needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps silero-vad==6.3  # Chengwen uses its model without the torch that it asks for
	touch $@
