bin_PROGRAMS = modball
modball_LDADD = libcore.la
modball_SOURCES = \
	src/cli/cli.h \
	src/cli/commands/commands.h \
	src/cli/commands/diff.c \
	src/cli/commands/execute.c \
	src/cli/commands/explode.c \
	src/cli/commands/inspect.c \
	src/cli/commands/modules.c \
	src/cli/commands/pack.c \
	src/cli/commands/play.c \
	src/cli/commands/run.c \
	src/cli/dropin.c \
	src/cli/dropin.h \
	src/cli/extra_vars.c \
	src/cli/extra_vars.h \
	src/cli/fleet.c \
	src/cli/fleet.h \
	src/cli/library.c \
	src/cli/library.h \
	src/cli/main.c \
	src/cli/options.c \
	src/cli/options.def \
	src/cli/remote.c \
	src/cli/remote.h \
	src/cli/report/adhoc.c \
	src/cli/report/adhoc.h \
	src/cli/report/diff.c \
	src/cli/report/diff.h \
	src/cli/report/hints.c \
	src/cli/report/hints.h \
	src/cli/report/hunks.c \
	src/cli/report/hunks.h \
	src/cli/report/kept.c \
	src/cli/report/kept.h \
	src/cli/report/listing.c \
	src/cli/report/listing.h \
	src/cli/report/play_json.c \
	src/cli/report/play_output.h \
	src/cli/report/play_text.c \
	src/cli/report/progress.c \
	src/cli/report/progress.h \
	src/cli/report/result.c \
	src/cli/report/result.h \
	src/cli/report/slowest.c \
	src/cli/report/slowest.h \
	src/cli/report/stream.c \
	src/cli/report/stream.h \
	src/cli/session.c \
	src/cli/session.h \
	src/cli/settings.c \
	src/cli/settings.h \
	src/cli/terminal/answer.c \
	src/cli/terminal/answer.h \
	src/cli/terminal/console.c \
	src/cli/terminal/console.h \
	src/cli/terminal/logfile.c \
	src/cli/terminal/logfile.h \
	src/cli/terminal/output.c \
	src/cli/terminal/output.h \
	src/cli/terminal/prompt.c \
	src/cli/terminal/prompt.h \
	src/cli/terminal/writer.c \
	src/cli/terminal/writer.h

EMBEDDED += src/cli/version.py

# Under these names modball stands in for Ansible. The links are relative where ln can make them so.
dropindir = $(pkglibexecdir)/bin
DROPINS = ansible ansible-playbook

install-exec-hook:
	$(MKDIR_P) '$(DESTDIR)$(dropindir)'
	for name in $(DROPINS); do \
	    ln -sfr '$(DESTDIR)$(bindir)/modball' '$(DESTDIR)$(dropindir)'/$$name 2>/dev/null || \
	    ln -sf '$(bindir)/modball' '$(DESTDIR)$(dropindir)'/$$name || exit; \
	done

uninstall-hook:
	for name in $(DROPINS); do rm -f '$(DESTDIR)$(dropindir)'/$$name; done
	rmdir '$(DESTDIR)$(dropindir)' '$(DESTDIR)$(pkglibexecdir)' 2>/dev/null || :

dist_man_MANS += man/modball-play.5 man/modball.1
