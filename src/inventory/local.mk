libcore_la_SOURCES += \
	src/inventory/dynamic.c \
	src/inventory/group.c \
	src/inventory/hostvars.c \
	src/inventory/hostvars.h \
	src/inventory/inventory.c \
	src/inventory/inventory.h \
	src/inventory/load.c \
	src/inventory/model.h \
	src/inventory/pattern.c \
	src/inventory/refresh.c \
	src/inventory/sources/choice.c \
	src/inventory/sources/entry.c \
	src/inventory/sources/ini.c \
	src/inventory/sources/plugin.c \
	src/inventory/sources/readers.h \
	src/inventory/sources/script.c \
	src/inventory/sources/source.c \
	src/inventory/sources/yaml.c \
	src/inventory/tagged.c \
	src/inventory/tagged.h \
	src/inventory/variables.c \
	src/inventory/vars_plugins.c \
	src/inventory/vars_plugins.h \
	src/inventory/vars_root.c \
	src/inventory/vars_root.h \
	src/inventory/worker.c \
	src/inventory/worker.h
