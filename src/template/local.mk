libcore_la_SOURCES += \
	src/template/ahead.c \
	src/template/condition.c \
	src/template/evaluate.c \
	src/template/file.c \
	src/template/finalize.c \
	src/template/forecast.c \
	src/template/forecast.h \
	src/template/internal.h \
	src/template/jinja.c \
	src/template/large.c \
	src/template/lookup.c \
	src/template/marker.c \
	src/template/memo.c \
	src/template/plain.c \
	src/template/pool.c \
	src/template/program.c \
	src/template/rules.c \
	src/template/scope.c \
	src/template/scope.h \
	src/template/serve.c \
	src/template/services.c \
	src/template/templar.c \
	src/template/templar.h \
	src/template/template.c \
	src/template/template.h \
	src/template/text_class.c \
	src/template/walk.c
