/* `modball kept`, and fetching a kept payload for `inspect` and `explode`. */
#include "action/download.h"
#include "action/job.h"
#include "action/keep.h"
#include "action/registry.h"

#include <time.h>

#define MAX_RECORD (64 * MB_KIB)
#define MAX_LISTED 100000

static json_t *text_in(const json_t *record, const char *key)
{
    return mb_json_string(mb_json_get_string(record, key));
}

/* Of a directory with no record, only the path is known. */
static mb_waits json_t *describe(struct mb_action_context *context, const char *dir, json_t *user,
                                 struct mb_error *err)
{
    mb_auto_free char *path = mb_path_join(dir, MB_KEPT_RECORD);
    mb_auto_buf struct mb_buf text = {0};

    if (mb_download_if_there(context, path, MAX_RECORD, &text, err) < 0)
        return NULL;

    json_auto_t *record = mb_json_parse(mb_buf_str(&text), text.len, err);
    const char *payload = mb_json_get_string(record, "payload");
    json_int_t then = json_integer_value(json_object_get(record, "time")), now = time(NULL);
    return mb_json_pack(err, "{so so sO so so}", "task", text_in(record, "task"), "module",
                        text_in(record, "module"), "user", user, "age",
                        then > 0 ? json_integer(now > then ? now - then : 0) : json_null(), "path",
                        payload ? mb_json_format("%s/%s", dir, payload) : mb_json_string(dir));
}

/* A runner lists only what its own user owns. */
static mb_waits json_t *find_user(struct mb_action_context *context, struct mb_error *err)
{
    struct mb_job job = {
        .kind = MB_JOB_SHELL, .preference = MB_PREFER_OPEN, .command = "id -un || id -u"};
    const struct mb_outcome *outcome = mb_run_job(context, &job, NULL, err);
    const char *name = outcome ? mb_buf_str(&outcome->out) : NULL;

    return name ? mb_allocated(mb_json_bytes(name, strcspn(name, "\n")), err) : NULL;
}

static mb_waits json_t *list(struct mb_action_context *context, struct mb_error *err)
{
    struct mb_job job = {.kind = MB_JOB_CLEAN, .keep = true, .preference = MB_PREFER_OPEN};
    const struct mb_outcome *outcome = mb_run_job(context, &job, NULL, err);

    if (!outcome)
        return NULL;

    json_auto_t *dirs = json_incref(json_object_get(outcome->report, "kept"));
    json_auto_t *kept = json_array(), *user = find_user(context, err);
    if (!user)
        return NULL;
    for (size_t i = 0; i < json_array_size(dirs) && i < MAX_LISTED; i++) {
        const char *dir = json_string_value(json_array_get(dirs, i));
        json_t *entry = describe(context, dir ? dir : "?", user, err);
        if (!entry)
            return NULL;
        if (json_array_append_new(kept, entry) < 0)
            return mb_fail_memory_null(err);
    }
    return mb_json_pack(err, "{sO}", "kept", kept);
}

static mb_waits json_t *fetch(struct mb_action_context *context, struct mb_error *err)
{
    mb_auto_reader struct mb_reader reader = {0};

    if (mb_download_payload(context, mb_action_text(context, MB_KEPT_PATH), &reader, err) < 0)
        return NULL;
    return mb_json_pack(err, "{so so so}", "file", mb_json_from_buf(&reader.file), "environment",
                        mb_json_from_buf(&reader.environment), "args",
                        mb_json_from_buf(&reader.args_beside));
}

const struct mb_action mb_action_kept = {.run = list};
const struct mb_action mb_action_fetch_kept = {.run = fetch};
