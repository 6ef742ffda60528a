PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test stress bench lint docs screenshots tools vsix
.DEFAULT_GOAL := test

# Evaluate a flawed prompt on the local model, rewrite a copy, and evaluate that.
# `make demo EXAMPLE=booking` does the same for an extraction prompt.
EXAMPLE ?= triage
demo: .venv/installed
	@$(BIN)/python scripts/demo.py $(EXAMPLE)

# A test whose editor or browser is missing is skipped, or fails where CI=true.
# VS Code and models need the whole processor, so only the other tests run side by side.
HEAVY := real_model or vscode
test: lint tools
ifdef ARGS
	$(BIN)/pytest $(ARGS)
else
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "not ($(HEAVY))"
	$(BIN)/pytest -m "$(HEAVY)"
endif

# The tests under tests/stress at full size. `make test` runs a seeded slice of each.
stress: .venv/installed
	$(BIN)/pytest tests/stress --stress --numprocesses 2 -rP $(ARGS)

# Print the tables of speed in docs/figures.md. `make bench BENCH=against_promptfoo SIZES=8` is a part.
BENCH ?= against_promptfoo startup scaling latency editing checking growth embedded
bench: .venv/installed
	@set -e; for name in $(BENCH); do $(BIN)/python -m benchmarks.$$name $(SIZES); done

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Rewrite the generated reference pages.
docs: .venv/installed
	$(BIN)/python scripts/reference.py

# Take the pictures in docs/images/ again. `make screenshots ARGS=helix` takes one.
screenshots: tools
	$(BIN)/python -m scripts.screenshots $(ARGS)

# Fetch the editors, Node and the model servers into .tools/.
tools: .venv/installed
	$(BIN)/python scripts/tools.py

# Build the VS Code extension: editors/vscode/promptassay.vsix.
vsix: .venv/installed
	$(BIN)/python scripts/tools.py node
	$(BIN)/python scripts/vsix.py

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Set PYTHON to one.")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv --requirements requirements.txt --editable .
	$(BIN)/python -m compileall -q promptassay
	@touch $@
