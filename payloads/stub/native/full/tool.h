/* The host's own tools, such as systemctl and useradd, which do the system modules' work. */
#ifndef MB_NATIVE_FULL_TOOL_H
#define MB_NATIVE_FULL_TOOL_H

#include "native/child.h"
#include "native/full/lines.h"

/* WORDS("apk", "add") is an argv. It ends at its first NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A command line in the making, in the pool. `{0}` is valid and empty. */
struct command {
    const char **argv;
    size_t count;
    const char *input; /* for its stdin */
    bool detached;     /* in a session of its own, for what starts a daemon */
};

struct command command_of(const char *const *words);
void command_add(struct command *command, const char *const *words);
void command_add_list(struct command *command, char *const *words);
void command_flag(struct command *command, const char *flag, bool wanted);
void command_option(struct command *command, const char *flag, const char *value); /* unless NULL */

/* These run argv[0], from PATH or the sbin directories, in the C locale so that its output can be
 * read. They fail the module if the host lacks it. */
struct child command_run(const struct command *command);
struct child tool_run(const char *const *words);

/* Fails the module with the child's stderr and "rc", unless it succeeded. */
struct child tool_check(struct child child);

/* Sets "stdout" and "stderr" in the result. */
void tool_report(const struct child *child);

/* For task.before_report. A failure keeps only its message and what the tool said, since the rest
 * tells of a change that was noted before it was tried. */
void tool_trim_failure(void);

/* Fails the module if a tool would take `name` for an option. Returns it. */
const char *tool_operand(const char *name);

#endif
