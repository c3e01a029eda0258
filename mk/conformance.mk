# `make conformance SUITE=DIR [ONLY='db gc']` runs the official Lua 5.4.4 tests in every tier and
# mode. See docs/language.md.

.PHONY: conformance
conformance:
	$(if $(SUITE),,$(error name a checkout of github.com/lua/lua at v5.4.4: SUITE=DIR))
	@$(INSTALL_PACKAGES) build
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@scripts/conformance.sh $(BUILD)/tvm '$(SUITE)' $(ONLY)
