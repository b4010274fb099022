# The build joins each list of parts, in order, into one program.
PYTHON_SHARED = \
	payloads/python/payload/base.py \
	payloads/python/payload/archive.py \
	payloads/python/payload/args.py \
	payloads/python/payload/importer.py \
	payloads/python/payload/python_module.py \
	payloads/python/payload/program.py \
	payloads/python/payload/run.py
PYTHON_MAIN = \
	payloads/python/payload/__init__.py \
	$(PYTHON_SHARED) \
	payloads/python/payload/explode.py \
	payloads/python/payload/command.py

join_python = $(AM_V_GEN)$(MKDIR_P) $(@D) && $(srcdir)/build-aux/join-python $(filter %.py,$^) \
	>$@.tmp && mv $@.tmp $@
payloads/python/main.py: $(PYTHON_MAIN) build-aux/join-python
	$(join_python)

BUILT_SOURCES += payloads/python/main.py payloads/python/main.py.inc
EXTRA_DIST += build-aux/join-python $(PYTHON_MAIN)
