libcore_la_SOURCES += \
	src/strategy/callbacks.c \
	src/strategy/callbacks.h \
	src/strategy/dispatch.c \
	src/strategy/dispatch.h \
	src/strategy/effects.c \
	src/strategy/effects.h \
	src/strategy/failure.c \
	src/strategy/failure.h \
	src/strategy/free.c \
	src/strategy/handlers.c \
	src/strategy/handlers.h \
	src/strategy/includes.c \
	src/strategy/includes.h \
	src/strategy/linear.c \
	src/strategy/meta.c \
	src/strategy/meta.h \
	src/strategy/play.c \
	src/strategy/playbook_executor.c \
	src/strategy/playbook_executor.h \
	src/strategy/run.h \
	src/strategy/selection.c \
	src/strategy/selection.h \
	src/strategy/strategy.h \
	src/strategy/vars_prompt.c \
	src/strategy/vars_prompt.h \
	src/strategy/walk.c \
	src/strategy/walk.h
