libcore_la_SOURCES += \
	src/vars/check.c \
	src/vars/evaluate.c \
	src/vars/file.c \
	src/vars/helper.c \
	src/vars/internal.h \
	src/vars/jinja.c \
	src/vars/lookup.c \
	src/vars/marker.c \
	src/vars/memo.c \
	src/vars/plain.c \
	src/vars/scope.c \
	src/vars/scope.h \
	src/vars/templar.c \
	src/vars/templar.h \
	src/vars/template.c \
	src/vars/template.h \
	src/vars/walk.c

EMBEDDED += \
	src/vars/jinja/boot.py \
	src/vars/jinja/mb_channel.py \
	src/vars/jinja/mb_environment.py \
	src/vars/jinja/mb_lookups.py \
	src/vars/jinja/mb_main.py \
	src/vars/jinja/mb_plugins.py \
	src/vars/jinja/mb_values.py \
	src/vars/jinja/mb_variables.py
