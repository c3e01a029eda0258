# `make` builds build/tvm and its worker, and installs nothing.

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes
# Lua's integers wrap, its floats are never fused, and the heap reuses memory across types.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -fwrapv -ffp-contract=off -fno-math-errno \
            -fno-strict-aliasing -U_FORTIFY_SOURCE -fcf-protection=none -fno-stack-protector

# No target may use the user's code cache.
export TVM_CACHE := off

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

WORKER_SOURCES := $(call sources,jit/gccjit)
CORE_SOURCES := $(filter-out $(WORKER_SOURCES),$(call sources,vm profiler predictor jit))
CLI_SOURCES := $(call sources,cli)

.PHONY: all clean
all: $(BUILD)/tvm $(BUILD)/tvm-jit

$(BUILD)/libtvm.a: $(call objects,$(CORE_SOURCES))
	$(RM) $@ && $(AR) rcs $@ $^

# Jansson and libcsv are static, since each shared library slows the start of every run.
$(BUILD)/tvm: $(call objects,$(CLI_SOURCES)) $(BUILD)/libtvm.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--build-id -l:libjansson.a -l:libcsv.a -lm

$(BUILD)/tvm-jit: $(call objects,$(WORKER_SOURCES) vm/base.c)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lgccjit

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
include $(wildcard mk/*.mk)

# The handlers call each other, so those calls must be jumps whatever CFLAGS says.
$(BUILD)/vm/interpreter/%.o: override CFLAGS += -O2 -foptimize-sibling-calls
$(BUILD)/jit/runtime/%.o: override CFLAGS += -O2 -foptimize-sibling-calls
