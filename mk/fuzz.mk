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

# `make fuzz-parser`, and so on, runs a libFuzzer target of tests/fuzz. `make fuzz-targets` runs all.
FUZZ_TARGETS := parser chunk pattern pack profile
FUZZ_SECONDS ?= 1200
FUZZ_CORPUS ?= $(BUILD)/corpus
FUZZERS := $(BUILD)/fuzzers
# Unlike gcc, clang does not tell the code that it is sanitized. Its check of pointer arithmetic
# objects to NULL + 0, which is how an empty vector ends.
FUZZER_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
                 -fno-sanitize=pointer-overflow -D__SANITIZE_ADDRESS__
FUZZ_LENGTH_parser := 1024
FUZZ_LENGTH_chunk := 4096
FUZZ_LENGTH_pattern := 160
FUZZ_LENGTH_pack := 160
FUZZ_LENGTH_profile := 4096

.PHONY: fuzzers fuzz-targets $(FUZZ_TARGETS:%=fuzz-%)
fuzzers:
	@$(INSTALL_PACKAGES) build fuzz
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@mkdir -p $(FUZZERS) && touch -a $(FUZZERS)/packages-found
	@$(MAKE) $(SUBMAKE_FLAGS) BUILD=$(FUZZERS) CC=clang WARNINGS= CFLAGS='$(FUZZER_CFLAGS)' \
	    $(FUZZ_TARGETS:%=$(FUZZERS)/%-fuzzer)

$(FUZZ_TARGETS:%=$(BUILD)/%-fuzzer): $(BUILD)/%-fuzzer: $(BUILD)/tests/fuzz/%.o \
                                     $(BUILD)/tests/fuzz/target.o $(BUILD)/renamed-vm.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(filter %.a,$^) -llua5.4 -ljansson -lm

# The targets compare tvm with liblua5.4, so tvm's own C API must go by other names.
$(BUILD)/renamed-vm.a: $(call objects,$(call sources,vm))
	$(RM) $@ && $(AR) rcs $@ $^
	nm --defined-only --extern-only $^ | awk '$$3 ~ /^lua/ { print $$3, "tvm_" $$3 }' >$@.names
	objcopy --redefine-syms=$@.names $@

$(BUILD)/profile-fuzzer: $(call objects,$(addprefix profiler/,$(addsuffix .c,case_text classifier \
                         distribution layouts profile_file profile_reader profile_writer vocabulary)))

fuzz-targets: $(FUZZ_TARGETS:%=fuzz-%)

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzzers
	@mkdir -p $(FUZZ_CORPUS)/$*
	@$(BUILD)/tvm tests/fuzz/seeds.lua $* $(FUZZ_CORPUS)/$* $(TEST_SCRIPTS) $(TEST_WORKLOADS)
	$(FUZZERS)/$*-fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=$(FUZZ_LENGTH_$*) -timeout=60 \
	    -artifact_prefix=$(FUZZ_CORPUS)/$*- $(FUZZ_CORPUS)/$*
