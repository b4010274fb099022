libcore_la_SOURCES += \
	src/payload/arch.c \
	src/payload/arch.h \
	src/payload/archive.c \
	src/payload/archive.h \
	src/payload/bundle_internal.h \
	src/payload/bytecode.c \
	src/payload/bytecode.h \
	src/payload/bytecode_cache.c \
	src/payload/bytecode_cache.h \
	src/payload/carried.c \
	src/payload/carried.h \
	src/payload/contents.c \
	src/payload/contents.h \
	src/payload/libarchive.c \
	src/payload/libarchive.h \
	src/payload/native.c \
	src/payload/packer.c \
	src/payload/packer.h \
	src/payload/payload.c \
	src/payload/reader.c \
	src/payload/reader.h \
	src/payload/stubs.c \
	src/payload/stubs.h \
	src/payload/variant.c \
	src/payload/variant.h

EMBEDDED += src/payload/compile.py

dist_man_MANS += man/modball-payload.5
