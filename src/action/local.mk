libcore_la_SOURCES += \
	src/action/status.c \
	src/action/target.c \
	src/action/target.h \
	src/action/task.h
