# The native modules, and the code that only they use.
NATIVE_FILES = \
	payloads/stub/native.h \
	payloads/stub/modules/command.c \
	payloads/stub/modules/copy.c \
	payloads/stub/modules/file.c \
	payloads/stub/modules/ping.c \
	payloads/stub/modules/slurp.c \
	payloads/stub/modules/stat.c \
	payloads/stub/modules/tempfile.c \
	payloads/stub/native/accounts.c \
	payloads/stub/native/accounts.h \
	payloads/stub/native/attrs.c \
	payloads/stub/native/attrs.h \
	payloads/stub/native/child.c \
	payloads/stub/native/child.h \
	payloads/stub/native/digest.c \
	payloads/stub/native/digest.h \
	payloads/stub/native/mode.c \
	payloads/stub/native/mode.h \
	payloads/stub/native/module.c \
	payloads/stub/native/module.h \
	payloads/stub/native/path.c \
	payloads/stub/native/path.h \
	payloads/stub/native/pool.c \
	payloads/stub/native/pool.h \
	payloads/stub/native/registry.c \
	payloads/stub/native/replace.c \
	payloads/stub/native/replace.h \
	payloads/stub/native/spec.c \
	payloads/stub/native/spec.h
