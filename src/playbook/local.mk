libcore_la_SOURCES += \
	src/playbook/adhoc.c \
	src/playbook/adhoc.h \
	src/playbook/batches.c \
	src/playbook/batches.h \
	src/playbook/documents.c \
	src/playbook/documents.h \
	src/playbook/keywords.c \
	src/playbook/keywords.def \
	src/playbook/keywords.h \
	src/playbook/load_action.c \
	src/playbook/load_include.c \
	src/playbook/load_play.c \
	src/playbook/load_role.c \
	src/playbook/load_task.c \
	src/playbook/loader.c \
	src/playbook/loader.h \
	src/playbook/model.c \
	src/playbook/model.h \
	src/playbook/project.c \
	src/playbook/project.h \
	src/playbook/role_files.c \
	src/playbook/role_files.h \
	src/playbook/role_spec.c \
	src/playbook/role_spec.h \
	src/playbook/tags.c \
	src/playbook/tags.h
