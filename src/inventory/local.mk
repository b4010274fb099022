libcore_la_SOURCES += \
	src/inventory/capture.c \
	src/inventory/capture.h \
	src/inventory/config.c \
	src/inventory/config.h \
	src/inventory/config_file.c \
	src/inventory/config_internal.h \
	src/inventory/config_load.c \
	src/inventory/hostvars.h \
	src/inventory/inventory.h \
	src/inventory/settings.c \
	src/inventory/settings.h
