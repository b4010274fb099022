/* Playbooks: load them all, learn what is refused, and then run them. */
#ifndef MB_STRATEGY_PLAYBOOK_EXECUTOR_H
#define MB_STRATEGY_PLAYBOOK_EXECUTOR_H

#include "action/task.h"

struct mb_hosts;
struct mb_inventory;
struct mb_templar;

/* What became of one host's tasks. */
struct mb_recap {
    size_t ok, changed, unreachable, failed, skipped, rescued, ignored;
};

/* A result, or a step towards one. The receiver must censor `result` under `no_log`. */
struct mb_report {
    const char *host;
    const char *delegate; /* or NULL */
    const char *task;     /* its name, or else its module's */
    const char *module;
    const struct mb_result *result;
    const json_t *label; /* of a loop's item; NULL under no_log */
    bool no_log;
    bool is_include;
    bool looped;  /* `result` sums up items that were each reported */
    bool ignored; /* a failure that the host survives */
};

/* Only `started` and `item` may be NULL. What each is given is borrowed for the length of the call.
 */
struct mb_play_events {
    /* A play starts on a batch of hosts, which is empty if none matched. */
    void (*play)(void *context, const char *name, const struct mb_hosts *batch);
    /* A task starts. `role` may be NULL. */
    void (*task)(void *context, const char *role, const char *name, bool is_handler, size_t hosts);
    /* It starts on one of those hosts. */
    void (*started)(void *context);
    void (*retry)(void *context, const struct mb_report *report, unsigned retries_left);
    void (*item)(void *context, const struct mb_report *report);
    void (*result)(void *context, const struct mb_report *report);
    void (*included)(void *context, const char *what, const struct mb_strv *hosts);
    /* Failures end the run early. */
    void (*halted)(void *context, const char *reason);
    /* At the end, for each host that had a task, by name. */
    void (*recap)(void *context, const char *host, const struct mb_recap *recap);
};

/* All of it is borrowed, and must outlast the playbook. */
struct mb_play_options {
    const struct mb_config *config;
    struct mb_inventory *inventory;
    struct mb_templar *templar;
    struct mb_runtime *runtime; /* NULL to load without looking for modules, and never run */
    const struct mb_log *log;
    json_t *extra_vars; /* a mapping, or NULL */
    json_t *run_vars;   /* ansible_check_mode, ansible_forks and their like, or NULL */
    bool check_mode;
    const struct mb_play_events *events;
    void *context;
};

enum mb_play_outcome {
    MB_PLAY_SUCCEEDED,
    MB_PLAY_HOST_FAILED,
    MB_PLAY_HOST_UNREACHABLE,
};

struct mb_playbook;

struct mb_playbook *mb_playbook_new(const struct mb_play_options *options, struct mb_error *err);
void mb_playbook_free(struct mb_playbook *playbook);

/* Adds the plays of a file, with all that they import, and contacts no host. Whatever is wrong or
 * unsupported is added to `refusals`, as "FILE:LINE: why"; these fail only for want of memory. */
int mb_playbook_load(struct mb_playbook *playbook, const char *path, struct mb_strv *refusals,
                     struct mb_error *err);

/* The same, for a file at `path` that holds `text`. */
int mb_playbook_load_text(struct mb_playbook *playbook, const char *path, const char *text,
                          size_t len, struct mb_strv *refusals, struct mb_error *err);

/* Call one of the two below, once, on a playbook that loaded with no refusal. */

/* Gives the `play` event of each play, with all its hosts, and runs nothing. */
int mb_playbook_list_hosts(struct mb_playbook *playbook, struct mb_error *err);

/* Runs the plays, and the runtime's loop with them, until they end or the runtime is cancelled.
 * Fails if the playbook cannot go on, as when a task notifies a handler that does not exist. */
int mb_playbook_run(struct mb_playbook *playbook, enum mb_play_outcome *outcome,
                    struct mb_error *err);

#endif
