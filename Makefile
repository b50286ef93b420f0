# Every target sets up what it needs, and rebuilds the extension when Rust has changed.
PYTHON ?= python3
BIN := .venv/bin
RUST := Cargo.toml Cargo.lock $(shell find rust_src -name '*.rs' -o -name Cargo.toml)
# With one interpreter for maturin and cargo, they do not invalidate each other's builds.
export PYO3_PYTHON := $(abspath $(BIN)/python)

export PIP_QUIET := 1

.PHONY: install demo test lint format bench docs wheel clean

install: .venv/.tools .venv/.built

demo: .venv/.built
	$(BIN)/python examples/demo.py

test: install
	cargo test --locked -p tailcausal-core
	$(BIN)/pytest -q -n auto

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml tailcausal._core
	cargo fmt --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

format: .venv/.tools
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	cargo fmt

bench: install
	$(BIN)/python -m benches $(ARGS)
ifndef ARGS
	$(BIN)/python -m benches.scale
endif

docs: install
	$(BIN)/mkdocs build --strict

wheel: .venv/.created
	$(BIN)/maturin build --release --locked --sdist --out dist

clean:
	rm -rf .venv target dist site python/tailcausal/*.so

.venv/.created:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install 'pip>=26' 'maturin>=1.17,<2'
	touch $@

.venv/.built: .venv/.created pyproject.toml $(RUST)
	VIRTUAL_ENV=$(abspath .venv) $(BIN)/maturin develop --release --locked --extras cli,plot,dask
	touch $@

.venv/.tools: .venv/.created pyproject.toml | .venv/.built
	$(BIN)/pip install --group tools
	touch $@
