# A target that needs packages installs them in its recipe and then builds through a second make,
# so that even under -j nothing compiles first. Plain `make` only says what is missing.

CORES ?= $(shell getconf _NPROCESSORS_ONLN)
INSTALL_PACKAGES = CC='$(CC)' scripts/packages.sh install
# Arguments of the second make: it uses every core, unless the first was told how many.
SUBMAKE_FLAGS = --no-print-directory --silent $(if $(filter -j%,$(MAKEFLAGS)),,-j$(CORES))

$(call objects,$(CORE_SOURCES) $(CLI_SOURCES) $(API_SOURCES) $(WORKER_SOURCES)): | $(BUILD)/packages-found

$(BUILD)/packages-found:
	@CC='$(CC)' CFLAGS='$(CFLAGS)' scripts/packages.sh check
	@mkdir -p $(@D) && touch $@
