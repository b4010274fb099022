libcore_la_SOURCES += \
	src/base/buf.c \
	src/base/buf.h \
	src/base/common.c \
	src/base/common.h \
	src/base/error.c \
	src/base/error.h \
	src/base/file.c \
	src/base/file.h \
	src/base/frame.c \
	src/base/frame.h \
	src/base/json.c \
	src/base/json.h \
	src/base/json_internal.h \
	src/base/json_read.c \
	src/base/json_write.c \
	src/base/limits.h \
	src/base/list.h \
	src/base/log.c \
	src/base/log.h \
	src/base/shell.c \
	src/base/shell.h \
	src/base/strv.c \
	src/base/strv.h \
	src/base/text.c \
	src/base/text.h \
	src/base/textfile.c \
	src/base/textfile.h
