PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: run test lint benchmarks-setup openapi pin

# Serve on loopback without keys. More options: make run ARGS='--port 9000'
run: $(VENV)/run.installed
	$(BIN)/secateur serve --no-auth $(ARGS)

# The kernels are compiled first, so that the test processes do not each compile them.
test: $(VENV)/test.installed
	$(BIN)/python -m secateur.worker.kernels
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

lint: $(VENV)/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the peers. Then: $(BIN)/python -m benchmarks.NAME
benchmarks-setup: $(VENV)/test.installed $(VENV)/benchmarks.installed

openapi: $(VENV)/run.installed
	$(BIN)/python -m secateur.api.openapi > openapi.yaml

# Pins what pyproject.toml lists; needs uv. To move to new releases: make pin ARGS=--upgrade
COMPILE = uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate $(ARGS)
pin:
	$(COMPILE) pyproject.toml --all-extras -o requirements/run.txt
	$(COMPILE) pyproject.toml --all-extras --group test -c requirements/run.txt -o requirements/test.txt
	$(COMPILE) --group benchmarks -c requirements/test.txt -o requirements/benchmarks.txt

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: requirements/%.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-deps --requirement $< --editable .
	touch $@
