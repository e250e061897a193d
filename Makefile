# Shortcuts around CMake. Each installs the Debian packages that it needs and the machine lacks.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
PYTHON ?= /usr/bin/python3

CONFIGURE = cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
export CMAKE_GENERATOR ?= $(if $(wildcard /etc/debian_version),Ninja,Unix Makefiles)

.PHONY: build build-tests demo test lint sanitize fuzz bench test-slurm test-builds
.PHONY: reference package install clean

build:
	scripts/install-packages build
	$(CONFIGURE)
	$(COMPILE)

node_modules/.package-lock.json: package-lock.json
	scripts/install-packages node
	npm ci --ignore-scripts --no-audit --no-fund

build-tests: node_modules/.package-lock.json
	scripts/install-packages build test
	$(CONFIGURE) -DRANKTRACE_TESTS=ON
	$(COMPILE)

demo: build
	scripts/demo $(BUILD)

test: build-tests
	ctest --test-dir $(BUILD) --parallel 2 --output-on-failure

lint: build-tests
	scripts/install-packages lint
	scripts/lint $(BUILD)

sanitize: build-tests
	scripts/install-packages sanitize
	scripts/sanitize $(BUILD)
	scripts/thread-sanitize $(BUILD)

fuzz: build-tests
	scripts/install-packages sanitize
	scripts/sanitize $(BUILD) --seconds 600 --keep $(BUILD)-sanitize/corpus

bench: build-tests
	scripts/install-packages bench
	status=0; for name in recorder regions score analysis paraver view replay tasks; do \
	    $(PYTHON) -B bench/$$name.py --build $(BUILD) || status=1; done; exit $$status

test-slurm: build-tests
	scripts/install-packages slurm
	RANKTRACE_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest -v tests/system/slurm.py

test-builds: build-tests
	scripts/install-packages builds
	RANKTRACE_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest -v \
	    tests/system/builds.py tests/system/aarch64.py

reference: build
	scripts/command-reference $(BUILD)/bin/ranktrace > docs/commands.md

package: build
	scripts/install-packages package
	$(CONFIGURE)
	cd $(BUILD) && cpack

install: build
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)
