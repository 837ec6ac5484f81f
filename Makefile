# Each target creates .venv and installs the project first. SCALE is default, smoke or paper.
PYTHON ?= python3
SCALE ?= default
CORES ?= 8
VENV ?= .venv
SNAKEMAKE = $(VENV)/bin/snakemake --cores $(CORES)
TARGETS = tables figures extra_couplings long_budget ablation few_step own_data all estimate

.PHONY: $(TARGETS) report reference test lint install

$(TARGETS): install
	$(SNAKEMAKE) $@ --config scale=$(SCALE)

report: all
	$(SNAKEMAKE) all --report report.html --config scale=$(SCALE)

reference: all
	$(VENV)/bin/python -m mongeflow.experiments.reference

test: install
	$(VENV)/bin/python -m pytest

lint: install
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
