# install, uninstall and dist.

ROOT = $(DESTDIR)$(PREFIX)
MANUAL = share/doc/flatlimit
OWN_DEPS = libexec/flatlimit
INSTALLED = bin/flatlimit include/flatlimit lib/libflatlimit.a lib/libflatlimit.so lib/$(SONAME) \
    lib/$(notdir $(SHARED)) lib/pkgconfig/flatlimit.pc share/man/man1/flatlimit.1 \
    share/bash-completion/completions/flatlimit $(MANUAL) $(OWN_DEPS)
SOURCES = .ci .clang-format .clang-tidy .gitignore Makefile README.md docs experiments include scripts \
    src tests

.PHONY: install install-files uninstall dist

# What conda put beside the sources would go away with them, so it is installed afresh under PREFIX.
install: need-plot
	@if [ -d "$(DEPS)/conda-meta" ] && [ -z "$(DESTDIR)" ]; then \
	    PATH="$(CALLERS_PATH)" $(MAKE) need-plot install-files BUILD=$(BUILD)/installed DEPS="$(abspath $(PREFIX))/$(OWN_DEPS)" \
	        SETUP=$(if $(wildcard $(DEPS)/include),conda,auto); \
	else $(MAKE) install-files; fi

install-files: $(PROGRAM) $(LIBRARY) $(SHARED)
	mkdir -p $(foreach d,$(sort $(dir $(filter-out $(OWN_DEPS),$(INSTALLED)))) include/flatlimit \
	    $(MANUAL)/examples,"$(ROOT)/$(d)")
	install -m 755 $(PROGRAM) "$(ROOT)/bin"
	install -m 644 include/flatlimit/*.h "$(ROOT)/include/flatlimit"
	install -m 644 $(LIBRARY) $(SHARED) "$(ROOT)/lib"
	ln -sf $(notdir $(SHARED)) "$(ROOT)/lib/$(SONAME)"
	ln -sf $(SONAME) "$(ROOT)/lib/libflatlimit.so"
	printf '%s\n' 'prefix=$(PREFIX)' 'Name: flatlimit' 'Version: $(VERSION)' \
	    'Description: Kernel matrices and Gaussian-process regression with proved digits' \
	    'Cflags: -I$${prefix}/include $(library_CFLAGS)' \
	    'Libs: -L$${prefix}/lib -Wl,-rpath,$${prefix}/lib -lflatlimit $(filter -L% -W% -larb -lflint% -lmpfr -lgmp,$(library_LIBS))' \
	    'Libs.private: $(library_LIBS)' >"$(ROOT)/lib/pkgconfig/flatlimit.pc"
	$(PROGRAM) --man-page >"$(ROOT)/share/man/man1/flatlimit.1"
	$(PROGRAM) --completion >"$(ROOT)/share/bash-completion/completions/flatlimit"
	cp -R README.md docs "$(ROOT)/$(MANUAL)"
	install -m 644 experiments/api/example.* experiments/clients/*.py "$(ROOT)/$(MANUAL)/examples"

uninstall:
	rm -rf $(foreach f,$(INSTALLED),"$(ROOT)/$(f)")

dist:
	@rm -rf $(BUILD)/flatlimit-$(VERSION) && mkdir -p $(BUILD)/flatlimit-$(VERSION)
	@cp -R $(SOURCES) $(BUILD)/flatlimit-$(VERSION)
	tar -C $(BUILD) --exclude=__pycache__ -czf $(BUILD)/flatlimit-$(VERSION).tar.gz flatlimit-$(VERSION)
	@rm -rf $(BUILD)/flatlimit-$(VERSION)
