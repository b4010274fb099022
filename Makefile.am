# One make for the whole tree. Each directory lists its own files in its local.mk.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(srcdir)/src -I$(builddir) \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"'
AM_CFLAGS = -std=c11 -fvisibility=hidden $(WARN_CFLAGS) $(DEPS_CFLAGS) $(ARCHIVE_CFLAGS)

BUILT_SOURCES = $(EMBEDDED:=.inc)
CLEANFILES = $(BUILT_SOURCES)
EXTRA_DIST = autogen.sh docs setup.cfg $(EMBEDDED)
dist_man_MANS =

# Programs that run elsewhere. C code includes FILE.inc as the body of an array.
EMBEDDED =
%.inc: % $(srcdir)/build-aux/embed
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(srcdir)/build-aux/embed $< >$@.tmp && mv $@.tmp $@

include build-aux/local.mk
include payloads/stub/local.mk

if CONTROLLER
# All of the library. libmodball exports its public part; the command and the tests link it whole.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(DEPS_LIBS) -lm
check_PROGRAMS =

include payloads/python/local.mk
include src/base/local.mk
include src/data/local.mk
include src/format/local.mk
include src/config/local.mk
include src/module/local.mk
include src/payload/local.mk
include src/transport/local.mk
include src/host/local.mk
include src/plugin/local.mk
include src/template/local.mk
include src/inventory/local.mk
include src/action/local.mk
include src/playbook/local.mk
include src/executor/local.mk
include src/strategy/local.mk
include src/api/local.mk
include src/cli/local.mk
include completions/local.mk
include tests/local.mk
endif

# Whole folders of tests are distributed, and a build leaves its products among them.
dist-hook:
	chmod -R u+w '$(distdir)'
	find '$(distdir)/tests' -name seeds -prune -o \( -name '*.o' -o -name '*.inc' -o -name .deps \
	    -o -name .dirstamp -o -name .libs -o -name __pycache__ \) -prune -exec rm -rf {} +
	cd '$(distdir)' && rm -f tests/unit/unit $(FUZZERS)

# The whole suite has run by then, so distcheck takes the tests that depend on what was shipped.
AM_DISTCHECK_CONFIGURE_FLAGS = CC='$(CC)' CFLAGS=-O0 --disable-dependency-tracking \
	CHECK_ARGS='tests/e2e/test_cli.py tests/e2e/test_library.py tests/e2e/test_programs.py'
