# Builds the full and the small stub with one compiler. local.mk calls this once for each, and sets:
#   output        the full stub; the small one has "-small" added
#   objdir        a directory that only this compiler uses
#   srcdir        the top of the source tree
#   sources       of both stubs, relative to srcdir
#   full_sources  of the full stub alone
#   compiler      the command, with the flags that compiling and linking share
#   cflags        for our own sources
#   ldflags       after the objects
#   libraries     optional: a directory with the sources of the libraries, to compile in
.DELETE_ON_ERROR:

quiet = $(if $(verbose),,@)
objects_of = $(patsubst %.c,$(objdir)/%.o,$(filter %.c,$1))
modules_in = $(basename $(notdir $(filter payloads/stub/modules/%.c,$1)))

small_objects := $(call objects_of,$(sources))
full_objects := $(call objects_of,$(full_sources))
small_modules := $(call modules_in,$(sources))
full_modules := $(small_modules) $(call modules_in,$(full_sources))

ifdef libraries
small_objects += $(call objects_of,$(addprefix libraries/, \
	$(patsubst %,zlib/%.c,adler32 crc32 inffast inflate inftrees zutil) \
	$(patsubst %,jansson/src/%.c,error hashtable hashtable_seed memory pack_unpack strbuffer \
	utf value) \
	$(patsubst %,libmd/src/%.c,md5 sha1 sha2)))
# PCRE2's files differ by release, so this names the ones that are not wanted.
pcre2_unwanted := convert dfa_match dftables fuzzsupport jit_% printint serialize ucptables
full_objects += $(call objects_of,$(patsubst $(libraries)/%,libraries/%, \
	$(filter-out $(pcre2_unwanted:%=$(libraries)/pcre2/src/pcre2_%.c), \
	$(wildcard $(libraries)/pcre2/src/pcre2_*.c))))
includes := $(addprefix -isystem $(libraries)/,config zlib jansson/src libmd/include pcre2/src)
else
full_libs := -lpcre2-8
endif

all: $(output) $(output)-small
	@:

$(output): $(small_objects) $(full_objects) $(objdir)/table-full.o
$(output): libs = $(full_libs)
$(output)-small: $(small_objects) $(objdir)/table-small.o

$(output) $(output)-small:
	$(if $(verbose),,$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,@echo "  STUB     $@"))
	@mkdir -p $(@D)
	$(quiet)$(compiler) -o $@ $^ $(libs) $(ldflags)

# What native/table.h declares. The file is replaced only when a module has come or gone.
$(objdir)/table-small.c $(objdir)/table-full.c: $(objdir)/table-%.c: always
	@mkdir -p $(@D)
	@{ echo '#include "native/table.h"'; \
	    printf 'extern const struct native_module %s_module;\n' $($*_modules); \
	    echo 'const struct native_module *const native_modules[] = {'; \
	    printf '    &%s_module,\n' $($*_modules); \
	    echo '    NULL};'; \
	    echo 'const size_t native_small_count = $(words $(small_modules));'; } >$@.tmp
	@if cmp -s $@.tmp $@; then rm $@.tmp; else mv $@.tmp $@; fi

$(objdir)/table-%.o: $(objdir)/table-%.c
	$(quiet)$(compiler) $(includes) $(cflags) -c -o $@ $<

# Of zlib, this leaves out gzip and the large tables.
$(objdir)/libraries/%.o: $(libraries)/%.c
	@mkdir -p $(@D)
	$(quiet)$(compiler) $(includes) -w -D_GNU_SOURCE -DHAVE_CONFIG_H -DNO_GZIP -DBUILDFIXED \
	    -DZ_TESTW=0 -c -o $@ $<

$(objdir)/%.o: $(srcdir)/%.c
	@mkdir -p $(@D)
	$(quiet)$(compiler) $(includes) $(cflags) -MMD -MP -c -o $@ $<

$(objdir)/payloads/stub/main.o: $(srcdir)/configure.ac # for the version

always:

-include $(small_objects:.o=.d) $(full_objects:.o=.d)
