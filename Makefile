# Each target installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check

# Without bytecode, each process that a test starts would compile esdup and its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo serve test lint

demo: .venv/installed
	$(BIN)/esdup index examples/library --data .demo
	$(BIN)/esdup query examples/draft.txt --data .demo

serve: .venv/installed-serve
	$(BIN)/esdup index examples/library --data .demo
	$(BIN)/esdup serve --data .demo --open $(ARGS)

# Three workers keep two cores busy, since many tests wait for the server.
# The extended tests are left to .ci/run. To run them here too: make test ARGS='-m ""'
test: .venv/installed-dev
	$(BIN)/pytest -n 3 --dist worksteal -m 'not extended' $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict esdup

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(PIP) --editable .
	touch $@

.venv/installed-serve: pyproject.toml | $(BIN)/pip
	$(PIP) --editable '.[serve]'
	touch $@ .venv/installed

# uv installs these many libraries five times as fast as pip, but it does not read pip's settings.
.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(PIP) uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]' || $(PIP) --editable '.[dev]'
	touch $@ .venv/installed
