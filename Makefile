# make            the library and build/flatlimit
# make demo       the main job, with pictures in build/
# make test       the Check suites and the end-to-end cases
# make soak       random problems against mpmath; SOAK='COUNT FIRST_SEED'
# make figures    the gallery, in build/gallery/
# make bench      timings beside the peers
# make lint       formatters and linters; `make format` rewrites the C files
#
# Each target installs what it lacks: see scripts/setup. BUILD=dir builds elsewhere, and SANITIZE
# takes a list for -fsanitize.

BUILD ?= build
DEPS ?= $(CURDIR)/.deps
CFLAGS ?= -O3 -g
export CC CXX DEPS
export PATH := $(PATH):$(DEPS)/bin:$(DEPS)/tools/bin
ifeq ($(filter -j%,$(MAKEFLAGS)),)
MAKEFLAGS += -j$(shell getconf _NPROCESSORS_ONLN)
endif

# GCC takes FLINT's one-element array types for their first member, hence the two stringop flags.
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
           -Wformat=2 -Wno-format-nonliteral -Wno-missing-field-initializers \
           -Wno-stringop-overread -Wno-stringop-overflow -Wno-unknown-warning-option $(WERROR)
LANGUAGE = -std=c11 -D_XOPEN_SOURCE=700 -D_DARWIN_C_SOURCE -pthread -Iinclude $(library_CFLAGS)
SANITIZERS = $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -DFLAT_SANITIZED)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -fno-fast-math -MMD -MP
LINK = $(CC) $(SANITIZERS) $(LDFLAGS)

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
CLI_SOURCES = $(wildcard src/cli/*.c)
LIBRARY_SOURCES = $(filter-out $(CLI_SOURCES),$(wildcard src/*/*.c))
TEST_SOURCES = $(wildcard tests/*.c tests/*/*.c)
EXPERIMENT_SOURCES = $(wildcard experiments/*/*.c)
C_SOURCES = $(LIBRARY_SOURCES) $(CLI_SOURCES) $(TEST_SOURCES) $(EXPERIMENT_SOURCES)
C_FILES = $(C_SOURCES) $(wildcard include/*/*.h src/*/*.h tests/*.h experiments/*/*.cpp)
SHELL_FILES = .ci/run scripts/setup scripts/python-with $(wildcard experiments/*.sh experiments/*/*.sh)
PROGRAM = $(BUILD)/flatlimit
LIBRARY = $(BUILD)/libflatlimit.a

.PHONY: all demo test soak figures bench lint format clean need-plot need-lint need-soak need-peers
.DELETE_ON_ERROR:

all: $(PROGRAM)

ifeq ($(filter clean,$(MAKECMDGOALS)),)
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

need-plot need-lint need-soak need-peers: need-%: $(BUILD)/library.mk
	@scripts/setup $*

# Only the library and its tests see the private headers.
$(call objects,$(LIBRARY_SOURCES)): INCLUDES = -Isrc
$(call objects,$(TEST_SOURCES)): INCLUDES = -Isrc -Itests $(test_CFLAGS)

$(BUILD)/%.o: %.c $(BUILD)/library.mk
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(COMPILE) $(INCLUDES) -c $< -o $@

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(PROGRAM): $(call objects,$(CLI_SOURCES)) $(LIBRARY)
	@echo "link $@"
	@$(LINK) $^ -o $@ $(library_LIBS)

$(BUILD)/check: $(call objects,$(TEST_SOURCES)) $(LIBRARY)
	@$(LINK) $^ -o $@ $(library_LIBS) $(test_LIBS)

$(BUILD)/example: $(BUILD)/experiments/api/example.o $(LIBRARY)
	@$(LINK) $^ -o $@ $(library_LIBS)

$(BUILD)/flint_peer: $(BUILD)/experiments/bench/flint_peer.o $(LIBRARY)
	@$(LINK) $^ -o $@ $(library_LIBS)

$(BUILD)/eigen_peer: experiments/bench/eigen_peer.cpp $(BUILD)/bench.mk
	$(CXX) -O3 -DNDEBUG $(bench_CFLAGS) $< -o $@ $(bench_LIBS) -lmpfr -lgmp

test: $(PROGRAM) $(BUILD)/check $(BUILD)/example need-plot
	$(BUILD)/check
	FLAT_BUILD=$(BUILD) python3 -B -m unittest discover -s tests/cli

soak: $(PROGRAM) need-soak
	@$$(scripts/python-with mpmath,gmpy2) -B tests/soak/soak.py $(PROGRAM) $(SOAK)

demo: $(PROGRAM) need-plot
	@experiments/demo.sh $(PROGRAM) $(BUILD)

figures: $(PROGRAM) need-plot
	@experiments/gallery.sh $(PROGRAM) $(BUILD)/gallery

bench: $(PROGRAM) $(BUILD)/eigen_peer $(BUILD)/flint_peer
	@$$(scripts/python-with mpmath,gmpy2,sklearn) -B experiments/bench/bench.py $(BUILD) $(BENCH)

TIDY_TARGETS = $(addprefix tidy/,$(C_SOURCES))
.PHONY: $(TIDY_TARGETS)
$(TIDY_TARGETS): tidy/%: need-lint
	@clang-tidy --quiet $* -- $(LANGUAGE) -Isrc -Itests $(test_CFLAGS) 2>/dev/null

lint: need-lint $(TIDY_TARGETS)
	@clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(SHELL_FILES)
	ruff check --no-cache --config scripts/ruff.toml experiments tests
	ruff format --no-cache --config scripts/ruff.toml --check experiments tests
	mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy experiments

format: need-lint
	@clang-format -i $(C_FILES)
	ruff format --no-cache --config scripts/ruff.toml experiments tests

clean:
	rm -rf $(BUILD)
