# Each target installs what it needs into .venv, at the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-quick soak lint bench bench-clock pins

demo: .venv/has-biorig
	$(BIN)/biorig demo

# Many tests wait on devices, so more processes than cores are quicker.
test: .venv/has-test
	$(BIN)/pytest --numprocesses 4 --dist worksteal

# The rules and the use cases, and a little of each other package. No browser or database server.
QUICK := test_imports.py files plugin stats method/plan method/profile method/verdict \
	method/test_cases.py lab/test_amendments.py lab/test_handles.py lab/test_privacy.py \
	lab/test_visits.py api/test_access.py api/test_bench.py cli/test_scores.py \
	drivers/test_ef01_frames.py report/test_evidence.py runner/test_device_failures.py \
	store/test_journal.py stored_formats/test_formats.py testing/test_our_adapters.py
test-quick: .venv/has-test
	$(BIN)/pytest --numprocesses 3 --dist worksteal -k "not postgres" $(QUICK:%=tests/%)

# 1,000 seeded faults for each transport, and 110 kills.
soak: .venv/has-test
	SOAK_FAULTS=1000 $(BIN)/pytest -m soak --timeout 3600 --numprocesses 8

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

LABORATORY := build/laboratory

# These do not go by the clock, and so can share the machine.
bench: bench-clock | .venv/peers
	$(BIN)/python benchmarks/commands.py $(LABORATORY)
	$(BIN)/python benchmarks/scores.py .venv/peers/bin/python
	$(BIN)/python benchmarks/intervals.py
	$(BIN)/python benchmarks/comparing.py
	$(BIN)/python benchmarks/groups.py
	$(BIN)/python benchmarks/pictures.py

# These go by the clock, and need an idle machine. POSTGRES is the URL of a scratch database.
bench-clock: .venv/has-bench | .venv/peers
	$(BIN)/python benchmarks/laboratory.py $(LABORATORY)
	$(BIN)/python benchmarks/throughput.py
	$(BIN)/python benchmarks/planning.py
	$(BIN)/python benchmarks/stores.py
	$(BIN)/python benchmarks/importing.py
	$(BIN)/python benchmarks/corpora.py
	$(BIN)/python benchmarks/detector.py
	$(BIN)/python benchmarks/pages.py $(LABORATORY)
	$(BIN)/python benchmarks/prompts.py
	$(BIN)/python benchmarks/serving.py --seconds 10
	$(BIN)/python benchmarks/videos.py
	$(if $(POSTGRES),$(BIN)/python benchmarks/serving.py --seconds 10 --store $(POSTGRES))
	$(if $(POSTGRES),$(BIN)/python benchmarks/stores.py $(POSTGRES))
	$(BIN)/python benchmarks/cross_comparison.py ../shared/data/images/fvc2002-setB
	$(BIN)/python benchmarks/embeddings.py .venv/peers/bin/python ../shared/peers/cross_comparison.py

# The peers for scores have an environment of their own, since one of them pins an old numpy.
# It runs on the newest too, which is fairer to them all.
.venv/peers:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet score-analysis bob.measure pyeer
	$@/bin/pip install --quiet --upgrade numpy opencv-python-headless
	$@/bin/pip install --quiet --no-deps "$$(grep ^numpy== constraints.txt)"

# Moves every pin to its newest release.
pins:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable '.[test,lint,bench]'
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-biorig: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
