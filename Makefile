# A short front for CMake. WERROR=1 makes warnings errors; BUILD names the build folder.
BUILD ?= build
JOBS ?= $(shell nproc)
PYTHON ?= /usr/bin/python3
MAKEFLAGS += --no-print-directory
export WICK_BUILD := $(abspath $(BUILD))

configure = cmake -S . -B $(BUILD) -DWICK_WERROR=$(if $(filter 1,$(WERROR)),ON,OFF) $(1)
compile = cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all deps demo test lint bench clean
.NOTPARALLEL:

all:
	$(call configure,-DWICK_TESTS=OFF)
	$(compile)

deps:
	scripts/install-packages build

demo: deps all
	scripts/install-packages demo
	scripts/demo $(BUILD)/bin/wick

test:
	scripts/install-packages build test
	$(call configure,-DWICK_TESTS=ON)
	$(compile)
	cd $(BUILD) && ctest --output-on-failure --parallel $(JOBS)
	$(PYTHON) -m pytest -ra tests/e2e

lint:
	scripts/install-packages build test lint
	$(call configure,-DWICK_TESTS=ON)
	scripts/lint $(BUILD)

# ONLY="sample thread" picks areas. ASYNC_PROFILER=/path/to/libasyncProfiler.so adds that peer.
bench: deps all
	scripts/install-packages bench
	$(PYTHON) -m bench $(ONLY)

clean:
	rm -rf $(BUILD)
