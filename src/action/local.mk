libcore_la_SOURCES += \
	src/action/status.c \
	src/action/task.h
