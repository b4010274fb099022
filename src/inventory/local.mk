libcore_la_SOURCES += \
	src/inventory/config.h \
	src/inventory/inventory.h
