EXTRA_DIST += \
	build-aux/check-compat \
	build-aux/check-deb \
	build-aux/check-includes \
	build-aux/check-install \
	build-aux/conda-env \
	build-aux/debian \
	build-aux/embed \
	build-aux/fuzz \
	build-aux/join-python \
	build-aux/lint \
	build-aux/make-deb \
	build-aux/manual-example \
	build-aux/quickstart \
	build-aux/stub-sdk \
	build-aux/use-deb

if CONTROLLER
# Debian packages, in deb/, with the stubs of STUB_ARCHES and always that for this CPU.
deb: dist
	$(MAKE) stubs STUB_ARCHES='$(DEB_STUBS)'
	$(srcdir)/build-aux/make-deb $(distdir).tar.gz '$(STUB_SDK)' deb $(DEB_STUBS)
DEB_STUBS = $(sort $(STUB_ARCH) $(STUB_ARCHES))

check-deb: deb
	$(srcdir)/build-aux/check-deb deb

.PHONY: check-deb deb
endif
