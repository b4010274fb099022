/* Playbooks: load them all, learn what is refused, and then run them. Or run one ad hoc task. */
#ifndef MB_STRATEGY_PLAYBOOK_EXECUTOR_H
#define MB_STRATEGY_PLAYBOOK_EXECUTOR_H

#include "executor/events.h"
#include "playbook/adhoc.h"
#include "playbook/project.h"

enum mb_play_outcome {
    MB_PLAY_SUCCEEDED,
    MB_PLAY_HOST_FAILED,
    MB_PLAY_HOST_UNREACHABLE,
};

struct mb_playbook;

/* `events` and `context` are borrowed. */
struct mb_playbook *mb_playbook_new(const struct mb_run_options *options,
                                    const struct mb_play_events *events, void *context,
                                    struct mb_error *err);
void mb_playbook_free(struct mb_playbook *playbook);

/* Adds the plays of a file, with all that they import, and contacts no host. Whatever is wrong or
 * unsupported is added to `refusals`, as "FILE:LINE: why"; these fail only for want of memory. */
mb_waits int mb_playbook_load(struct mb_playbook *playbook, const char *path,
                              struct mb_strv *refusals, struct mb_error *err);

/* The same, for a file at `path` that holds `text`. */
mb_waits int mb_playbook_load_text(struct mb_playbook *playbook, const char *path, const char *text,
                                   size_t len, struct mb_strv *refusals, struct mb_error *err);

/* Whether a file was refused first of all for a role or an import that is not there. */
bool mb_playbook_lacks_file(const struct mb_playbook *playbook);

/* Call one of the two below, once, on a playbook that loaded with no refusal. */

struct mb_lister {
    void (*begin_file)(void *context, const char *path);
    void (*begin_play)(void *context, const struct mb_node *play, const char *name,
                       const struct mb_hosts *hosts);
    /* For each task that the tags select, returning 0. May be NULL. */
    int (*task)(void *context, const struct mb_node *task, const struct mb_strv *tags);
    void (*end_play)(void *context);
    void *context;
};

/* Tells of each play, and runs nothing. */
mb_waits int mb_playbook_list(struct mb_playbook *playbook, const struct mb_lister *lister,
                              struct mb_error *err);

/* Runs the plays until they end or the runtime is cancelled. Fails if the playbook cannot go on, as
 * when a task notifies a handler that does not exist. */
mb_waits int mb_playbook_run(struct mb_playbook *playbook, enum mb_play_outcome *outcome,
                             struct mb_error *err);

/* Offers such a failure to the callback plugins. Returns whether it has been shown. */
mb_waits bool mb_playbook_show_error(struct mb_playbook *playbook, const struct mb_error *failure);

/* Checks one task, and runs it as a play of its own. From outside any coroutine. */
int mb_adhoc_run(const struct mb_run_options *options, const struct mb_adhoc *adhoc,
                 const struct mb_play_events *events, void *context, enum mb_play_outcome *outcome,
                 struct mb_error *err);

#endif
