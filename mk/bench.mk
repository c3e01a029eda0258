# `make demo`, `make bench [AWFY=DIR]` and `make bench-layout`. See docs/benchmarks.md.

# Options for every `tvm bench` below, such as BENCH_FLAGS='--runs=1 --only=tier0,random'.
BENCH_FLAGS ?=
BENCH = $(BUILD)/tvm bench --timeout=60 --peer=lua5.4 --peer=luajit $(BENCH_FLAGS)
# AWFY names a checkout of Are We Fast Yet, or its Lua folder.
AWFY_LUA = $(realpath $(dir $(firstword \
               $(wildcard $(AWFY)/harness.lua $(AWFY)/benchmarks/Lua/harness.lua))))
SUITES ?= programs libraries $(if $(AWFY),awfy)

.PHONY: demo bench bench-layout
demo:
	@$(INSTALL_PACKAGES) build
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@scripts/demo.sh $(BUILD)/tvm $(BUILD)/demo

bench:
	$(if $(filter awfy,$(SUITES)),$(if $(AWFY_LUA),,\
	    $(error AWFY='$(AWFY)' holds neither harness.lua nor benchmarks/Lua/harness.lua)))
	@$(INSTALL_PACKAGES) build peers libraries
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@status=0; for suite in $(SUITES); do \
	    printf '\n== %s ==\n' $$suite; \
	    AWFY='$(AWFY_LUA)' $(BENCH) $$([ $$suite = awfy ] && echo --status-only) \
	        --suite=bench/$$suite.suite || status=1; \
	done; exit $$status

bench-layout: $(BUILD)/bench-layout
	$<

$(BUILD)/bench-layout: $(call objects,$(call sources,bench/layout) vm/base.c)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lm

# CASES is a Lua pattern for the names in bench/constructs/cases.lua.
.PHONY: bench-constructs
bench-constructs:
	@$(INSTALL_PACKAGES) build peers
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@lua5.4 bench/constructs/run.lua '$(CASES)' lua5.4 luajit '$(BUILD)/tvm --max-tier=0' \
	    '$(BUILD)/tvm --no-background'

.PHONY: bench-static
bench-static: all
	@$(INSTALL_PACKAGES) libraries
	@scripts/static_gain.sh $(BUILD)/tvm
