include_HEADERS = src/modball.h
lib_LTLIBRARIES = libmodball.la
libmodball_la_SOURCES = \
	src/api/handle.c \
	src/api/handle.h \
	src/api/pack.c \
	src/api/result.c \
	src/api/result.h \
	src/api/run.c \
	src/api/settings.c
libmodball_la_LIBADD = libcore.la
# -version-info is libtool's CURRENT:REVISION:AGE. A release that adds functions raises CURRENT and
# AGE; any other raises REVISION.
libmodball_la_LDFLAGS = -version-info 1:0:1 -Wl,--version-script=$(srcdir)/src/api/libmodball.sym
EXTRA_libmodball_la_DEPENDENCIES = src/api/libmodball.sym
EXTRA_DIST += src/api/libmodball.sym

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = modball.pc

dist_man_MANS += man/libmodball.3
