#include "action/task.h"

enum mb_status mb_status_of(const json_t *value)
{
    /* It outlasts the `failed` that running out of retries sets. */
    const json_t *verdict = json_object_get(value, "failed_when_result");
    bool failed = mb_json_truthy(verdict ? verdict : json_object_get(value, "failed"));

    return mb_json_truthy(json_object_get(value, "unreachable")) ? MB_STATUS_UNREACHABLE
           : failed                                              ? MB_STATUS_FAILED
           : mb_json_truthy(json_object_get(value, "skipped"))   ? MB_STATUS_SKIPPED
           : mb_json_truthy(json_object_get(value, "changed"))   ? MB_STATUS_CHANGED
                                                                 : MB_STATUS_OK;
}

const char *mb_status_name(enum mb_status status)
{
    static const char *const names[] = {
        [MB_STATUS_OK] = "ok",
        [MB_STATUS_CHANGED] = "changed",
        [MB_STATUS_FAILED] = "failed",
        [MB_STATUS_SKIPPED] = "skipped",
        [MB_STATUS_UNREACHABLE] = "unreachable",
    };

    return names[status];
}

json_t *mb_result_censored(const json_t *value)
{
    return json_pack("{s:s, s:b}", "censored",
                     "the output has been hidden due to the fact that 'no_log: true' was specified "
                     "for this result",
                     "changed", mb_json_truthy(json_object_get(value, "changed")));
}

json_t *mb_result_from_error(const struct mb_error *cause)
{
    return json_pack("{s:b, s:b, s:o}",
                     cause->code == MB_ERR_UNREACHABLE ? "unreachable" : "failed", true, "changed",
                     false, "msg", mb_json_string(cause->message));
}
