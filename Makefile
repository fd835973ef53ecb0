# Each target does its own set-up in .venv and build/. It needs Python 3.11+ and a C++20 compiler.
# ARGS goes to pytest: make bench ARGS="-k headline"

PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

PIP_INSTALL := $(BIN)/python -m pip install --quiet
# The build folder is kept, so that only what has changed is compiled again.
INSTALL_ENSEL := $(PIP_INSTALL) --no-build-isolation --editable . -Cbuild-dir=build/cmake
CPP_FILES = $(shell find cpp tests examples bench -name '*.[ch]pp' -o -name '*.[ch]')

CLANG ?= clang++-22
CLANG_TIDY ?= clang-tidy-22
SIMD_LEVELS = baseline $(shell grep -qsw avx2 /proc/cpuinfo && echo avx2) \
              $(shell grep -qsw avx512vl /proc/cpuinfo && echo avx512)
# The C++ and C tests alone.
CONFIGURE_CPP = cmake -S . -B build/$@ -G Ninja --log-level=WARNING -DENSEL_TESTS=ON \
                -DENSEL_WERROR=ON
WITH_CLANG = -DCMAKE_CXX_COMPILER=$(CLANG) -DCMAKE_C_COMPILER=$(subst clang++,clang,$(CLANG))
# libstdc++ 12's stable_sort calls a function that it has itself deprecated, and Clang says so.
CLANG_FLAGS := -Wno-deprecated-declarations
SANITIZED = $(CLANG_FLAGS) -O1 -gline-tables-only -fno-sanitize-recover=all $(SANITIZE)
WITH_SANITIZERS = $(WITH_CLANG) -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$(SANITIZED)" \
                  -DCMAKE_C_FLAGS="$(SANITIZED)"
FUZZ_SECONDS ?= 600

.PHONY: test-address test-thread test-address-python fuzz tidy
.PHONY: test-timeseries quality-timeseries test-lowest test-newest
.PHONY: test-aarch64 test-without-avx2 test-manylinux test-windows test-macos test-python
.PHONY: demo docs test test-all test-distribution lint format bench quality clean
.NOTPARALLEL:

demo: .venv/group-build
	$(INSTALL_ENSEL)
	$(BIN)/python examples/demo.py

# The hosts come first, since they pin what the others would otherwise take the newest of.
test: .venv/group-build .venv/group-hosts .venv/group-test .venv/group-hosts-no-deps
	$(INSTALL_ENSEL) -Ccmake.define.ENSEL_TESTS=ON -Ccmake.define.ENSEL_WERROR=ON
	build/cmake/tests/cpp/ensel_tests
	cd build/cmake/tests/c && ./ensel_c_tests
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(ARGS)

# The slow lane. It needs Clang, as docs/developer/index.md says.
test-all:
	$(MAKE) test ARGS=--slow
	$(MAKE) lint docs demo test-distribution test-address test-thread test-address-python tidy
	$(MAKE) test-timeseries test-lowest test-newest

# uv finds each Python, or fetches it. PACKAGE may be a wheel, an sdist or a git URL.
PACKAGE ?= .
LOWEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.15
test-lowest: .venv/group-versions
	tests/platforms/versions lowest $(LOWEST_PYTHON) $(PACKAGE) $(ARGS)

test-newest: .venv/group-versions
	tests/platforms/versions newest $(NEWEST_PYTHON) $(PACKAGE) $(ARGS)

# AutoGluon-TimeSeries needs PyTorch and older versions of other packages, so it has its own
# environment.
TIMESERIES := build/timeseries/bin
$(TIMESERIES)/pytest: pyproject.toml
	$(PYTHON) -m venv build/timeseries
	$(TIMESERIES)/python -m pip install --quiet --upgrade pip
	$(TIMESERIES)/python -m pip install --quiet --group host-timeseries
	@touch $@

test-timeseries quality-timeseries: $(TIMESERIES)/pytest
	$(TIMESERIES)/python -m pip install --quiet .
	$(TIMESERIES)/pytest $(ARGS) $(if $(filter test-%,$@), \
	  --slow tests/integrations/test_autogluon_timeseries.py, bench/bench_autogluon_timeseries.py)

test-distribution: .venv/group-distribution
	tests/distribution/run

test-address test-address-python fuzz: SANITIZE := -fsanitize=address,undefined -D_GLIBCXX_ASSERTIONS
test-thread: SANITIZE := -fsanitize=thread
# The kernels hold no threads, so one level serves.
test-thread: SIMD_LEVELS := $(lastword $(SIMD_LEVELS))
test-address test-thread: .venv/group-build
	$(CONFIGURE_CPP) $(WITH_SANITIZERS)
	cmake --build build/$@
	for level in $(SIMD_LEVELS); do \
	  echo "ENSEL_SIMD=$$level"; ENSEL_SIMD=$$level build/$@/tests/cpp/ensel_tests || exit; \
	done
	cd build/$@/tests/c && ./ensel_c_tests && ./ensel_c_example

# The bindings, and the C API through ctypes. Python itself leaks by design, and has no sanitizer
# runtime of its own. That runtime looks for C++'s as it starts, and adds to the memory in use.
SANITIZED_TESTS := tests/c tests/calibration tests/inputs tests/metrics tests/saving \
                   tests/selection tests/targets tests/reliability/test_threads.py \
                   -k 'not test_memory_stays_within'
test-address-python: .venv/group-build .venv/group-test
	$(CONFIGURE_CPP) $(WITH_SANITIZERS) -DENSEL_TESTS=OFF -DENSEL_PYTHON=ON \
	  -DCMAKE_INSTALL_LIBDIR=lib -DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python \
	  -Dpybind11_DIR=$$($(BIN)/python -m pybind11 --cmakedir)
	cmake --build build/$@
	rm -rf build/$@/site && mkdir build/$@/site && cp -r python/ensel build/$@/site
	cmake --install build/$@ --prefix build/$@/site/ensel >/dev/null
	$(PYTHON) -m venv --without-pip build/$@/environment
	PYTHONPATH=$(CURDIR)/build/$@/site:$$(echo $(CURDIR)/.venv/lib/python*/site-packages) \
	PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	LD_PRELOAD="$$($(CLANG) -print-file-name=libclang_rt.asan-$$(uname -m).so) libstdc++.so.6" \
	  build/$@/environment/bin/python -m pytest --capture=sys $(or $(ARGS),$(SANITIZED_TESTS))

fuzz: SANITIZE += -fsanitize=fuzzer-no-link
fuzz: .venv/group-build .venv/group-test
	$(CONFIGURE_CPP) $(WITH_SANITIZERS) -DENSEL_TESTS=OFF -DENSEL_FUZZ=ON
	cmake --build build/$@ --target ensel_fuzz_loader
	$(INSTALL_ENSEL)
	$(BIN)/python tests/fuzz/write_seeds.py build/$@
	cd build/$@ && tests/fuzz/ensel_fuzz_loader -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
	  -dict=words -print_final_stats=1 corpus

# These two need Debian's qemu-user, and the first also g++-aarch64-linux-gnu.
test-aarch64: .venv/group-build
	$(CONFIGURE_CPP) -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_SYSTEM_NAME=Linux \
	  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_SYSTEM_PROCESSOR=aarch64
	cmake --build build/$@
	qemu-aarch64 -L /usr/aarch64-linux-gnu build/$@/tests/cpp/ensel_tests
	cd build/$@/tests/c && qemu-aarch64 -L /usr/aarch64-linux-gnu ./ensel_c_tests

test-without-avx2: .venv/group-build
	$(INSTALL_ENSEL)
	OPENBLAS_CORETYPE=Nehalem qemu-x86_64 -cpu Nehalem \
	  $(BIN)/python tests/reliability/without_avx2.py

# docs/developer/index.md lists what these need. ARGS goes to pip or CMake.
test-manylinux: .venv/group-platforms
	tests/platforms/manylinux $(ARGS)

test-windows: .venv/group-build
	SIMD_LEVELS="$(SIMD_LEVELS)" tests/platforms/windows $(WITH_CLANG) \
	  -DCMAKE_CXX_FLAGS="$(CLANG_FLAGS)" $(ARGS)

test-macos: .venv/group-platforms
	CLANG=$(CLANG) tests/platforms/macos $(WITH_CLANG) $(ARGS)

# make test-python PYTHON=python3.14t
test-python:
	tests/platforms/python $(PYTHON) $(ARGS)

tidy: .venv/group-build
	$(CONFIGURE_CPP) $(WITH_CLANG) -DCMAKE_CXX_FLAGS="$(CLANG_FLAGS)" \
	  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
	find build/$@/cpp -path '*/Unity/*.cxx' | \
	  xargs --max-args=1 --max-procs=$$(nproc) $(CLANG_TIDY) --quiet -p build/$@

docs: .venv/group-docs
	$(BIN)/zensical build --clean --strict

lint: .venv/group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/mypy

format: .venv/group-lint
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(CPP_FILES)

bench: .venv/group-build .venv/group-bench .venv/group-hosts-no-deps
	$(INSTALL_ENSEL)
	$(BIN)/pytest bench -m 'not quality' $(ARGS)

# The first run trains 17 libraries from ../shared, at about two minutes each.
quality: .venv/group-build .venv/group-bench .venv/group-hosts-no-deps
	$(INSTALL_ENSEL)
	$(BIN)/pytest bench -m quality $(ARGS)

clean:
	rm -rf .venv .cache build

# Dependency groups need pip 25.1.
.venv/created:
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) 'pip>=25.1'
	@touch $@

.venv/group-%: pyproject.toml .venv/created
	$(PIP_INSTALL) --group $* $(if $(filter %-no-deps,$*),--no-deps)
	@touch $@
