# Tests, linters and the demo. Nothing here is needed to build or install.
.PHONY: check check-all check-slow check-unit check-host check-vm test-programs lint demo bench mutate audit prove
.PHONY: fixtures runtime-fixtures

# To run only some: make check TESTS='tests/jail.bats tests/hosts.bats'
TESTS = $(wildcard tests/*.bats)
# The longest first, so that no core is idle at the end.
SLOW_TESTS = $(filter-out $(LEAVE_OUT),$(shell ls -S tests/slow/*.bats))
SANITIZE = -g -O1 -U_FORTIFY_SOURCE -fsanitize=address,undefined -fno-sanitize-recover=all
PROBES = $(patsubst %,build/probes/%,sh.so pong.so inspect.so nomain.so stubborn.so confinement.so \
	pong syscalls)

# The launcher's parser and the whole jail builder, with what would leave the process sent to
# tests/unit/harness.c, and what would ask the host sent to tests/unit/made-up-host.c.
HARNESSED = tests/unit/harness.c tests/unit/made-up-host.c validate.c helpers/supervisor/checks.c \
	$(filter-out %/main.c,$(jail-builder_SOURCES))
HARNESS_HEADERS = $(wildcard tests/unit/*.h) $(HEADERS)
CAUGHT = $(patsubst %,-Wl$(comma)--wrap=%,exit fprintf vasprintf reallocarray close_range socket sendto \
	stat64 lstat64 statx realpath access open64 openat64 syscall nftw64 mkdir mkdirat chmod fork execve \
	getpwuid measure_home location_of shows_folder)
comma = ,

C_UNIT_TESTS = build/validate-test build/helpers-test
UNIT_NEEDS = $(C_UNIT_TESTS) build/plan build/admin/mcp_admin/system/config.py
PYTEST = env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(PYTHON) -B -m pytest -q -p no:cacheprovider tests/unit

FIXTURES = build/tests/rust.so build/tests/python/bin/uv tests/node_modules/.package-lock.json \
	tests/librechat/node_modules/.package-lock.json

-include tests/runtimes.mk

# Debian 12's own kernel has cgroup v2, but Landlock's scopes came with this one.
RUNTIMES_WITH_SCOPES = env EVERY_PROFILE=yes KERNEL=linux-image-6.12-amd64 FILES=tests/vm/runtimes.bats \
	tests/vm/run

fixtures: $(UNIT_NEEDS) $(FIXTURES)
runtime-fixtures: $(RUNTIME_FIXTURES)

check: $(UNIT_NEEDS) $(FIXTURES)
	@tests/tally $(C_UNIT_TESTS) '$(PYTEST) --tap' 'tests/lab/run $(TESTS)'

check-all: $(UNIT_NEEDS) $(FIXTURES) $(RUNTIME_FIXTURES)
	@tests/tally $(C_UNIT_TESTS) '$(PYTEST) --tap' 'tests/lab/run $(SLOW_TESTS) $(TESTS)' \
		'env EVERY_PROFILE=yes tests/vm/run' '$(RUNTIMES_WITH_SCOPES)' 'env SUITE=crowded tests/vm/run'

check-slow: $(FIXTURES) $(RUNTIME_FIXTURES)
	@tests/tally 'tests/lab/run $(SLOW_TESTS)'

# The sanitizers must be loaded first, so they do not start behind fakeroot's library.
check-unit: $(UNIT_NEEDS)
	for test in $(C_UNIT_TESTS); do env -u LD_PRELOAD $$test || exit; done
	$(PYTEST)

check-host: $(FIXTURES)
	tests/lab/enter bats --print-output-on-failure $(BATS_FLAGS) $(TESTS)

check-vm: $(FIXTURES) $(RUNTIME_FIXTURES)
	@tests/tally 'tests/vm/run $(BATS_FLAGS)'

demo:
	@tests/lab/enter tests/demo

test-programs: $(PROBES)

build/validate-test: tests/unit/validate-test.c $(HARNESSED) $(HARNESS_HEADERS)
	$(CC) $(LANGUAGE) $(CORE_FLAGS) $(SANITIZE) -o $@ $(filter %.c,$^) $(CAUGHT) -lcmocka -ljansson

build/helpers-test: tests/unit/helpers-test.c lib/hosts.c helpers/logger/rate-limit.c $(HEADERS)
	$(CC) $(LANGUAGE) $(CORE_FLAGS) $(SANITIZE) -o $@ $(filter %.c,$^) -lcmocka

build/probes/%.so: tests/probes/%.c
	@mkdir -p $(@D)
	$(LIBRARY)

build/probes/%: tests/probes/%.c
	@mkdir -p $(@D)
	$(COMPILE) -Iplugins -o $@ $< $(LINK)

build/tests/rust.so: tests/probes/hello.rs
	@mkdir -p $(@D)
	rustc --crate-type=cdylib -o $@ $<

# A Python outside /usr, with the official SDK and uv. The lab mounts it at /opt/python.
build/tests/python/bin/uv:
	rm -rf build/tests/python && mkdir -p build/tests
	if command -v micromamba >/dev/null; then \
		micromamba create -qy --always-copy -p "$$PWD/build/tests/python" --relocate-prefix /opt/python \
			-c conda-forge python=3.14 mcp=1.28 cryptography uv; \
	else \
		/usr/bin/python3 -m venv build/tests/python && \
		build/tests/python/bin/pip install -q 'mcp==1.28.*' uv; \
	fi
	build/tests/python/bin/python -m compileall -qq -j0 -x site-packages/ build/tests/python/lib || true
	chmod -R a+rX,go-w build/tests/python

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts

C_SOURCES = $(wildcard *.c lib/*.c helpers/*/*.c scripts/*.c plugins/*.c)
# The proof's stand-ins for libc are for Frama-C alone, which checks them as it reads them.
STAND_INS = $(addprefix tests/proof/,built-in.c kernel.c launches.c libc.c)
C_TESTS = $(filter-out $(STAND_INS),$(wildcard tests/*/*.c))
SCRIPTS = $(shell grep -rlE '^\#(!/bin/(ba)?sh|!/usr/bin/env bats| shellcheck shell)' \
	--exclude-dir=node_modules .ci admin iptables packaging scripts tests)

build/tests/ruff/bin/ruff:
	$(call conda,build/tests/ruff) ruff >/dev/null

lint: all build/tests/ruff/bin/ruff
	@clang-format --dry-run -Werror $(C_SOURCES) $(C_TESTS) $(STAND_INS) $(filter-out build/%,$(HEADERS)) \
		$(wildcard plugins/*.h tests/*/*.h)
	@printf '%s\n' $(C_SOURCES) $(C_TESTS) | xargs -P2 -I{} \
		clang-tidy --quiet {} -- $(LANGUAGE) $(CORE_FLAGS) -Iplugins
	@printf '%s\n' $(C_SOURCES) | xargs -P2 -I{} sh -c \
		'gcc $(LANGUAGE) $(CORE_FLAGS) -O2 -Werror -fanalyzer -c -o /dev/null {} && \
		clang $(LANGUAGE) $(CORE_FLAGS) -Werror -fsyntax-only {}'
	@shellcheck -x $(SCRIPTS)
	pyflakes3 tests/*.py tests/*/*.py
	for script in tests/*.mjs tests/servers/*js admin/*/install/steps/*js; do node --check $$script || exit; done
	build/tests/ruff/bin/ruff check --quiet --no-cache .
	build/tests/ruff/bin/ruff format --check --quiet --no-cache admin tests/unit
	mypy --strict --cache-dir=build/mypy admin
	mandoc -Tlint -Wwarning $(MANUALS:%=build/%)

bench: tests/node_modules/.package-lock.json tests/bench/node_modules/.package-lock.json
	@tests/lab/enter tests/bench/run $(BENCH)

prove: build/config.h
	@tests/tally 'tests/proof/run $(launcher_SOURCES)'

mutate: $(FIXTURES)
	@tests/mutate/run $(MUTANTS)

include tests/fuzz/fuzz.mk

audit: launcher loader $(HELPERS)
	@LAUNCHER='$(launcher_SOURCES)' BUILDER='$(jail-builder_SOURCES)' \
		HELPERS='$(supervisor_SOURCES) $(logger_SOURCES) $(relay_SOURCES) $(inbound_SOURCES)' \
		ROOTS_HELPERS='$(shares_SOURCES) $(plan_SOURCES)' tests/audit/run
-include tests/real-servers/real-servers.mk
