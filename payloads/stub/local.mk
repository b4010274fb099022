# The stub. It is built with several compilers, which Automake cannot do, so stub.mk has the rules.
include payloads/stub/modules/local.mk

STUB_FILES = \
	payloads/stub/main.c

STUB_BASE_FILES = \
	src/base/buf.c \
	src/base/common.c \
	src/base/error.c \
	src/base/explode.c \
	src/base/file.c \
	src/base/frame.c \
	src/base/json.c \
	src/base/json_read.c \
	src/base/json_write.c \
	src/base/log.c \
	src/base/shell.c \
	src/base/strv.c \
	src/base/text.c \
	src/base/zip.c

EXTRA_DIST += payloads/stub/stub.mk $(STUB_FILES) $(NATIVE_FILES)

STUB = stubs/modball-stub-$(STUB_ARCH)
STUB_LIBS = -ljansson -lmd -lz -lm
STUB_TRIM = -ffunction-sections -fdata-sections
STUB_MAKE = $(MAKE) --no-print-directory -f $(srcdir)/payloads/stub/stub.mk srcdir='$(srcdir)' \
	verbose=$$($(AM_V_P) && echo yes) \
	sources='$(STUB_FILES) $(NATIVE_FILES) $(STUB_BASE_FILES)' \
	cflags='-std=c11 $(WARN_CFLAGS) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(srcdir)/src \
	-I$(srcdir)/payloads/stub -DSTUB_VERSION=\"$(VERSION)\"'

# Sanitizers cannot be linked statically. A build that asks for them gets a second stub that has
# them, which the tests then prefer.
STUB_SANITIZERS = $(filter -fsanitize% -fno-sanitize%,$(CC) $(CFLAGS) $(LDFLAGS))
STUB_SYSTEM_CC = $(filter-out $(STUB_SANITIZERS),$(CC) $(CPPFLAGS) $(CFLAGS))

all-local: $(STUB) $(if $(STUB_SANITIZERS),stubs/sanitized/modball-stub-$(STUB_ARCH))

$(STUB): stub-always
	+@$(STUB_MAKE) output=$@ objdir=stubs/objects/system \
	    compiler='$(STUB_SYSTEM_CC) $(STUB_TRIM)' \
	    ldflags='$(filter-out $(STUB_SANITIZERS),$(LDFLAGS)) -static -s -Wl,--gc-sections $(STUB_LIBS)'

stubs/sanitized/modball-stub-$(STUB_ARCH): stub-always
	+@$(STUB_MAKE) output=$@ objdir=stubs/objects/sanitized \
	    compiler='$(CC) $(CPPFLAGS) $(CFLAGS)' ldflags='$(LDFLAGS) $(STUB_LIBS)'

if CONTROLLER
# The controller knows the native modules without starting a stub.
BUILT_SOURCES += stubs/native.json.inc

stubs/native.json: $(STUB)
	$(AM_V_at)$(STUB_EMULATOR) $(STUB) --describe >$@.tmp
	$(AM_V_at)if cmp -s $@.tmp $@; then rm $@.tmp; else mv $@.tmp $@; fi
endif

install-exec-local: $(STUB)
	$(MKDIR_P) '$(DESTDIR)$(pkglibexecdir)'
	$(INSTALL) stubs/modball-stub-* '$(DESTDIR)$(pkglibexecdir)'

uninstall-local:
	rm -f '$(DESTDIR)$(pkglibexecdir)'/modball-stub-*

clean-local:
	rm -rf stubs

stub-always:
