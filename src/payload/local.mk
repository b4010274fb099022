
libcore_la_SOURCES += \
	src/payload/stubs.c \
	src/payload/stubs.h
