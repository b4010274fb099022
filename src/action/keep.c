#include "action/keep.h"

#include "action/job.h"
#include "host/become.h"
#include "payload/reader.h"

#include <time.h>

#define PRIVATE 0600

static bool keeps_all(const struct mb_runtime *runtime)
{
    return mb_config_bool(runtime->config, MB_CFG_KEEP_REMOTE_FILES);
}

static bool should_keep(const struct mb_action_context *context, const struct mb_job *job)
{
    const struct mb_runtime *runtime = context->runtime;
    const struct mb_task *task = context->task;
    bool end_is_seen = !task->async || task->poll;

    if (task->debugged)
        return false;
    if (!keeps_all(runtime) &&
        !(end_is_seen && mb_config_bool(runtime->config, MB_CFG_KEEP_FAILED)))
        return false;
    /* An upload may be a secret too, such as copy's content, and the payload is no use without it.
     */
    if (!task->no_log || !job->upload_count)
        return true;
    if (keeps_all(runtime))
        mb_log(runtime->hooks.log, MB_LOG_WARNING, task->host,
               "not keeping the files that a no_log task uploads, nor their payload");
    return false;
}

static void write_record(struct mb_buf *out, const struct mb_task *task, const char *payload)
{
    json_auto_t *record = json_pack("{so so sI so}", "task", mb_json_string(task->name), "module",
                                    mb_json_string(task->module), "time", (json_int_t)time(NULL),
                                    "payload", mb_json_string(payload));

    mb_json_write(out, record, 0);
    out->failed |= !record;
}

int mb_plan_keeping(struct mb_keeping *keeping, const struct mb_action_context *context,
                    struct mb_job *job, struct mb_error *err)
{
    if (!(job->keep = should_keep(context, job)))
        return 0;
    job->tentative = !keeps_all(context->runtime) && !context->task->async;

    mb_auto_free char *payload = mb_format(MB_PAYLOAD_NAME, job->name);
    size_t count = job->upload_count;
    if (!payload || !(keeping->environment_name = mb_environment_path(payload)) ||
        !(keeping->uploads = calloc(count + 2, sizeof *keeping->uploads)))
        return mb_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        keeping->uploads[i] = job->uploads[i];
    write_record(&keeping->record, context->task, payload);
    keeping->uploads[count++] =
        (struct mb_upload){.name = MB_KEPT_RECORD, .content = &keeping->record, .mode = PRIVATE};
    if (context->environment && !context->task->no_log) {
        mb_write_environment(&keeping->environment, context->environment);
        keeping->uploads[count++] = (struct mb_upload){
            .name = keeping->environment_name, .content = &keeping->environment, .mode = PRIVATE};
    }
    job->uploads = keeping->uploads;
    job->upload_count = count;
    return keeping->record.failed || keeping->environment.failed ? mb_fail_memory(err) : 0;
}

void mb_keeping_free(struct mb_keeping *keeping)
{
    free(keeping->uploads);
    free(keeping->environment_name);
    mb_buf_free(&keeping->record);
    mb_buf_wipe(&keeping->environment);
}

void mb_note_kept(struct mb_action_context *context, const char *payload, bool is_probe)
{
    struct mb_result *result = context->result;

    mb_strv_add(&result->all_kept, payload);
    if (!result->kept || !is_probe) {
        free(result->kept);
        result->kept = strdup(payload);
    }
}

static mb_waits bool discard(struct mb_runtime *runtime, const struct mb_task *task,
                             const char *payload)
{
    mb_auto_free char *dir = mb_dirname(payload);
    struct mb_job job = {.kind = MB_JOB_CLEAN, .preference = MB_PREFER_OPEN, .path = dir};
    struct mb_error err;

    if ((dir ? mb_run_job_aside(runtime, task, &job, &err) : mb_fail_memory(&err)) == 0)
        return true;
    mb_log(runtime->hooks.log, MB_LOG_WARNING, task->host, "%s is left on the host: %s", payload,
           err.message);
    return false;
}

static const char *unless_configured(const struct mb_runtime *runtime, enum mb_setting setting,
                                     const char *value)
{
    return mb_streq(value, mb_config_string(runtime->config, setting)) ? NULL : value;
}

/* The flags of become are not repeated, so `usual` goes unsaid only if nothing has changed it. */
static const char *unless_usual(const struct mb_runtime *runtime, enum mb_setting setting,
                                const char *value, const char *usual)
{
    return mb_streq(value, usual) ? unless_configured(runtime, setting, value) : value;
}

static json_t *describe_access(const struct mb_runtime *runtime, const struct mb_task *task)
{
    const struct mb_target *target = task->target;
    const char *method =
        target->become.method == MB_BECOME_NONE ? NULL : mb_become_name(&target->become);
    const char *become_user = method ? mb_task_user(task) : NULL;
    bool says_become = method || mb_config_bool(runtime->config, MB_CFG_BECOME);

    return json_pack(
        "{so sb so so so so so}", "host", mb_json_string(target->endpoint.name), "local",
        target->endpoint.kind == MB_TRANSPORT_LOCAL, "user",
        mb_json_string(unless_configured(runtime, MB_CFG_REMOTE_USER, target->endpoint.user)),
        "remote_tmp",
        mb_json_string(unless_configured(runtime, MB_CFG_REMOTE_TMP, target->remote_tmp)), "become",
        says_become ? json_boolean(method) : json_null(), "become_method",
        mb_json_string(unless_usual(runtime, MB_CFG_BECOME_METHOD, method, "sudo")), "become_user",
        mb_json_string(unless_usual(runtime, MB_CFG_BECOME_USER, become_user, "root")));
}

mb_waits void mb_prune_kept(struct mb_runtime *runtime, const struct mb_task *task,
                            struct mb_result *result, bool has_failed)
{
    for (size_t i = 0; i < result->all_kept.count && !keeps_all(runtime); i++) {
        const char *payload = result->all_kept.items[i];
        bool is_shown = mb_streq(payload, result->kept);
        if (!(is_shown && has_failed) && discard(runtime, task, payload) && is_shown)
            free(mb_take(&result->kept));
    }
    if (!result->kept)
        return;
    result->kept_access = describe_access(runtime, task);
    if (task->no_log || runtime->warned_of_kept)
        return;
    runtime->warned_of_kept = true;
    mb_log(runtime->hooks.log, MB_LOG_WARNING, NULL,
           "kept payloads hold their tasks' arguments, secrets included, on the hosts' disks");
}

const char *mb_task_user(const struct mb_task *task)
{
    const struct mb_become *become = &task->target->become;

    if (become->method == MB_BECOME_NONE)
        return task->target->endpoint.user;
    return mb_become_user(become);
}
