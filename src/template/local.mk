libcore_la_SOURCES += \
	src/template/check.c \
	src/template/evaluate.c \
	src/template/file.c \
	src/template/helper.c \
	src/template/internal.h \
	src/template/jinja.c \
	src/template/lookup.c \
	src/template/marker.c \
	src/template/memo.c \
	src/template/plain.c \
	src/template/scope.c \
	src/template/scope.h \
	src/template/templar.c \
	src/template/templar.h \
	src/template/template.c \
	src/template/template.h \
	src/template/walk.c

EMBEDDED += \
	src/plugin/python/boot.py \
	src/plugin/python/mb_channel.py \
	src/plugin/python/mb_environment.py \
	src/plugin/python/mb_lookups.py \
	src/plugin/python/mb_main.py \
	src/plugin/python/mb_plugins.py \
	src/plugin/python/mb_values.py \
	src/plugin/python/mb_variables.py
