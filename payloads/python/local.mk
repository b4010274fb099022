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
	payloads/python/payload/debugger.py \
	payloads/python/payload/explode.py \
	payloads/python/payload/command.py
PYTHON_RUNNER = \
	payloads/python/resident/__init__.py \
	$(PYTHON_SHARED) \
	payloads/python/resident/system.py \
	payloads/python/resident/link.py \
	payloads/python/resident/roots.py \
	payloads/python/resident/session.py \
	payloads/python/resident/compiled.py \
	payloads/python/resident/startup.py \
	payloads/python/resident/imports.py \
	payloads/python/resident/warm.py \
	payloads/python/resident/ending.py \
	payloads/python/resident/interpreter.py \
	payloads/python/resident/descendants.py \
	payloads/python/resident/keeper.py \
	payloads/python/resident/process.py \
	payloads/python/resident/task.py \
	payloads/python/resident/files.py \
	payloads/python/resident/copies.py \
	payloads/python/resident/jobs.py \
	payloads/python/resident/server.py

join_python = $(AM_V_GEN)$(MKDIR_P) $(@D) && $(srcdir)/build-aux/join-python $(filter %.py,$^) \
	>$@.tmp && mv $@.tmp $@
payloads/python/main.py: $(PYTHON_MAIN) build-aux/join-python
	$(join_python)
payloads/python/runner.py: $(PYTHON_RUNNER) build-aux/join-python
	$(join_python)

PYTHON_JOINED = payloads/python/main.py payloads/python/runner.py
BUILT_SOURCES += $(PYTHON_JOINED) $(PYTHON_JOINED:=.inc)
EMBEDDED += payloads/python/loader.py
EXTRA_DIST += $(PYTHON_MAIN) $(PYTHON_RUNNER)
