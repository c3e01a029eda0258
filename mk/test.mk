# `make test` runs everything. `make test TESTS='tests/lua/a/b.lua build/unit-tests'` runs some.

UNIT_TESTS := $(BUILD)/unit-tests
UNIT_TEST_OBJECTS := $(call objects,$(filter-out tests/fuzz/%,$(call sources,tests)))
TEST_SCRIPTS := $(filter-out tests/lua/check.lua,$(sort $(shell find tests/lua -name '*.lua')))
TEST_WORKLOADS := $(sort $(wildcard examples/*.lua bench/programs/*.lua bench/libraries/*.lua))
TESTS ?= $(UNIT_TESTS) $(TEST_SCRIPTS) $(TEST_WORKLOADS) tests/generator

.PHONY: test
test:
	@$(INSTALL_PACKAGES) build test libraries
	@$(MAKE) $(SUBMAKE_FLAGS) all $(filter $(UNIT_TESTS),$(TESTS))
	@scripts/test.sh $(BUILD)/tvm $(TESTS)

$(UNIT_TESTS): $(UNIT_TEST_OBJECTS) $(call objects,$(filter-out cli/main.c,$(CLI_SOURCES))) \
               $(BUILD)/libtvm.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcriterion -ljansson -lcsv -lm
