# libgccjit's header and link library lie among GCC's own files, where only that same GCC looks.
# These flags let any other compiler or tool find them.

GCCJIT = $(shell scripts/gccjit.sh)
GCCJIT_INCLUDE = -idirafter $(GCCJIT)/include

$(BUILD)/jit/gccjit/%.o: LANGUAGE += $(GCCJIT_INCLUDE)
$(BUILD)/tvm-jit: override LDFLAGS += -L$(GCCJIT)

# A tool for tuning the worker: see docs/worker.md.
$(BUILD)/compile-time: $(call objects,bench/compile_time.c jit/worker.c vm/base.c) | $(BUILD)/tvm-jit
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^
