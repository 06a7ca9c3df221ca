PYTHON ?= python3
BIN := .venv/bin
PINS := requirements/dev.txt

export AWS_EC2_METADATA_DISABLED := true

.PHONY: demo test lint pins

demo: .venv/has-local
	$(BIN)/tieout demo

test: .venv/has-dev
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Needs uv. The layer is pinned within the versions that the tests run on.
pins:
	uv pip compile --quiet --no-header --no-annotate --universal --python-version 3.11 pyproject.toml \
		--extra local --group dev --output-file $(PINS)
	uv pip compile --quiet --no-header --no-annotate --python-platform x86_64-manylinux_2_28 --python-version 3.13 \
		pyproject.toml --group layer --constraints $(PINS) --output-file layers/core/requirements.txt

.venv/has-local: pyproject.toml $(PINS)
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tieout needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint $(PINS) --editable '.[local]'
	touch $@

.venv/has-dev: .venv/has-local
	$(BIN)/python -m pip install --quiet --requirement $(PINS)
	touch $@
