libcore_la_SOURCES += \
	src/config/config.c \
	src/config/config.h \
	src/config/file.c \
	src/config/internal.h \
	src/config/load.c \
	src/config/settings.c \
	src/config/settings.h \
	src/config/unhonoured.c \
	src/config/vault_ids.c
