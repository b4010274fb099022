/* Other programs, run on a module's behalf. They stay in its process group unless detached. */
#ifndef MB_NATIVE_CHILD_H
#define MB_NATIVE_CHILD_H

#include "base/file.h"
#include "native/module.h"

struct child {
    const char *const *argv;
    const char *program; /* if it is not argv[0] */
    const char *input;
    size_t input_len;
    bool live;          /* pass the output on to task.live_fd too */
    bool detached;      /* in a session of its own */
    const char *locale; /* its LC_ALL, if that is not to be ours */

    int start_error; /* an errno value, if it never ran */
    int rc;          /* the exit status, or minus the signal */
    struct mb_buf out, err;
};

/* Returns when the child has exited, even if something that it started still holds its output.
 * Fails the module once the output passes MB_MAX_COMMAND_OUTPUT. The output goes in the pool. */
void child_run(struct child *child);

/* The words of a command line, as a shell would split it but with nothing expanded. */
char **child_split(const char *line);
const char *child_join(char *const *words);

/* Runs `words` with $NAME and ~ expanded if `expand`; fails the module if it cannot be started. */
void child_run_words(struct child *child, char *const *words, bool expand);

/* The path of a system tool, from PATH or the sbin directories; NULL if the host lacks it. */
const char *child_find_tool(const char *name);

/* What the tool argv[0] prints, or NULL if the host lacks it or it fails. */
char *child_output(const char *const *argv);

/* The same, and calls `work` while the tool runs. That may run other programs. */
char *child_output_during(const char *const *argv, void (*work)(void *arg), void *arg);

#endif
