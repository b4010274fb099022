/* Running one module on the task's host: the real one, or the stub's own. */
#ifndef MB_ACTION_MODULE_H
#define MB_ACTION_MODULE_H

#include "action/action.h"

struct mb_module_run {
    const char *name; /* NULL for the task's own module; else as in ansible.legacy.NAME */
    json_t *args;     /* taken over; NULL counts as a failed allocation */
    /* Files to put beside the payload. `name_uploads` writes their paths under `dir` into the
     * arguments; without it, the one upload becomes `src`. */
    const struct mb_upload *uploads;
    size_t upload_count;
    int (*name_uploads)(void *arg, json_t *args, const char *dir);
    void *arg;
    /* A listing for the runner to compare first, and where its answer goes: see compare.h. The
     * result means nothing unless the first file is the same. */
    json_t *compare, **found;
    bool needs_exec;
    bool is_probe; /* it only gathers what the task needs: never async, never the payload shown */
};

/* The module's result, failed or not: a new mapping. NULL if it could not be run to its end. */
mb_waits json_t *mb_execute_module(struct mb_action_context *context,
                                   const struct mb_module_run *run, struct mb_error *err);

/* The same for a module that needs only its arguments, which are taken over. */
mb_waits json_t *mb_execute_named(struct mb_action_context *context, const char *name, json_t *args,
                                  struct mb_error *err);

/* Sets what is installed under this name, and the stub's twin of it. Either may be NULL. */
int mb_module_find(struct mb_runtime *runtime, const char *name, const struct mb_search *search,
                   const struct mb_module **module, const char **native, struct mb_error *err);

/* Whether this module can be run: it is installed, or the stub has it. */
int mb_module_check(struct mb_runtime *runtime, const char *name, const struct mb_search *search,
                    struct mb_error *err);

#endif
