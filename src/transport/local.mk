libcore_la_SOURCES += \
	src/transport/child.c \
	src/transport/child.h \
	src/transport/internal.h \
	src/transport/local.c \
	src/transport/loop.c \
	src/transport/loop.h \
	src/transport/transport.c \
	src/transport/transport.h
