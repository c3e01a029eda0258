# `make library` builds libtvm, shared and static, from the objects of tvm. See docs/embedding.md.

LIBRARY := $(BUILD)/lib
SONAME := libtvm.so.0
LIBRARY_NEEDS := -ljansson -lcsv -lm

.PHONY: library
library: $(LIBRARY)/libtvm.so $(LIBRARY)/libtvm.a $(BUILD)/tvm-jit

$(BUILD)/cli.a: $(call objects,$(filter-out cli/main.c,$(CLI_SOURCES)))
	$(RM) $@ && $(AR) rcs $@ $^

# One object with only the API's names global, so that no other can clash with a host's.
$(LIBRARY)/tvm.o: $(call objects,$(API_SOURCES)) $(BUILD)/cli.a $(BUILD)/libtvm.a
	@mkdir -p $(@D)
	$(LD) -r -o $@.whole $^
	objcopy --wildcard --keep-global-symbol='lua*' --keep-global-symbol='tvm_*' $@.whole $@
	@$(RM) $@.whole

$(LIBRARY)/libtvm.a: $(LIBRARY)/tvm.o
	$(RM) $@ && $(AR) rcs $@ $^

$(LIBRARY)/libtvm.so: $(LIBRARY)/tvm.o vm/api/symbols.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $(LIBRARY)/$(SONAME) $< $(API_VERSION) \
	    -Wl,-soname,$(SONAME),--build-id,-Bsymbolic-functions,--no-undefined $(LIBRARY_NEEDS)
	ln -sf $(SONAME) $@
