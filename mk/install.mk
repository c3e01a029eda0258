# `make install`, `make uninstall` and `make deb`. See docs/installing.md.

PREFIX ?= /usr/local
LUA_INCLUDE ?= /usr/include/lua5.4
ROOT = $(DESTDIR)$(PREFIX)
VERSION = $(word 2,$(shell $(BUILD)/tvm --version))
MANUAL := $(wildcard README.md docs/*.md docs/*.svg)
INSTALLED = bin/tvm bin/tvm-jit include/tvm.h lib/libtvm.a lib/libtvm.so lib/$(SONAME) \
            lib/pkgconfig/tvm.pc share/man/man1/tvm.1 share/bash-completion/completions/tvm \
            $(addprefix share/doc/tvm/,$(MANUAL))

# The page lists the options by quoting --help, so it cannot fall behind.
$(BUILD)/tvm.1: packaging/tvm.1.in $(BUILD)/tvm
	$(BUILD)/tvm --help | sed -e '1,/^$$/d' -e 's/-/\\-/g' >$@.options
	sed -e 's/@VERSION@/$(VERSION)/' -e '/@OPTIONS@/{r $@.options' -e 'd;}' $< >$@

.PHONY: installable install uninstall deb
installable: all library $(BUILD)/tvm.1

install: installable
	$(if $(filter /%,$(firstword $(PREFIX))),,$(error PREFIX must be an absolute path, not '$(PREFIX)'))
	install -D -m 755 -t '$(ROOT)/bin' $(BUILD)/tvm $(BUILD)/tvm-jit
	install -D -m 644 -t '$(ROOT)/include' embed/tvm.h
	install -D -m 644 -t '$(ROOT)/lib' $(LIBRARY)/libtvm.a $(LIBRARY)/$(SONAME)
	ln -sf $(SONAME) '$(ROOT)/lib/libtvm.so'
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@VERSION@|$(VERSION)|' -e 's|@NEEDS@|$(LIBRARY_NEEDS)|' \
	    -e 's|@LUA_INCLUDE@|$(LUA_INCLUDE)|' packaging/tvm.pc.in | \
	    install -D -m 644 /dev/stdin '$(ROOT)/lib/pkgconfig/tvm.pc'
	install -D -m 644 -t '$(ROOT)/share/man/man1' $(BUILD)/tvm.1
	install -D -m 644 packaging/completion.bash '$(ROOT)/share/bash-completion/completions/tvm'
	for page in $(MANUAL); do install -D -m 644 $$page '$(ROOT)/share/doc/tvm/'$$page || exit; done

uninstall:
	for file in $(INSTALLED); do $(RM) '$(ROOT)/'$$file || exit; done
	for folder in '$(ROOT)/share/doc/tvm/docs' '$(ROOT)/share/doc/tvm'; do \
	    [ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done

deb:
	@$(INSTALL_PACKAGES) build deb
	@$(RM) -r $(BUILD)/deb
	@$(MAKE) $(SUBMAKE_FLAGS) install PREFIX=/usr DESTDIR='$(abspath $(BUILD))/deb/debian/tvm'
	@scripts/deb.sh $(BUILD)/deb $(BUILD)
