bin_PROGRAMS = modball
modball_LDADD = libcore.la
modball_SOURCES = \
	src/cli/cli.h \
	src/cli/commands.h \
	src/cli/console.c \
	src/cli/console.h \
	src/cli/diff.c \
	src/cli/diff.h \
	src/cli/execute.c \
	src/cli/explode.c \
	src/cli/hosts.c \
	src/cli/hosts.h \
	src/cli/inspect.c \
	src/cli/kept.c \
	src/cli/kept.h \
	src/cli/library.c \
	src/cli/library.h \
	src/cli/logfile.c \
	src/cli/logfile.h \
	src/cli/main.c \
	src/cli/modules.c \
	src/cli/options.c \
	src/cli/options.def \
	src/cli/output.c \
	src/cli/output.h \
	src/cli/pack.c \
	src/cli/patch.c \
	src/cli/play.c \
	src/cli/play_json.c \
	src/cli/play_listing.c \
	src/cli/play_listing.h \
	src/cli/play_output.h \
	src/cli/play_text.c \
	src/cli/prompt.c \
	src/cli/prompt.h \
	src/cli/remote.c \
	src/cli/remote.h \
	src/cli/report.c \
	src/cli/report.h \
	src/cli/run.c \
	src/cli/session.c \
	src/cli/session.h \
	src/cli/settings.c \
	src/cli/settings.h \
	src/cli/writer.c \
	src/cli/writer.h

dist_man_MANS += man/modball-play.5 man/modball.1
