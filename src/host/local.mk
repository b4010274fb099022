EMBEDDED += \
	payloads/shell/common.sh \
	payloads/shell/python.sh \
	payloads/shell/raw.sh \
	payloads/shell/stub.sh

libcore_la_SOURCES += \
	src/host/become.c \
	src/host/become.h \
	src/host/bootstrap.c \
	src/host/bootstrap.h \
	src/host/carry.c \
	src/host/engine.c \
	src/host/engine.h \
	src/host/heartbeat.c \
	src/host/link.c \
	src/host/link.h \
	src/host/link_internal.h \
	src/host/link_pool.c \
	src/host/link_pool.h \
	src/host/link_query.c \
	src/host/peer.c \
	src/host/peer.h \
	src/host/raw.c \
	src/host/reply.c \
	src/host/request.c \
	src/host/request.h \
	src/host/script.c \
	src/host/script.h \
	src/host/send.c \
	src/host/shell.c \
	src/host/shell.h \
	src/host/stub_upload.c \
	src/host/target.c \
	src/host/target.h \
	src/host/upload.c
