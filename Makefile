PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test deployments faults spark wikiteam docs lint bench compiled constraints

demo: .venv/installed
	$(BIN)/wikiedits demo

test: compiled
	$(BIN)/pytest --numprocesses 3 --maxschedchunk 1 -m 'not deployment'

deployments: compiled
	$(BIN)/pytest --numprocesses 2 -m deployment

# Tests start hundreds of processes, which should not each compile the source.
compiled: .venv/installed
	$(BIN)/python -m compileall -q resources wikiedits_assets

faults: compiled
	SEQUENCES=60 KILLS=200 FAULTS=20 MUTATIONS=10000 $(BIN)/pytest --numprocesses 2 --maxschedchunk 1 \
		-raP --show-capture=stdout tests/faults tests/faults/sabotage.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: compiled
	$(BIN)/python -m benchmarks $(ONLY)

# The extras and jars that the tests of Spark need. Needs Maven.
spark: .venv/installed
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt \
		--editable '.[postgres,spark]'
	for package in $$($(BIN)/python -m wikiedits_assets.lakehouse.spark.config); do \
		test -f .tools/jars/$$(echo $${package#*:} | tr : -).jar || \
		mvn --quiet dependency:copy -Dartifact=$$package -DoutputDirectory=.tools/jars || exit; \
	done

# Apart, since a test runs it as a program, and its dependencies are not ours.
wikiteam: .venv/installed
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .tools/wikiteam3
	$(BIN)/uv pip install --quiet --python .tools/wikiteam3/bin/python wikiteam3==4.4.10

docs: .venv/installed
	$(BIN)/python -m docs.generate

constraints: .venv/installed
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable '.[dev]'
	touch $@
