PYTHON ?= python3
BIN := .venv/bin
# Where PYTHONDONTWRITEBYTECODE is set, every start would compile the source again.
COMPILE := $(BIN)/python -m compileall -q me me/app/ me/widgets/ me/themes/

.PHONY: run demo test lint local

run: .venv/.run
	@$(COMPILE)
	@$(BIN)/me-tui $(ARGS)

demo: .venv/.run
	@$(COMPILE)
	@$(BIN)/me-tui --demo

test: .venv/.dev
	@$(COMPILE)
	$(BIN)/pytest -n 3 --dist worksteal -q $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "me-tui needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing me-tui into .venv; this happens once."
	$(BIN)/pip install -q -c constraints.txt -e .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	@touch $@ .venv/.run

# It compiles llama.cpp, which takes minutes. Without it, the tests of local models skip.
local: .venv/.dev
	CMAKE_ARGS="-DLLAVA_BUILD=OFF $$CMAKE_ARGS" $(BIN)/pip install -q -c constraints.txt -e '.[local]'
