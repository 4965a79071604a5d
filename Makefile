# A short front for CMake. WERROR=1 makes warnings errors; BUILD names the build folder.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
TEST_JOBS ?= 2
PYTHON ?= /usr/bin/python3
MAKEFLAGS += --no-print-directory
export WICK_BUILD := $(abspath $(BUILD))

configure = cmake -S . -B "$(BUILD)" -DWICK_WERROR=$(if $(filter 1,$(WERROR)),ON,OFF) $(1)
compile = cmake --build "$(BUILD)" --parallel $(JOBS)

.PHONY: all deps node-modules install package demo test lint bench clean
.NOTPARALLEL:

all:
	$(call configure,-DWICK_TESTS=OFF)
	$(compile)

deps:
	scripts/install-packages build

# Only tests, linters and benchmarks need Node. npm writes .package-lock.json when it has finished.
node-modules:
	[ node_modules/.package-lock.json -nt package-lock.json ] || \
		npm ci --ignore-scripts --include=dev --no-audit --no-fund

# DESTDIR stages the files elsewhere, as usual.
install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

# A build of its own, since Debian's library folder is not the default one.
package: override BUILD := $(BUILD)/package
package:
	scripts/install-packages build package
	$(call configure,-DCMAKE_INSTALL_PREFIX=/usr)
	$(compile)
	packaging/make-deb "$(BUILD)" "$(BUILD)/.."

demo: deps all
	scripts/install-packages demo
	scripts/demo $(BUILD)/bin/wick

test:
	scripts/install-packages build test
	scripts/install-from-conda "$(BUILD)"
	$(MAKE) node-modules
	$(call configure,-DWICK_TESTS=ON)
	$(compile)
	cd $(BUILD) && ctest --output-on-failure --parallel $(JOBS)
	$(PYTHON) -m pytest -ra -n $(TEST_JOBS) --dist loadfile tests/e2e
	node --test tests/web/*.test.js

lint:
	scripts/install-packages build test lint
	$(MAKE) node-modules
	$(call configure,-DWICK_TESTS=ON)
	scripts/lint $(BUILD)

# ONLY="sample thread" picks areas. ASYNC_PROFILER=/path/to/libasyncProfiler.so adds that peer.
# PAIRS=12 ends each comparison of whole programs early, with a wider interval.
bench: deps all
	scripts/install-packages bench
	$(MAKE) node-modules
	$(PYTHON) -m bench $(ONLY)

clean:
	rm -rf "$(BUILD)"
