PYTHON ?= python3
BIN := .venv/bin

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
	MYPYPATH=build/typecheck $(BIN)/mypy -m stook.app -m stook.cli \
		-p stook.core -p stook.components -p stook.pages -p stook.web
	cd examples/wheat_ensemble && MYPYPATH=../../build/typecheck ../../$(BIN)/mypy \
		--config-file ../../pyproject.toml --explicit-package-bases *.py

# Needs uv.
pins:
	uv pip compile --universal --python-version 3.11 --no-header --no-annotate -q \
		pyproject.toml -o requirements.txt

.venv/.run: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Stook needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	@echo "Installing into .venv; the first time takes a minute or two."
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -r requirements.txt -e .
	touch $@

.venv/.test .venv/.lint: .venv/.%: .venv/.run
	$(BIN)/python -m pip install -q -r requirements.txt -e '.[$*]'
	touch $@
