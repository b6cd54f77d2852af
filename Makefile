PYTHON ?= python3
BIN := .venv/bin
# Where `make stubs` writes.
STUBS ?= proto

.PHONY: demo up test contract node editor rehearse rehearse-cluster lint stubs check-stubs check-wheel features cards reproduce bench gpu-check

demo: .venv/.base
	$(BIN)/arduo score docs/sample.txt

up: .venv/.base
	deploy/up.sh $(BIN)/arduo

# Two processes of one thread each: more threads would only spin against each other.
# Compiling first spares each of the tests' many processes that work, where Python writes no bytecode.
test: .venv/.dev
	$(BIN)/python -m compileall -q clients/arduo services proto
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

# make contract SERVICE=parser ADDRESS=127.0.0.1:50052
contract: .venv/.dev
	ARDUO_TEST_ADDRESS=$(ADDRESS) $(BIN)/pytest tests/contract/test_$(SERVICE).py

node:
	cd clients/node && npm ci --no-audit --no-fund
	cd tests/axe && npm ci --no-audit --no-fund

# Rebuilds the editor's script, which is committed so that the package needs no Node.
editor:
	cd clients/editor && npm ci --no-audit --no-fund --ignore-scripts && npm run build

rehearse: .venv/.dev
	$(BIN)/python -m deploy.rehearse $(STAGES)

rehearse-cluster: .venv/.dev
	$(BIN)/python -m deploy.rehearse_cluster

lint: .venv/.dev check-stubs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	$(BIN)/buf breaking proto --against proto/released.binpb

stubs: .venv/.dev
	$(BIN)/python -m grpc_tools.protoc -Iproto --plugin=protoc-gen-mypy=$(BIN)/protoc-gen-mypy \
		--python_out=$(STUBS) --grpc_python_out=$(STUBS) --mypy_out=quiet:$(STUBS) \
		proto/arduo_api/v1/*.proto

check-stubs: .venv/.dev
	rm -rf build/stubs && mkdir -p build/stubs
	$(MAKE) --no-print-directory stubs STUBS=build/stubs
	@diff -rq -x '*.proto' -x __init__.py -x __pycache__ build/stubs/arduo_api/v1 proto/arduo_api/v1 \
		|| { echo 'The stubs are stale: run `make stubs`.'; exit 1; }

# The base install resolves other versions than the development one, so it is tried on its own.
check-wheel: | $(BIN)/python
	rm -rf build/wheel && $(BIN)/pip wheel --quiet --no-deps --wheel-dir build/wheel .
	$(PYTHON) -m venv build/wheel/venv && build/wheel/venv/bin/pip install --quiet build/wheel/*.whl
	cd build/wheel && venv/bin/arduo score ../../README.md --level document
	build/wheel/venv/bin/python deploy/check_install.py

features: .venv/.base
	$(BIN)/python -m recipes.features_page > docs/features.md

cards: .venv/.dev
	$(BIN)/python -m recipes.cards > docs/model-cards.md

reproduce: .venv/.dev
	set -f; $(BIN)/python -m recipes.reproduce $(STEPS) $(if $(QUICK),--quick) $(if $(MISSING),--missing)

# SPACY names a Python with spaCy, en_core_web_sm and TextDescriptives.
bench: .venv/.dev
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks.score $(if $(SPACY),--spacy $(SPACY))
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.parse $(if $(SPACY),--spacy $(SPACY))
	$(BIN)/python -m benchmarks.long_document
	$(BIN)/python -m benchmarks.profile
	$(BIN)/python -m benchmarks.words
	$(BIN)/python -m benchmarks.readers
	$(BIN)/python -m benchmarks.editor
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.embed
	$(BIN)/python -m benchmarks.seven_bits
	$(BIN)/python -m benchmarks.surprisal
	$(BIN)/python -m benchmarks.probe
	$(BIN)/python -m benchmarks.adaptation
	$(BIN)/python -m benchmarks.batch
	$(BIN)/python -m benchmarks.serving

# SMALL=1 rehearses it with tiny encoders, on a software adapter if there is no GPU.
gpu-check: .venv/.dev $(if $(shell command -v nvidia-smi),.venv/.cuda)
	$(BIN)/python -m benchmarks.gpu $(if $(SMALL),--small)

.venv/.cuda: .venv/.dev
	$(BIN)/pip install --quiet --editable '.[cuda]'
	$(BIN)/pip install --quiet --force-reinstall --no-deps onnxruntime-gpu
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.base
