PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: demo install test lint messages wheel-check

demo: install
	$(BIN)/chengwen demo --port $(PORT)

install: .venv/.installed

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 $(TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

# Collects the strings for translation, and compiles them. Needs GNU gettext.
messages: install
	$(BIN)/python manage.py makemessages -l zh_Hans --no-obsolete --no-location --no-wrap -i tests -i benchmarks
	$(BIN)/python manage.py compilemessages -l zh_Hans -i .venv

wheel-check: .venv/.installed-dev
	$(BIN)/pytest tests/chengwen/check_install.py

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Chengwen needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
