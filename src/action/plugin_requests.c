/* What an action plugin asks for. The other side is plugin/python/mb_connection.py. */
#include "action/plugin.h"

#include "action/ask.h"
#include "action/job.h"
#include "action/module.h"
#include "base/text.h"
#include "template/template.h"

#include <fcntl.h>
#include <math.h>

typedef mb_waits json_t *service_fn(struct mb_plugin_run *run, const json_t *request,
                                    struct mb_error *err);

static const char *text_of(const json_t *request, const char *name, struct mb_error *err)
{
    const char *text = mb_json_get_string(request, name);

    if (text && strlen(text) == json_string_length(json_object_get(request, name)))
        return text;
    return mb_fail_null(err, MB_ERR_INPUT, "the plugin's %s must be text, with no NUL", name);
}

/* A module that cannot be run gives a result, as in Ansible; only a lost host is an exception. */
static mb_waits json_t *serve_module(struct mb_plugin_run *run, const json_t *request,
                                     struct mb_error *err)
{
    struct mb_action_context *context = run->context;
    struct mb_module_run module = {.name = text_of(request, "name", err)};

    if (!module.name)
        return NULL;
    module.args = json_copy(json_object_get(request, "args"));
    json_t *result = mb_execute_module(context, &module, err);
    if (result || err->code == MB_ERR_UNREACHABLE || json_object_get(context->failure, "timedout"))
        return result;
    return json_incref(context->failure);
}

static json_t *as_base64(const struct mb_buf *bytes)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_add_base64(&text, bytes->data, bytes->len);
    return mb_json_from_buf(&text);
}

static mb_waits json_t *serve_shell(struct mb_plugin_run *run, const json_t *request,
                                    struct mb_error *err)
{
    const json_t *given = json_object_get(request, "input");
    mb_auto_buf struct mb_buf input = {0};
    struct mb_job job = {
        .kind = MB_JOB_SHELL,
        .preference = MB_PREFER_OPEN,
        .command = text_of(request, "command", err),
        .input = json_string_length(given) ? &input : NULL,
    };

    mb_buf_add(&input, json_string_value(given), json_string_length(given));
    if (!job.command || mb_buf_check(&input, err) < 0)
        return NULL;

    const struct mb_outcome *outcome = mb_run_job(run->context, &job, NULL, err);
    return outcome ? mb_json_pack(err, "{si so so}", "rc", outcome->rc, "stdout",
                                  as_base64(&outcome->out), "stderr", as_base64(&outcome->err))
                   : NULL;
}

static mb_waits json_t *serve_put(struct mb_plugin_run *run, const json_t *request,
                                  struct mb_error *err)
{
    struct mb_upload upload = {.path = text_of(request, "local_path", err), .mode = 0600};
    struct mb_job job = {
        .kind = MB_JOB_PUT,
        .preference = MB_PREFER_OPEN,
        .path = text_of(request, "remote_path", err),
        .uploads = &upload,
        .upload_count = 1,
    };

    if (!upload.path || !job.path)
        return NULL;
    upload.name = mb_basename(job.path);
    return mb_run_job(run->context, &job, NULL, err) ? json_null() : NULL;
}

struct fetch {
    int fd;
    size_t received, limit;
};

static int on_bytes(void *arg, const char *data, size_t len, struct mb_error *err)
{
    struct fetch *fetch = arg;

    if (len > fetch->limit - fetch->received)
        return mb_fail(
            err, MB_ERR_LIMIT,
            "the file that the plugin fetches is larger than %zu bytes; raise --max-output",
            fetch->limit);
    fetch->received += len;
    return mb_write_all(fetch->fd, data, len) < 0
               ? mb_fail_errno(err, "cannot write the file that was fetched")
               : 0;
}

static mb_waits json_t *serve_fetch(struct mb_plugin_run *run, const json_t *request,
                                    struct mb_error *err)
{
    const char *path = text_of(request, "local_path", err);
    struct mb_job job = {.kind = MB_JOB_GET,
                         .preference = MB_PREFER_OPEN,
                         .path = text_of(request, "remote_path", err)};

    if (!path || !job.path)
        return NULL;

    mb_auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0) {
        mb_fail_errno(err, "cannot create %s", path);
        return NULL;
    }

    struct fetch fetch = {fd, 0, mb_config_size(run->context->runtime->config, MB_CFG_MAX_OUTPUT)};
    struct mb_job_hooks hooks = {.download = on_bytes, .arg = &fetch};
    return mb_run_job(run->context, &job, &hooks, err) ? json_null() : NULL;
}

static mb_waits json_t *serve_mktemp(struct mb_plugin_run *run, const json_t *request,
                                     struct mb_error *err)
{
    struct mb_job job = {
        .kind = MB_JOB_MKTEMP,
        .preference = MB_PREFER_OPEN,
        .keep = mb_config_bool(run->context->runtime->config, MB_CFG_KEEP_REMOTE_FILES) &&
                !run->context->task->no_log,
    };

    (void)request;
    if (!mb_grow(&run->tempdirs, run->tempdir_count, sizeof(struct mb_request *)))
        return mb_fail_memory_null(err);

    const struct mb_outcome *outcome = mb_run_job(run->context, &job, NULL, err);
    if (!outcome)
        return NULL;
    run->tempdirs[run->tempdir_count++] = mb_take(&run->context->request);
    return mb_allocated(mb_json_string(outcome->tempdir), err);
}

mb_waits void mb_plugin_remove_tempdirs(struct mb_plugin_run *run)
{
    const char *runner = run->context->result->runner;
    struct mb_error unused; /* the runner tries again when it leaves */

    for (size_t i = 0; i < run->tempdir_count; i++) {
        struct mb_job job = {.kind = MB_JOB_RMTEMP, .tempdir = run->tempdirs[i]};

        run->context->spent_ms = 0;
        mb_run_job(run->context, &job, NULL, &unused);
        mb_forget_job(run->context);
        mb_request_free(run->tempdirs[i]);
    }
    free(run->tempdirs);
    mb_forget_job(run->context);
    run->context->result->runner = runner;
}

static json_t *serve_reset(struct mb_plugin_run *run, const json_t *request, struct mb_error *err)
{
    (void)request, (void)err;
    mb_runtime_release_host(run->context->runtime, run->context->task->target->endpoint.name);
    return json_null();
}

/* Runs a service under the task as the plugin has changed it. */
static mb_waits json_t *serve_on_host(struct mb_plugin_run *run, service_fn *serve,
                                      const json_t *request, struct mb_error *err)
{
    struct mb_action_context *context = run->context;
    const struct mb_task *original = context->task;
    const char *local_python = mb_json_get_string(request, "local_python");
    json_t *environment = context->environment, *wanted = json_object_get(request, "environment");
    struct mb_target target = *original->target;
    struct mb_task task = *original;

    if (local_python)
        target = (struct mb_target){.endpoint = {.kind = MB_TRANSPORT_LOCAL,
                                                 .name = target.endpoint.name,
                                                 .dir = task.search.playbook_dir},
                                    .interpreter = local_python,
                                    .heartbeat = target.heartbeat};
    if (json_is_true(json_object_get(request, "as_login")))
        target.become = (struct mb_become){.method = MB_BECOME_NONE};
    target.endpoint.timeout =
        (unsigned)json_integer_value(json_object_get(request, "connect_timeout"));
    task.target = &target;
    task.check_mode = json_is_true(json_object_get(request, "check_mode"));
    task.diff = json_is_true(json_object_get(request, "diff"));
    task.no_log |= json_is_true(json_object_get(request, "no_log"));
    if (!json_is_true(json_object_get(request, "is_async")))
        task.async = 0;

    context->task = &task;
    context->environment = json_object_size(wanted) ? wanted : NULL;
    context->spent_ms = mb_now_ms() - run->started_ms;
    json_t *value = serve(run, request, err);
    if (json_object_get(context->failure, "timedout")) {
        err->code = MB_ERR_TIMEOUT;
        mb_worker_abort(run->worker, err);
    }
    mb_forget_job(context);
    context->environment = environment;
    context->task = original;
    return value;
}

static unsigned how_to_ask(const json_t *question)
{
    return (json_is_true(json_object_get(question, "secret")) ? MB_PROMPT_SECRET : 0) |
           (json_is_true(json_object_get(question, "key")) ? MB_PROMPT_KEY : 0) |
           (json_is_true(json_object_get(question, "takes_ctrl_c")) ? MB_PROMPT_TAKES_CTRL_C : 0);
}

/* Gives the answer, or null once the question's own `milliseconds` have passed. */
static mb_waits json_t *serve_prompt(struct mb_plugin_run *run, const json_t *question,
                                     struct mb_error *err)
{
    __attribute__((cleanup(mb_buf_wipe))) struct mb_buf answer = {0};
    const char *text = mb_json_get_string(question, "text");
    const json_t *limit = json_object_get(question, "milliseconds");
    unsigned timeout = run->context->task->timeout;
    double task_ends = timeout ? run->started_ms + timeout * 1000.0 : INFINITY;
    double question_ends =
        json_is_integer(limit) ? mb_now_ms() + json_number_value(limit) : INFINITY;

    if (mb_ask_user(run->context->runtime, text ? text : "", how_to_ask(question),
                    fmin(task_ends, question_ends), &answer, err) == 0 ||
        err->code == MB_ERR_NOT_FOUND)
        return mb_allocated(mb_json_from_buf(&answer), err);
    if (err->code == MB_ERR_TIMEOUT && question_ends < task_ends)
        return json_null();
    if (err->code != MB_ERR_INPUT)
        mb_worker_abort(run->worker, err);
    return NULL;
}

mb_waits json_t *mb_plugin_serve(void *owner, const char *job, const json_t *request,
                                 struct mb_error *err)
{
    static const struct {
        const char *job;
        service_fn *serve;
    } on_host[] = {
        {"module", serve_module}, {"shell", serve_shell},   {"put", serve_put},
        {"fetch", serve_fetch},   {"mktemp", serve_mktemp}, {"reset", serve_reset},
    };
    struct mb_plugin_run *run = owner;

    for (size_t i = 0; i < MB_COUNT(on_host); i++)
        if (mb_streq(job, on_host[i].job))
            return serve_on_host(run, on_host[i].serve, json_array_get(request, 1), err);
    if (mb_streq(job, "prompt"))
        return serve_prompt(run, json_array_get(request, 1), err);
    return mb_template_serve(run->context->task->scope, request, err);
}
