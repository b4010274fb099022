libcore_la_SOURCES += \
	src/module/action_groups.c \
	src/module/args.c \
	src/module/args.h \
	src/module/catalogue.c \
	src/module/closure.c \
	src/module/closure.h \
	src/module/filters.c \
	src/module/finder.c \
	src/module/finder.h \
	src/module/finder_internal.h \
	src/module/imports.c \
	src/module/imports.h \
	src/module/installation.c \
	src/module/installation.h \
	src/module/keyvalue.c \
	src/module/locate.c \
	src/module/locate.h \
	src/module/py_module.c \
	src/module/py_module.h \
	src/module/resolve.c \
	src/module/routing.c \
	src/module/search_paths.c \
	src/module/source.c \
	src/module/source.h \
	src/module/style.c \
	src/module/style.h
