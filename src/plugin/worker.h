/* Ansible's own plugins, each in a worker: a fork of the plugin helper, which starts on first need
 * and imports Ansible once.
 *
 * A worker runs one program: a module of python/, listed in sources.c, whose class `Program` builds
 * on the one in mb_worker.py. The conversation is that of template/jinja.c. A call here runs the
 * program's method job_NAME, which may meanwhile make requests of the worker's owner.
 *
 * A worker has no terminal. When it is freed, or modball is killed, its process group is killed and
 * its temp folder is removed.
 */
#ifndef MB_PLUGIN_WORKER_H
#define MB_PLUGIN_WORKER_H

#include "plugin/helper.h"

struct mb_config;
struct mb_plugins;
struct mb_worker;

/* Starts nothing. `config` gives the vault's secrets and the verbosity; it is borrowed, as is what
 * `options` points to. NULL when out of memory. */
struct mb_plugins *mb_plugins_new(const struct mb_helper_options *options,
                                  const struct mb_config *config);

/* Free the workers first. The loop must turn once more. */
void mb_plugins_free(struct mb_plugins *plugins);

/* All borrowed. Only the first two are needed. */
struct mb_worker_options {
    const char *program;        /* "mb_action" */
    const char *name;           /* for messages: "the action plugin" */
    const struct mb_strv *dirs; /* of playbooks and roles, which may hold NAME_plugins/ */
    const char *marker_key;     /* the templar's, if `serve` gives variables */

    /* Answers [job, arguments...] with a new reference. A failure is raised in the plugin. */
    mb_waits json_t *(*serve)(void *owner, const char *job, const json_t *request,
                              struct mb_error *err);
    /* What the plugin prints, which is otherwise logged. It may be called from the loop, and comes
     * before any later request or result. */
    void (*output)(void *owner, bool is_stderr, const char *data, size_t len);
    void *owner;
};

mb_waits struct mb_worker *mb_worker_start(struct mb_plugins *plugins,
                                           const struct mb_worker_options *options,
                                           struct mb_error *err);
void mb_worker_free(struct mb_worker *worker);

/* Runs `request`, which is [job, arguments...], and returns a new reference. Takes over `request`;
 * NULL counts as a failed allocation. Callers take turns, in the order that they came. */
mb_waits json_t *mb_worker_call(struct mb_worker *worker, json_t *request, struct mb_error *err);

/* Calls fail with MB_ERR_TIMEOUT once so many seconds have passed; with 0, never. */
void mb_worker_limit_time(struct mb_worker *worker, unsigned seconds);

/* Ends the worker. The call in hand fails with `cause`, and so do later ones. */
void mb_worker_abort(struct mb_worker *worker, const struct mb_error *cause);

/* False once it has crashed, run out of time or been aborted. */
bool mb_worker_is_alive(const struct mb_worker *worker);

#endif
