/* A task that one of Ansible's action plugins serves. The plugin decides, in a worker; all that
 * touches the host is done here, on the task's link.
 */
#ifndef MB_ACTION_PLUGIN_H
#define MB_ACTION_PLUGIN_H

#include "action/action.h"
#include "plugin/worker.h"

/* One plugin at work. */
struct mb_plugin_run {
    struct mb_action_context *context;
    struct mb_worker *worker;
    double started_ms;
    size_t printed;
    struct mb_request **tempdirs; /* held until the task ends */
    size_t tempdir_count;
};

/* Does what the plugin asks of the host or the user: the `serve` of its worker. `owner` is the run.
 */
mb_waits json_t *mb_plugin_serve(void *owner, const char *job, const json_t *request,
                                 struct mb_error *err);

mb_waits void mb_plugin_remove_tempdirs(struct mb_plugin_run *run);

#endif
