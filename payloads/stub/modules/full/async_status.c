/* For the jobs that stock Ansible starts through payload/async.c. modball has jobs of its own. */
#include "base/limits.h"
#include "native/module.h"
#include "native/path.h"

#include <unistd.h>

static const struct native_option options[] = {
    {.name = "jid", .type = OPTION_STR, .required = true},
    {.name = "mode", .type = OPTION_STR, .choices = "cleanup status", .fallback = "status"},
    {.name = "_async_dir", .type = OPTION_PATH, .required = true},
    {0},
};

static void report(const char *path)
{
    mb_auto_buf struct mb_buf text = {0};
    struct mb_error err;

    if (mb_read_file(path, MB_MAX_PAYLOAD, &text, &err) < 0)
        module_fail("%s", err.message);
    json_auto_t *recorded = mb_json_parse(mb_buf_str(&text), text.len, &err);
    if (text.len && !json_is_object(recorded))
        module_fail("Could not parse job output: %s", mb_buf_str(&text));
    put_bool(task.result, "finished", recorded && !json_object_get(recorded, "started"));
    if (recorded && json_object_update(task.result, recorded) < 0)
        pool_exhausted();
    if (json_object_get(recorded, "invocation"))
        task.params = NULL; /* the job's own stands */
}

static void run(void)
{
    const char *path = path_join(arg_str("_async_dir"), arg_str("jid"));

    put_str(task.result, "ansible_job_id", arg_str("jid"));
    if (!path_exists(path)) {
        put_bool(task.result, "started", true);
        put_bool(task.result, "finished", true);
        module_fail("could not find job");
    }
    if (mb_streq(arg_str("mode"), "status")) {
        put_bool(task.result, "started", true);
        report(path);
    } else if (unlink(path) == 0) {
        put_str(task.result, "erased", path);
    } else {
        module_fail_errno("cannot remove %s", path);
    }
}

const struct native_module async_status_module = {
    .name = "async_status",
    .summary = "Report on an async job of stock Ansible's",
    .source_crc = 0xaec00878,
    .options = options,
    .run = run,
};
