# make            the library and build/flatlimit
# make demo       the main job, with pictures in build/
# make test       the Check suites and the end-to-end cases
# make soak       random problems against mpmath; SOAK='COUNT FIRST_SEED'
# make figures    the gallery, in build/gallery/
# make bench      timings beside the peers
# make clients    NumPy, scikit-learn and SciPy through the reference suite
# make fuzz       the parsers under libFuzzer; FUZZ_SECONDS for each
# make install    under PREFIX, perhaps below DESTDIR; `make uninstall` undoes it
# make dist       the source tarball
# make lint       formatters, linters and the order of includes; `make format` rewrites the C files
#
# Each target installs what it lacks: see scripts/setup. BUILD=dir builds elsewhere, and SANITIZE
# takes a list for -fsanitize.

BUILD ?= build
DEPS ?= $(CURDIR)/.deps
CFLAGS ?= -O3 -g
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600
LLVM = $(CURDIR)/scripts/llvm
export CC CXX DEPS
CALLERS_PATH := $(PATH)
export PATH := $(PATH):$(DEPS)/bin:$(DEPS)/tools/bin
ifeq ($(filter -j% --jobserver%,$(MAKEFLAGS))$(MAKELEVEL),0)
MAKEFLAGS += -j$(shell getconf _NPROCESSORS_ONLN)
endif

# GCC takes FLINT's one-element array types for their first member, hence the two stringop flags.
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
           -Wformat=2 -Wno-format-nonliteral -Wno-missing-field-initializers \
           -Wno-stringop-overread -Wno-stringop-overflow -Wno-unknown-warning-option $(WERROR)
LANGUAGE = -std=c23 -D_XOPEN_SOURCE=700 -D_DARWIN_C_SOURCE -pthread -Iinclude $(library_CFLAGS)
SANITIZERS = $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -DFLAT_SANITIZED)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -fno-fast-math -MMD -MP
LINK = $(CC) $(SANITIZERS) $(LDFLAGS)
ifeq ($(shell uname),Darwin)
SHARED_FLAGS = -Wl,-install_name,$(PREFIX)/lib/$(SONAME)
else
# The library stays loaded after dlclose, since its workers and ending threads run its code.
SHARED_FLAGS = -Wl,-soname,$(SONAME) -Wl,--exclude-libs,ALL -Wl,-z,nodelete
endif

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
CLI_SOURCES = $(wildcard src/cli/*.c)
LIBRARY_SOURCES = $(filter-out $(CLI_SOURCES),$(wildcard src/*/*.c src/*/*/*.c))
FUZZ_SOURCES = $(wildcard tests/fuzz/*.c)
HOST_SOURCES = $(wildcard tests/host/*.c)
TEST_SOURCES = $(filter-out $(FUZZ_SOURCES) $(HOST_SOURCES),$(wildcard tests/*.c tests/*/*.c))
EXPERIMENT_SOURCES = $(wildcard experiments/*/*.c)
C_SOURCES = $(LIBRARY_SOURCES) $(CLI_SOURCES) $(TEST_SOURCES) $(FUZZ_SOURCES) $(HOST_SOURCES) \
    $(EXPERIMENT_SOURCES)
C_FILES = $(C_SOURCES) $(wildcard include/*/*.h src/*.h src/*/*.h src/*/*/*.h tests/*.h tests/*/*.h experiments/*/*.cpp)
SHELL_FILES = .ci/run $(filter-out %.toml %.mk,$(wildcard scripts/*)) $(wildcard experiments/*.sh experiments/*/*.sh tests/*/*.sh)
PROGRAM = $(BUILD)/flatlimit
LIBRARY = $(BUILD)/libflatlimit.a
VERSION := $(shell sed -n 's/.*FLAT_VERSION "\(.*\)"/\1/p' include/flatlimit/runtime.h)
# Raise it when compiled callers no longer fit; docs/library.md has the rule.
SONAME = libflatlimit.so.1
SHARED = $(BUILD)/$(SONAME).$(VERSION)

.PHONY: all demo test soak figures bench lint layers format clean need-plot need-lint need-soak need-peers need-fuzz clients fuzz
.DELETE_ON_ERROR:

all: $(PROGRAM) $(SHARED)

ifeq ($(filter clean dist uninstall,$(MAKECMDGOALS)),)
-include $(BUILD)/library.mk
-include $(patsubst %.c,$(BUILD)/%.d,$(C_SOURCES))
endif
ifneq ($(filter test lint %/check,$(MAKECMDGOALS)),)
-include $(BUILD)/test.mk
endif
ifneq ($(filter bench,$(MAKECMDGOALS)),)
-include $(BUILD)/bench.mk
endif

# One after the other, since package managers take a lock.
$(BUILD)/test.mk: $(BUILD)/library.mk
$(BUILD)/bench.mk: $(BUILD)/library.mk | need-peers
$(BUILD)/library.mk $(BUILD)/test.mk $(BUILD)/bench.mk: $(BUILD)/%.mk: scripts/setup
	@mkdir -p $(@D)
	@scripts/setup $* $@

need-plot need-lint need-soak need-peers need-fuzz: need-%: $(BUILD)/library.mk
	@scripts/setup $*

# Only the library and its tests see the private headers.
$(call objects,$(LIBRARY_SOURCES)): INCLUDES = -Isrc -fPIC -fvisibility=hidden -fno-semantic-interposition \
    -include src/exports.h -DFLAT_TOOLS='"$(DEPS)/tools/bin"'
$(call objects,$(TEST_SOURCES) $(FUZZ_SOURCES)): INCLUDES = -Isrc -Itests $(test_CFLAGS)

# CPU affinity and dlsym's special handles are not in POSIX.
GNU_SOURCES = src/cli/process.c src/core/blas.c src/core/threads.c $(HOST_SOURCES)
$(call objects,$(GNU_SOURCES)) $(addprefix tidy/,$(GNU_SOURCES)): LANGUAGE += -D_GNU_SOURCE

$(BUILD)/%.o: %.c $(BUILD)/library.mk
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(COMPILE) $(INCLUDES) -c $< -o $@

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(SHARED): $(call objects,$(LIBRARY_SOURCES))
	@echo "link $@"
	@$(LINK) -shared $(SHARED_FLAGS) $^ -o $@ $(library_LIBS)

$(PROGRAM): $(call objects,$(CLI_SOURCES)) $(LIBRARY)
	@echo "link $@"
	@$(LINK) $^ -o $@ $(library_LIBS)

$(BUILD)/check: $(call objects,$(TEST_SOURCES)) $(LIBRARY)
	@$(LINK) $^ -o $@ $(library_LIBS) $(test_LIBS)

$(BUILD)/example: $(BUILD)/experiments/api/example.o $(LIBRARY)
	@$(LINK) $^ -o $@ $(library_LIBS)

HOSTS = $(addprefix $(BUILD)/tests/host/,host nulls)
$(HOSTS): %: %.o $(LIBRARY)
	@$(LINK) $^ -o $@ $(library_LIBS)

$(BUILD)/tests/host/no_threads.so: tests/host/no_threads.c $(BUILD)/library.mk
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -shared -fPIC $< -o $@

$(BUILD)/flint_peer: $(BUILD)/experiments/bench/flint_peer.o $(LIBRARY)
	@$(LINK) $^ -o $@ $(library_LIBS)

EIGEN_PEERS = $(patsubst experiments/bench/%.cpp,$(BUILD)/%,$(wildcard experiments/bench/*.cpp))
$(EIGEN_PEERS): $(BUILD)/%: experiments/bench/%.cpp $(BUILD)/bench.mk
	$(CXX) -std=c++23 -O3 -DNDEBUG $(bench_CFLAGS) $< -o $@ $(bench_LIBS) -lmpfr -lgmp

test: $(PROGRAM) $(SHARED) $(BUILD)/check $(BUILD)/example $(HOSTS) \
    $(BUILD)/tests/host/no_threads.so need-plot
	$(BUILD)/check
	FLAT_BUILD=$(BUILD) FLAT_SANITIZE=$(SANITIZE) python3 -B -m unittest discover -s tests/cli

soak: $(PROGRAM) need-soak
	@$$(scripts/python-with mpmath,gmpy2) -B tests/soak/soak.py $(PROGRAM) $(SOAK)

demo: $(PROGRAM) need-plot
	@experiments/demo.sh $(PROGRAM) $(BUILD)

figures: $(PROGRAM) need-plot
	@experiments/gallery.sh $(PROGRAM) $(BUILD)/gallery

bench: $(PROGRAM) $(BUILD)/flint_peer $(EIGEN_PEERS)
	@$$(scripts/python-with mpmath,gmpy2,sklearn) -B experiments/bench/bench.py $(BUILD) $(BENCH)

clients: $(PROGRAM) need-plot need-peers
	@experiments/clients.sh $(PROGRAM) $(BUILD)/clients

# Loops over empty lists add 0 to NULL, which C2y allows and only clang reports.
fuzz: need-fuzz
	@$(MAKE) $(BUILD)/fuzz/fuzzer BUILD=$(BUILD)/fuzz CC='$(LLVM) clang' \
	    CFLAGS='-O1 -g -fno-sanitize=pointer-overflow' \
	    SANITIZE=fuzzer-no-link,address,undefined
	@tests/fuzz/run.sh $(BUILD)/fuzz $(FUZZ_SECONDS)

$(BUILD)/fuzzer: $(call objects,$(FUZZ_SOURCES)) $(LIBRARY)
	@$(LINK) -fsanitize=fuzzer $^ -o $@ $(library_LIBS)

include scripts/install.mk

TIDY_TARGETS = $(addprefix tidy/,$(C_SOURCES))
.PHONY: $(TIDY_TARGETS)
$(TIDY_TARGETS): tidy/%: need-lint
	@$(LLVM) clang-tidy --quiet $* -- $(LANGUAGE) -Isrc -Itests $(test_CFLAGS) 2>/dev/null

layers:
	scripts/check-layers src

lint: need-lint layers $(TIDY_TARGETS)
	@$(LLVM) clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(SHELL_FILES)
	ruff check --no-cache --config scripts/ruff.toml experiments tests
	ruff format --no-cache --config scripts/ruff.toml --check experiments tests
	mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy experiments

format: need-lint
	@$(LLVM) clang-format -i $(C_FILES)
	ruff format --no-cache --config scripts/ruff.toml experiments tests

clean:
	rm -rf $(BUILD)
