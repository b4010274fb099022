libcore_la_SOURCES += \
	src/format/ansiballz.c \
	src/format/ansiballz.h \
	src/format/entries.c \
	src/format/entries.h \
	src/format/explode.c \
	src/format/explode.h \
	src/format/frame.c \
	src/format/frame.h \
	src/format/zip.c \
	src/format/zip.h \
	src/format/zip_format.h \
	src/format/zip_write.c \
	src/format/zip_write.h
