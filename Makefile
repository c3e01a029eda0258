# `make` builds build/tvm and its worker, and installs nothing.

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes
# Lua's integers wrap, its floats are never fused, and the heap reuses memory across types.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -fwrapv -ffp-contract=off -fno-math-errno \
            -fno-strict-aliasing -U_FORTIFY_SOURCE -fcf-protection=none -fno-stack-protector
# Loading as a pair two fields that were just stored one by one stalls the processor.
LANGUAGE += -fno-tree-slp-vectorize
# One set of objects serves tvm and the shared library. Since its symbols are hidden, the linker
# gives tvm the same direct calls as without -fPIC.
SHAREABLE := -fPIC -fvisibility=hidden

# No target may use the user's code cache.
export TVM_CACHE := off

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

WORKER_SOURCES := $(call sources,jit/gccjit)
CORE_SOURCES := $(filter-out $(WORKER_SOURCES),$(call sources,vm profiler predictor jit))
CLI_SOURCES := $(call sources,cli)
API_SOURCES := $(call sources,vm/api embed)
API_VERSION := -Wl,--version-script=vm/api/symbols.map

.PHONY: all clean
all: $(BUILD)/tvm $(BUILD)/tvm-jit

$(BUILD)/libtvm.a: $(call objects,$(CORE_SOURCES))
	$(RM) $@ && $(AR) rcs $@ $^

# Jansson and libcsv are static, since each shared library slows the start of every run. C modules
# find Lua's API in the executable, so all of that is linked in.
$(BUILD)/tvm: $(call objects,$(CLI_SOURCES) $(API_SOURCES)) $(BUILD)/libtvm.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(API_VERSION) '-Wl,--export-dynamic-symbol=lua*' \
	    -Wl,--build-id -l:libjansson.a -l:libcsv.a -lm

$(BUILD)/tvm-jit: $(call objects,$(WORKER_SOURCES) vm/base.c)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lgccjit

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(SHAREABLE) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
include $(sort $(wildcard mk/*.mk))

# The handlers call each other, so those calls must be jumps whatever CFLAGS says.
$(BUILD)/vm/interpreter/%.o: override CFLAGS += -O2 -foptimize-sibling-calls
$(BUILD)/jit/runtime/%.o: override CFLAGS += -O2 -foptimize-sibling-calls
