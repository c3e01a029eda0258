# libgccjit's header and link library lie among GCC's own files, where only that same GCC looks.
# These flags let any other compiler or tool find them.

GCCJIT_INCLUDE = -idirafter $(shell gcc -print-file-name=include)

$(BUILD)/jit/gccjit/%.o: LANGUAGE += $(GCCJIT_INCLUDE)
$(BUILD)/tvm-jit: override LDFLAGS += -L$(dir $(shell gcc -print-file-name=libgccjit.so))

# A tool for tuning the worker: see docs/worker.md.
$(BUILD)/compile-time: $(call objects,bench/compile_time.c jit/worker.c vm/base.c) | $(BUILD)/tvm-jit
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^
