/* Ansible's callback plugins. They share one worker, which is given each of the run's events. */
#ifndef MB_STRATEGY_CALLBACKS_H
#define MB_STRATEGY_CALLBACKS_H

#include "executor/events.h"

struct mb_callbacks;
struct mb_run;

/* Each takes a `struct mb_callbacks` as its context, and waits until the plugins are done. */
extern const struct mb_play_events mb_callback_events;

/* Sets `run->callbacks`, unless no plugin is wanted. `dirs` may hold callback_plugins/. */
mb_waits int mb_callbacks_open(struct mb_run *run, const struct mb_strv *dirs,
                               struct mb_error *err);

/* `file` is the root of a playbook's tree, or NULL for an ad hoc task. From here on, `callbacks`
 * may be NULL. */
mb_waits void mb_callbacks_start_playbook(struct mb_callbacks *callbacks,
                                          const struct mb_node *file);

/* Has Ansible show why the run cannot go on, if it shows the warnings. Returns whether it did. */
mb_waits bool mb_callbacks_show_error(struct mb_callbacks *callbacks, const char *message);

void mb_callbacks_free(struct mb_callbacks *callbacks);

#endif
