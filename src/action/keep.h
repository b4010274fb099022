/* Keeping payloads on hosts. Whether a task has failed is known only once its conditions are
 * judged, so under keep_failed each payload is kept at first, and removed then.
 */
#ifndef MB_ACTION_KEEP_H
#define MB_ACTION_KEEP_H

#include "action/action.h"

/* In a kept directory: {"task", "module", "time", "payload"}. */
#define MB_KEPT_RECORD "modball-kept.json"

/* What a kept job uploads. `{0}` is valid and empty. */
struct mb_keeping {
    struct mb_upload *uploads;
    struct mb_buf record, environment;
    char *environment_name;
};

/* Sets `job->keep`, and if so adds to its uploads, which then last as long as `keeping`. */
int mb_plan_keeping(struct mb_keeping *keeping, const struct mb_action_context *context,
                    struct mb_job *job, struct mb_error *err);
void mb_keeping_free(struct mb_keeping *keeping);

/* Notes in the context's result that a job has kept `payload`. */
void mb_note_kept(struct mb_action_context *context, const char *payload, bool is_probe);

#endif
