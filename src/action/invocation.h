/* What a module is told beside its own arguments, and which interpreter its #! line asks for. */
#ifndef MB_ACTION_INVOCATION_H
#define MB_ACTION_INVOCATION_H

#include "action/action.h"
#include "module/args.h"

/* What the settings alone decide. It borrows from them. */
struct mb_invocation mb_invocation_from_config(const struct mb_config *config);

/* Fills in what the task and its variables decide. The strings are kept in `strings`. */
mb_waits int mb_describe_invocation(const struct mb_action_context *context,
                                    struct mb_invocation *invocation, struct mb_strv *strings,
                                    struct mb_error *err);

/* Sets `*chosen` to the value of ansible_B_interpreter, if there is one for the program B at
 * `path`. "python" is left to the runner. The caller frees it. */
mb_waits int mb_interpreter_variable(const struct mb_task *task, const char *path, char **chosen,
                                     struct mb_error *err);

/* Adds the command line that a Python module's #! line asks for, or nothing if that is the host's
 * own Python. */
mb_waits int mb_python_of_module(const struct mb_task *task, const struct mb_module *module,
                                 struct mb_buf *command, struct mb_error *err);

#endif
