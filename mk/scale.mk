# `make bench-scale [CASES='loads coroutines']` measures large inputs. See docs/memory.md.

.PHONY: bench-scale
bench-scale:
	@$(INSTALL_PACKAGES) build peers
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@lua5.4 bench/scale/measure.lua $(BUILD)/tvm $(CASES)
