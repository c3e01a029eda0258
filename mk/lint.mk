# `make lint` checks everything. `make lint-c FILES='a.c b.h'` checks some C files only.

FILES ?= $(sort $(shell find $(wildcard vm profiler predictor jit cli embed examples tests bench) -name '*.[ch]'))

.PHONY: lint lint-c lint-lua lint-shell
lint:
	@$(INSTALL_PACKAGES) build test lint
	@$(MAKE) --no-print-directory --keep-going lint-lua lint-shell lint-c

lint-c:
	@echo "clang-format and clang-tidy: $(words $(FILES)) files"
	@clang-format --dry-run --Werror $(FILES)
	@printf '%s\n' $(filter %.c,$(FILES)) | \
	    xargs -P $(CORES) -I {} scripts/tidy.sh {} $(LANGUAGE)

lint-lua:
	luacheck --quiet --codes --no-color .

lint-shell:
	shellcheck --external-sources .ci/run scripts/*.sh tests/api/*.sh packaging/*.bash
