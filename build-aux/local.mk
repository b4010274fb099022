EXTRA_DIST += \
	build-aux/check-compat \
	build-aux/check-includes \
	build-aux/check-install \
	build-aux/conda-env \
	build-aux/embed \
	build-aux/fuzz \
	build-aux/join-python \
	build-aux/lint \
	build-aux/manual-example \
	build-aux/quickstart \
	build-aux/stub-sdk
