# One make for the whole tree. Each directory lists its own files in its local.mk.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(srcdir)/src -I$(builddir) \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"'
AM_CFLAGS = -std=c11 $(WARN_CFLAGS) $(DEPS_CFLAGS)

BUILT_SOURCES = $(EMBEDDED:=.inc)
CLEANFILES = $(BUILT_SOURCES)
EXTRA_DIST = autogen.sh build-aux/embed docs setup.cfg $(EMBEDDED)
dist_man_MANS =

# Programs that run elsewhere. C code includes FILE.inc as the body of an array.
EMBEDDED =
%.inc: % $(srcdir)/build-aux/embed
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(srcdir)/build-aux/embed $< >$@.tmp && mv $@.tmp $@

include payloads/stub/local.mk

if CONTROLLER
# All of the library. libmodball exports its public part; the command and the tests link it whole.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(DEPS_LIBS) -lm
check_PROGRAMS =

include payloads/python/local.mk
include src/base/local.mk
include src/module/local.mk
include src/payload/local.mk
include src/transport/local.mk
include src/host/local.mk
include src/vars/local.mk
include src/inventory/local.mk
include src/action/local.mk
include src/play/local.mk
include src/api/local.mk
include src/cli/local.mk
include tests/local.mk
endif
