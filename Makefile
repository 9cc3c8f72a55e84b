PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint setup system generated benchmarks

demo: setup
	$(BIN)/spicesn run

test: setup
	$(BIN)/python -m pytest -n 2 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: system .venv/installed

system:
	@PYTHON=$(PYTHON) scripts/install-system-packages

.venv/installed: pyproject.toml requirements.txt | system
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "spicesn needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.txt --editable '.[test,lint]'
	touch $@

# The files that are generated from the source. Tests fail when they are out of date.
generated: setup
	$(BIN)/python scripts/keys_page.py > docs/keys.md
	for preset in quickstart quickstart-chen; do \
		$(BIN)/python -c "import spicesn; print(spicesn.make_netlist('$$preset'), end='')" > netlists/$$preset.cir || exit; \
	done

# badcrossbar's own requirements bring a drawing library that needs a C compiler and is not used here.
benchmarks: setup
	$(BIN)/python -m pip install --quiet --no-deps badcrossbar==1.1.0 pathvalidate sigfig
	$(BIN)/python benchmarks/run.py
