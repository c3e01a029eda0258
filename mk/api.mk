# C modules for the tests and the benchmark. They find Lua's API in whichever program loads them.

$(BUILD)/modules/probe.so: tests/api/probe.c
$(BUILD)/modules/crossing.so: bench/api/crossing.c
$(BUILD)/modules/probe.so $(BUILD)/modules/crossing.so: | $(BUILD)/packages-found
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -O2 -g -fPIC -shared -o $@ $^

.PHONY: api-tests bench-api
api-tests: $(BUILD)/modules/probe.so

# See docs/embedding.md.
bench-api:
	@$(INSTALL_PACKAGES) build peers
	@$(MAKE) $(SUBMAKE_FLAGS) all $(BUILD)/modules/crossing.so
	@LUA_CPATH='$(BUILD)/modules/?.so' lua5.4 bench/api/run.lua lua5.4 '$(BUILD)/tvm --max-tier=0' \
	    $(BUILD)/tvm
