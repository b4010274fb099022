# Builds one stub with one compiler. local.mk calls this once for each, and sets:
#   output    the file to make
#   objdir    a directory that only this compiler uses
#   srcdir    the top of the source tree
#   sources   relative to srcdir
#   compiler  the command, with the flags that compiling and linking share
#   cflags    for our own sources
#   ldflags   after the objects
#   libraries optional: a directory with the sources of zlib, jansson and libmd, to compile in
.DELETE_ON_ERROR:

objects := $(patsubst %.c,$(objdir)/%.o,$(filter %.c,$(sources)))
quiet = $(if $(verbose),,@)

ifdef libraries
library_sources := \
	$(patsubst %,zlib/%.c,adler32 crc32 inffast inflate inftrees zutil) \
	$(patsubst %,jansson/src/%.c,error hashtable hashtable_seed memory utf value) \
	$(patsubst %,libmd/src/%.c,md5 sha1 sha2)
objects += $(patsubst %.c,$(objdir)/libraries/%.o,$(library_sources))
includes := $(addprefix -isystem $(libraries)/,config zlib jansson/src libmd/include)
endif

all: $(output)
	@:

$(output): $(objects)
	$(if $(verbose),,$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,@echo "  STUB     $@"))
	@mkdir -p $(@D)
	$(quiet)$(compiler) -o $@ $(objects) $(ldflags)

# Of zlib, this leaves out gzip and the large tables.
$(objdir)/libraries/%.o: $(libraries)/%.c
	@mkdir -p $(@D)
	$(quiet)$(compiler) $(includes) -w -D_GNU_SOURCE -DHAVE_CONFIG_H -DNO_GZIP -DBUILDFIXED \
	    -DZ_TESTW=0 -c -o $@ $<

$(objdir)/%.o: $(srcdir)/%.c
	@mkdir -p $(@D)
	$(quiet)$(compiler) $(includes) $(cflags) -MMD -MP -c -o $@ $<

-include $(objects:.o=.d)
