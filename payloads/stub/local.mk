# The stub. It is built with several compilers, which Automake cannot do, so stub.mk has the rules.
# Its files are found, not listed. Those in a folder named "full" are left out of the small stub.
stub_files_in = $(sort $(patsubst $(srcdir)/%,%,$(wildcard $(1:%=$(srcdir)/payloads/stub%*.[ch]))))

STUB_FILES = $(call stub_files_in,/ /payload/ /runner/)
NATIVE_FILES = $(filter-out $(NATIVE_FULL_FILES),$(call stub_files_in,/modules/ /native/ /native/*/))
NATIVE_FULL_FILES = $(call stub_files_in,/modules/full/ /native/full/ /native/full/*/)

STUB_BASE_FILES = \
	src/format/ansiballz.c \
	src/base/buf.c \
	src/base/common.c \
	src/base/error.c \
	src/format/entries.c \
	src/format/explode.c \
	src/base/file.c \
	src/format/frame.c \
	src/data/json.c \
	src/data/json_read.c \
	src/data/json_write.c \
	src/base/log.c \
	src/base/shell.c \
	src/base/strv.c \
	src/base/text.c \
	src/format/zip.c

EXTRA_DIST += payloads/stub/stub.mk $(STUB_FILES) $(NATIVE_FILES) $(NATIVE_FULL_FILES)

dist_man_MANS += man/modball-stub.1

STUB = stubs/modball-stub-$(STUB_ARCH)
STUB_LIBS = -ljansson -lmd -lz -lm
STUB_TRIM = -ffunction-sections -fdata-sections
STUB_LINK = -static -s -Wl,--gc-sections
STUB_MAKE = $(MAKE) --no-print-directory -f $(srcdir)/payloads/stub/stub.mk srcdir='$(srcdir)' \
	verbose=$$($(AM_V_P) && echo yes) \
	sources='$(STUB_FILES) $(NATIVE_FILES) $(STUB_BASE_FILES)' \
	full_sources='$(NATIVE_FULL_FILES) src/base/regex.c' \
	cflags='-std=c11 $(WARN_CFLAGS) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(srcdir)/src \
	-I$(srcdir)/payloads/stub -DSTUB_VERSION=\"$(VERSION)\"'

# Sanitizers cannot be linked statically. A build that asks for them gets a second stub that has
# them, which the tests then prefer.
STUB_SANITIZERS = $(filter -fsanitize% -fno-sanitize%,$(CC) $(CFLAGS) $(LDFLAGS))
STUB_SYSTEM_CC = $(filter-out $(STUB_SANITIZERS),$(CC) $(CPPFLAGS) $(CFLAGS))

# `make stubs`. STUB_CC_ARCH=COMMAND replaces the compiler that stub-sdk would provide.
STUB_ARCHES ?= x86_64 i686 aarch64 armv7 armv5 mips mipsel riscv64 ppc64le s390x
STUB_SDK = stub-sdk
STUB_MUSL_FLAGS = -Oz -fno-asynchronous-unwind-tables -fno-unwind-tables $(STUB_TRIM)
STUB_MUSL_MAKE = $(STUB_MAKE) output=stubs/objects/$*/modball-stub-$* objdir=stubs/objects/$* \
	libraries='$(STUB_SDK)/src' ldflags='$(STUB_LINK) -lm'
STUB_MUSL_PLACE = $(INSTALL) -C stubs/objects/$*/modball-stub-* stubs

# A musl stub leaves a note of its compiler, with which plain `make` then keeps it up to date.
STUB_MUSL_BUILT = $(patsubst stubs/objects/%/compiler,%,$(wildcard stubs/objects/*/compiler))
STUB_FOREIGN_BUILT = $(filter-out $(STUB_ARCH),$(STUB_MUSL_BUILT))

all-local: $(STUB) $(STUB_FOREIGN_BUILT:%=refresh-stub-%) \
	$(if $(STUB_SANITIZERS),stubs/sanitized/modball-stub-$(STUB_ARCH))

$(STUB): $(if $(STUB_PREBUILT),prebuilt-stubs, \
	$(if $(filter $(STUB_ARCH),$(STUB_MUSL_BUILT)),refresh-stub-$(STUB_ARCH),system-stub))
	@:

# For a package: STUB_PREBUILT=DIR takes the stubs that another build made of the same source.
prebuilt-stubs: stub-always
	@$(MKDIR_P) stubs && $(INSTALL) -C '$(STUB_PREBUILT)'/modball-stub-* stubs

system-stub: stub-always
	+@$(STUB_MAKE) output=$(STUB) objdir=stubs/objects/system \
	    compiler='$(STUB_SYSTEM_CC) $(STUB_TRIM)' \
	    ldflags='$(filter-out $(STUB_SANITIZERS),$(LDFLAGS)) $(STUB_LINK) $(STUB_LIBS)' || \
	    { echo 'The stub needs static builds of libc, jansson, libmd, PCRE2 and zlib.' >&2; exit 1; }

stubs/sanitized/modball-stub-$(STUB_ARCH): stub-always
	+@$(STUB_MAKE) output=$@ objdir=stubs/objects/sanitized \
	    compiler='$(CC) $(CPPFLAGS) $(CFLAGS)' ldflags='$(LDFLAGS) $(STUB_LIBS)'

stubs: $(STUB_ARCHES:%=musl-stub-%)

fetch-stub-sdk: stub-always
	@$(srcdir)/build-aux/stub-sdk '$(STUB_SDK)' \
	    $(foreach arch,$(STUB_ARCHES),$(if $(STUB_CC_$(arch)),,$(arch)))

musl-stub-%: fetch-stub-sdk
	+@compiler='$(or $(STUB_CC_$*),$(STUB_SDK)/$*/cc) $(STUB_MUSL_FLAGS)'; \
	echo "$$compiler" | cmp -s - stubs/objects/$*/compiler || rm -rf stubs/objects/$*; \
	$(STUB_MUSL_MAKE) compiler="$$compiler" && echo "$$compiler" >stubs/objects/$*/compiler
	@$(STUB_MUSL_PLACE)

refresh-stub-%: stub-always
	+@$(STUB_MUSL_MAKE) compiler="$$(cat stubs/objects/$*/compiler)"
	@$(STUB_MUSL_PLACE)

if CONTROLLER
# The tests that need only a stub, on each of STUB_ARCHES, under qemu-user.
# Of the comparisons with the real modules it takes every STUB_STRIDE-th; 1 takes them all.
# STUB_TESTS='test_native*.py' adds the slow ones that manage packages, services and accounts.
# qemu 7.2 garbles netlink for a big-endian program, so those cannot list interfaces under it.
STUB_STRIDE = 10
STUB_TESTS = test_device.py test_runner*.py test_stub_payloads.py test_native.py \
	test_native_differential.py test_native_setup.py

check-stubs: all stubs
	set -e; for arch in $(STUB_ARCHES); do \
	    echo "Testing the $$arch stub"; \
	    wanted='(stub or native) and not equals_ansible'; \
	    case $$arch in mips | s390x) wanted="$$wanted and not test_network" ;; esac; \
	    MODBALL_TEST_STUB=$$arch MODBALL_TEST_STRIDE=$(STUB_STRIDE) \
	    $(RUN_TESTS) -k "$$wanted" \
	        $(subst $(srcdir)/,,$(wildcard $(STUB_TESTS:%=$(srcdir)/tests/e2e/%))); \
	done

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
	rmdir '$(DESTDIR)$(pkglibexecdir)' 2>/dev/null || :

clean-local:
	rm -rf stubs deb

distclean-local:
	rm -rf stub-sdk

stub-always:
