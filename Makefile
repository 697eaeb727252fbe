PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)
KERNELS := $(wildcard src/_kernels/*)

.PHONY: demo test lint bench sweep model fuzz sanitize test-wide package clean

demo: $(VENV)/.built
	$(BIN)/topomatch score examples/pairs.csv --columns name_a name_b

test: $(VENV)/.tools
	$(BIN)/pytest $(TESTS)

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint src/_kernels
	$(BIN)/mypy

# Run nothing else meanwhile. `make bench BENCH=bench/test_metrics.py` runs one part.
BENCH ?= bench
bench: $(VENV)/.tools
	$(BIN)/pytest $(BENCH) --benchmark-columns=min,median --benchmark-time-unit=ms

sweep: $(VENV)/.tools
	$(BIN)/python bench/sweep.py

model: $(VENV)/.tools
	$(BIN)/python -m topomatch.recipe

SECONDS_EACH ?= 600
fuzz: $(VENV)/.tools
	set -e; for target in fuzz/*.py; do $(BIN)/python $$target $(SECONDS_EACH); done

# These two test a build with other compiler flags, made beside the usual one.
build_in = CFLAGS="$(2)" LDFLAGS="$(2)" $(BIN)/python setup.py -q build --build-base $(1) --build-lib $(1)/lib

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
RUNNABLE = $(shell $(BIN)/python -c "import topomatch; print(*topomatch.info()['instruction_sets'])")
sanitize: $(VENV)/.tools
	TOPOMATCH_BUILD="$(RUNNABLE)" $(call build_in,build/sanitize,$(SANITIZERS))
	set -e; for isa in $(RUNNABLE); do \
	  TOPOMATCH_ISA=$$isa PYTHONPATH=$(CURDIR)/build/sanitize/lib PYTHONMALLOC=malloc \
	  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	  LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	  $(BIN)/pytest --capture=sys --ignore tests/test_instruction_sets.py $(TESTS); \
	done

# AVX-512's 64-byte layout, on a processor that has only AVX2.
test-wide: $(VENV)/.tools
	TOPOMATCH_BUILD=avx2 $(call build_in,build/wide,-DVECTOR_BYTES=64)
	PYTHONPATH=$(CURDIR)/build/wide/lib $(BIN)/pytest tests/kernels

package: $(VENV)/.tools
	.ci/check-package

clean:
	rm -rf $(VENV) build dist src/*.egg-info
	find src -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.built: pyproject.toml setup.py $(KERNELS) | $(BIN)/python
	@echo "Compiling the kernels; this takes a few minutes."
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# With topomatch installed, naming it adds the extra's packages and compiles nothing again.
$(VENV)/.tools: $(VENV)/.built
	$(BIN)/python -m pip install --quiet "topomatch[dev]"
	touch $@
