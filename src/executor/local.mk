libcore_la_SOURCES += \
	src/executor/conditions.c \
	src/executor/conditions.h \
	src/executor/connection.c \
	src/executor/connection.h \
	src/executor/events.h \
	src/executor/executor.c \
	src/executor/executor.h \
	src/executor/facts.c \
	src/executor/facts.h \
	src/executor/host_state.c \
	src/executor/host_state.h \
	src/executor/item.c \
	src/executor/item.h \
	src/executor/loop.c \
	src/executor/loop.h \
	src/executor/magic.c \
	src/executor/magic.h \
	src/executor/register.c \
	src/executor/register.h \
	src/executor/results.c \
	src/executor/results.h \
	src/executor/task_keywords.c \
	src/executor/task_keywords.h \
	src/executor/task_params.c \
	src/executor/task_params.h \
	src/executor/variable_manager.c \
	src/executor/variable_manager.h
