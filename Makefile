PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install -q -r requirements.txt
PIN := uv pip compile pyproject.toml --universal --python-version 3.11 --only-binary :all: \
	--no-header --no-annotate -q

.PHONY: run test lint types pins

run: .venv/.run
	$(BIN)/stook serve

test: .venv/.test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/.lint types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=build/typecheck $(BIN)/lint-imports --no-cache

# A checkout's folder can have any name, so the checkers see it through a link.
types: .venv/.lint
	mkdir -p build/typecheck && ln -sfn ../.. build/typecheck/stook
	MYPYPATH=build/typecheck $(BIN)/mypy -m stook.app -p stook.cli \
		-p stook.core -p stook.components -p stook.notebook -p stook.pages -p stook.web
	cd examples/wheat_ensemble && MYPYPATH=../../build/typecheck ../../$(BIN)/mypy \
		--config-file ../../pyproject.toml --explicit-package-bases *.py

# Needs uv. requirements.txt allows wheels only, so a missing one fails at once, not in a build.
# constraints.txt adds the versions of what the tests, the checkers and Dask need.
pins:
	$(PIN) --emit-build-options -o requirements.txt
	$(PIN) --all-extras -c requirements.txt -o constraints.txt

.venv/.run: pyproject.toml requirements.txt constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Stook needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	@echo "Installing into .venv; the first time takes a minute or two."
	$(PYTHON) -m venv .venv
	@$(INSTALL) -e . || { echo "If no matching distribution was found, that package \
	isn't built for this Python on this system. Delete .venv, and name another: make PYTHON=python3.13"; exit 1; }
	touch $@

.venv/.test .venv/.lint: .venv/.%: .venv/.run
	$(INSTALL) -c constraints.txt -e '.[$*]'
	touch $@
