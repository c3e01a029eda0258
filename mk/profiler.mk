$(BUILD)/cli/page.o: $(wildcard cli/pages/*)

# The sampler unwinds with libgcc. As a shared library it would slow the start of every run.
$(BUILD)/tvm: override LDFLAGS += -static-libgcc

# The sampler follows guesses, and recovers from those that lead nowhere.
$(BUILD)/profiler/cpu/stack_walk.o $(BUILD)/profiler/cpu/native_stack.o: \
    override CFLAGS += -fno-sanitize=all

# What sampling and coverage cost: see docs/profiling.md.
.PHONY: bench-profiler
bench-profiler: all
	$(if $(AWFY_LUA),,$(error AWFY must name a checkout of Are We Fast Yet))
	@cd '$(AWFY_LUA)' && $(abspath $(BUILD))/tvm $(abspath bench/profiler_cost.lua) $(abspath $(BUILD))/tvm
