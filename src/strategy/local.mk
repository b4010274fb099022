libcore_la_SOURCES += \
	src/strategy/dispatch.c \
	src/strategy/dispatch.h \
	src/strategy/failure.c \
	src/strategy/failure.h \
	src/strategy/handlers.c \
	src/strategy/handlers.h \
	src/strategy/includes.c \
	src/strategy/includes.h \
	src/strategy/play.c \
	src/strategy/play.h \
	src/strategy/playbook_executor.c \
	src/strategy/playbook_executor.h \
	src/strategy/walk.c
