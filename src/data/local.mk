libcore_la_SOURCES += \
	src/data/json.c \
	src/data/json.h \
	src/data/json_internal.h \
	src/data/json_merge.c \
	src/data/json_merge.h \
	src/data/json_read.c \
	src/data/json_write.c \
	src/data/loader.c \
	src/data/loader.h \
	src/data/python_literal.c \
	src/data/python_literal.h \
	src/data/textfile.c \
	src/data/textfile.h \
	src/data/vault.c \
	src/data/vault.h \
	src/data/yaml.c \
	src/data/yaml.h \
	src/data/yaml_events.c \
	src/data/yaml_internal.h \
	src/data/yaml_origin.c \
	src/data/yaml_scalar.c \
	src/data/yaml_syntax.c
