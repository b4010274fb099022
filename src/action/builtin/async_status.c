/* async_status: looks at a job that an earlier task left running. */
#include "action/async.h"
#include "action/registry.h"

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    const char *id = mb_action_text(context, "jid"), *mode = mb_action_text(context, "mode");
    bool cleanup = mb_streq(mode, "cleanup");

    if (!id)
        return mb_fail_null(err, MB_ERR_INPUT, "jid is required");
    if (mode && !cleanup && !mb_streq(mode, "status"))
        return mb_fail_null(err, MB_ERR_INPUT, "mode must be status or cleanup, not '%s'", mode);
    if (strlen(id) != MB_TOKEN_SIZE - 1 || id[strspn(id, "0123456789abcdef")])
        return mb_fail_null(err, MB_ERR_INPUT,
                            "could not find job: '%s' is not one of modball's ids", id);
    return mb_async_status(context, id, cleanup, err);
}

const struct mb_action mb_action_async_status = {
    .run = run,
    .options = (const char *const[]){"jid", "mode", NULL},
};
