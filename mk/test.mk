# `make test` runs everything. `make test TESTS='tests/lua/a/b.lua build/unit-tests'` runs some.

UNIT_TESTS := $(BUILD)/unit-tests
UNIT_TEST_OBJECTS := $(call objects,$(filter-out tests/fuzz/% tests/api/%,$(call sources,tests)))
TEST_SCRIPTS := $(filter-out tests/lua/check.lua,$(sort $(shell find tests/lua -name '*.lua')))
TEST_WORKLOADS := $(sort $(wildcard examples/*.lua bench/programs/*.lua bench/libraries/*.lua))
TEST_PROGRAMS := $(TEST_SCRIPTS) $(TEST_WORKLOADS) tests/generator
RACE_TESTS := $(addprefix races/,$(UNIT_TESTS) $(filter tests/lua/threads/%,$(TEST_SCRIPTS)))
SANITIZED := $(BUILD)/sanitized
SANITIZED_TESTS := $(SANITIZED)/heap-tests $(addprefix sanitized/,$(TEST_PROGRAMS))
TESTS ?= $(UNIT_TESTS) $(TEST_PROGRAMS) $(wildcard tests/api/*.sh) $(SANITIZED_TESTS) $(RACE_TESTS)

SANITIZED_CFLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: test sanitized
test:
	@$(INSTALL_PACKAGES) build test libraries
	@$(MAKE) $(SUBMAKE_FLAGS) all api-tests $(filter $(UNIT_TESTS),$(TESTS:races/%=%)) \
	    $(if $(filter sanitized/% $(SANITIZED)/%,$(TESTS)),sanitized) $(if $(filter races/%,$(TESTS)),races)
	@scripts/test.sh $(BUILD)/tvm $(TESTS)

# It shares the ordinary worker, whose time and memory are nearly all libgccjit's.
sanitized: $(BUILD)/tvm-jit
	@$(MAKE) --no-print-directory BUILD=$(SANITIZED) CFLAGS='$(SANITIZED_CFLAGS)' \
	    HANDLER_CFLAGS='--param=asan-stack=0 -fno-sanitize-address-use-after-scope' \
	    $(SANITIZED)/tvm $(SANITIZED)/heap-tests
	@ln -sf ../tvm-jit $(SANITIZED)/tvm-jit

# A function whose locals have red zones makes no tail calls, and the handlers must.
$(BUILD)/vm/interpreter/%.o $(BUILD)/jit/runtime/%.o: override CFLAGS += $(HANDLER_CFLAGS)

$(UNIT_TESTS): $(UNIT_TEST_OBJECTS) $(call objects,$(filter-out cli/main.c,$(CLI_SOURCES))) \
               $(BUILD)/libtvm.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcriterion -ljansson -lcsv -lm

# The unit tests that are worth a sanitized build.
$(BUILD)/heap-tests: $(call objects,$(call sources,tests/vm/gc)) $(BUILD)/libtvm.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcriterion -ljansson -lcsv -lm
