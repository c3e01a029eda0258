# C modules for the tests. They find Lua's API in whichever program loads them.

$(BUILD)/modules/%.so: tests/api/%.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -O2 -g -fPIC -shared -o $@ $<

.PHONY: api-tests
api-tests: $(BUILD)/modules/probe.so
