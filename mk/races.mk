# ThreadSanitizer's build, which `make test` uses for the tests of threads. It shares the ordinary
# worker. Its record of calls is off: that would forbid the handlers' tail calls, and cannot follow
# coroutines. So a report names the two accesses, but not their callers.

RACES := $(BUILD)/races
RACES_CFLAGS := -O1 -g1 -fsanitize=thread --param=tsan-instrument-func-entry-exit=0

.PHONY: races
races: $(BUILD)/tvm-jit
	@$(MAKE) --no-print-directory BUILD=$(RACES) CFLAGS='$(RACES_CFLAGS)' $(RACES)/tvm
	@ln -sf ../tvm-jit $(RACES)/tvm-jit
