PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

# Start-up time is measured, and most tests start the command, so keep its bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-rest coverage check dev docs bench clean

demo: $(VENV)/.installed
	@$(BIN)/ruleout demo

# It needs only Python, git and a shell.
test: dev
	$(BIN)/python -m pytest -n auto -m "not (outside or slow)"

# A test that needs a missing program skips, unless CI is set.
test-rest: dev
	$(BIN)/python -m pytest -n auto -m "outside or slow"

# Branch coverage, with the processes that the tests start. For a part: make coverage TESTS=tests/web
TESTS ?= -n auto
coverage: dev
	$(BIN)/python -m coverage erase
	$(BIN)/python -m coverage run -m pytest $(TESTS); status=$$?; \
		$(BIN)/python -m coverage combine --quiet && $(BIN)/python -m coverage html --quiet && \
		$(BIN)/python -m coverage report && exit $$status

check: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dev: $(VENV)/.developing

docs: dev
	$(BIN)/python -m tools.reference

# For the side-by-side rows: make bench HASHHARNESS=URL HASHHARNESS_DB=FILE HASHHARNESS_TWIN=URL
bench: dev
	$(BIN)/python -m bench.commands
	$(BIN)/python -m bench.case_search
	$(BIN)/python -m bench.trial
	$(BIN)/python -m bench.experiment
	$(BIN)/python -m bench.prove
	$(BIN)/python -m bench.ratios
	$(BIN)/python -m bench.suggestions chance
	$(BIN)/python -m bench.ledger --scale $(if $(HASHHARNESS),--hashharness "$(HASHHARNESS)") \
		$(if $(HASHHARNESS_DB),--hashharness-db "$(HASHHARNESS_DB)") \
		$(if $(HASHHARNESS_TWIN),--hashharness-twin "$(HASHHARNESS_TWIN)")
	$(BIN)/python -m bench.checkpoints
	$(BIN)/python -m bench.diagnosis
	$(BIN)/python -m bench.growth
	$(BIN)/python -m bench.masking
	$(BIN)/python -m bench.alloy
	$(BIN)/python -m bench.statistics
	$(BIN)/python -m bench.searches
	$(BIN)/python -m bench.accounting

clean:
	rm -rf $(VENV) build dist .mypy_cache .ruff_cache .pytest_cache .import_linter_cache

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ruleout needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.developing: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.installed
