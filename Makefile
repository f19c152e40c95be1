PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint dev

demo: .venv/installed
	$(BIN)/tosafuzz run --time 30s

test: dev
	$(BIN)/python -c "from oracles.driver.locate import locate; locate(None, print)"
	$(BIN)/pytest -n auto --dist worksteal

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dev: .venv/installed-dev

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev,dask]'
	touch $@ .venv/installed

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11))" || \
		{ echo "tosafuzz needs Python 3.11 or later: try make PYTHON=python3.11" >&2; exit 2; }
	$(PYTHON) -m venv .venv
