# `make fuzz SEEDS=1:5000` or `make fuzz SEEDS=2h` compares tvm with lua5.4 on generated programs.
# See docs/testing.md.

SEEDS ?= 20m
# Options of tests/generator/fuzz.lua, such as FUZZ_FLAGS='--every=10 --shrink=600'.
FUZZ_FLAGS ?=

.PHONY: fuzz
fuzz:
	@$(INSTALL_PACKAGES) build test
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@lua5.4 tests/generator/fuzz.lua --jobs=$(CORES) --output=$(BUILD)/fuzz $(FUZZ_FLAGS) \
	    $(BUILD)/tvm $(SEEDS)
