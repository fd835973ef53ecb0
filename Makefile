# Each target does its own set-up in .venv and build/. It needs Python 3.11+ and a C++20 compiler.
# ARGS goes to pytest: make bench ARGS="-k headline"

PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

PIP_INSTALL := $(BIN)/python -m pip install --quiet
# The build folder is kept, so that only what has changed is compiled again.
INSTALL_ENSEL := $(PIP_INSTALL) --no-build-isolation --editable . -Cbuild-dir=build/cmake
CPP_FILES = $(shell find cpp tests examples bench -name '*.[ch]pp')

.PHONY: demo test test-distribution lint format bench quality clean
.NOTPARALLEL:

demo: .venv/group-build
	$(INSTALL_ENSEL)
	$(BIN)/python examples/demo.py

test: .venv/group-build .venv/group-test .venv/group-hosts .venv/group-hosts-no-deps
	$(INSTALL_ENSEL) -Ccmake.define.ENSEL_TESTS=ON -Ccmake.define.ENSEL_WERROR=ON
	build/cmake/tests/cpp/ensel_tests
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(ARGS)

test-distribution: .venv/group-distribution
	tests/distribution/run

lint: .venv/group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/mypy

format: .venv/group-lint
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CPP_FILES)

bench: .venv/group-build .venv/group-bench .venv/group-hosts-no-deps
	$(INSTALL_ENSEL)
	$(BIN)/pytest bench -m 'not quality' $(ARGS)

# The first run trains nine libraries from ../shared, at about two minutes each.
quality: .venv/group-build .venv/group-bench .venv/group-hosts-no-deps
	$(INSTALL_ENSEL)
	$(BIN)/pytest bench -m quality $(ARGS)

clean:
	rm -rf .venv build

# Dependency groups need pip 25.1.
.venv/created:
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) 'pip>=25.1'
	@touch $@

.venv/group-%: pyproject.toml .venv/created
	$(PIP_INSTALL) --group $* $(if $(filter %-no-deps,$*),--no-deps)
	@touch $@
