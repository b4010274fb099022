/* A handle's life, its errors, its log, and requests to cancel. */
#include "api/handle.h"

#include "base/limits.h"
#include "base/text.h"

#include <errno.h>

const char *modball_version(void)
{
    return PACKAGE_VERSION;
}

bool mb_api_enter(struct modball *handle)
{
    if (!handle || handle->busy)
        return false;
    /* The program may have closed them since. If this fails, so will whatever opens a file. */
    (void)mb_fill_standard_descriptors();
    handle->busy = true;
    handle->caller_locale = uselocale(handle->own_locale);
    return true;
}

enum modball_code mb_api_leave(struct modball *handle, int status)
{
    uselocale(handle->caller_locale);
    handle->busy = false;
    if (status == 0) {
        handle->error.message[0] = '\0';
        return MODBALL_OK;
    }
    switch (handle->error.code) {
    case MB_ERR_INPUT:
    case MB_ERR_UNDEFINED:
    case MB_ERR_LIMIT:
    case MB_ERR_VAULT:
        return MODBALL_INVALID;
    case MB_ERR_NOT_FOUND:
        return MODBALL_NOT_FOUND;
    case MB_ERR_UNSUPPORTED:
        return MODBALL_UNSUPPORTED;
    case MB_ERR_MEMORY:
        return MODBALL_NO_MEMORY;
    default:
        return MODBALL_SYSTEM;
    }
}

const char *modball_error(const struct modball *handle)
{
    if (!handle)
        return "the handle is NULL";
    /* Not kept in the handle, where it would replace an error of the call in progress. */
    return handle->busy ? "a handle cannot be used from its own callback" : handle->error.message;
}

void mb_api_call_out(struct modball *handle, void (*function)(void *arg), void *arg)
{
    if (handle->runtime)
        mb_scheduler_call_out(mb_runtime_scheduler(handle->runtime), function, arg);
    else
        function(arg);
}

struct log_line {
    struct modball *handle;
    enum mb_log_level level;
    const char *host, *text;
};

static void call_log(void *arg)
{
    const struct log_line *line = arg;
    struct modball *handle = line->handle;

    uselocale(handle->caller_locale);
    handle->log_callback(handle->log_context, (int)line->level, line->host, line->text);
    uselocale(handle->own_locale);
}

static void pass_on_line(void *context, enum mb_log_level level, const char *host, const char *text)
{
    struct modball *handle = context;

    if (handle->log_callback)
        mb_api_call_out(handle, call_log, &(struct log_line){handle, level, host, text});
}

void modball_set_log(struct modball *handle, modball_log_fn *callback, void *context)
{
    if (!handle)
        return;
    handle->log_callback = callback;
    handle->log_context = context;
}

void modball_cancel(struct modball *handle)
{
    int saved_errno = errno; /* for the code that a signal handler interrupts */

    if (!handle)
        return;
    atomic_store(&handle->cancel_asked, true);
    uv_async_send(&handle->cancel_wakeup);
    errno = saved_errno;
}

void mb_api_cancel_if_asked(struct modball *handle)
{
    if (handle->runs_task && atomic_load(&handle->cancel_asked) &&
        !mb_runtime_cancelled(handle->runtime))
        mb_runtime_cancel(handle->runtime);
}

static void on_cancel_wakeup(uv_async_t *wakeup)
{
    mb_api_cancel_if_asked(MB_CONTAINER(wakeup, struct modball, cancel_wakeup));
}

/* Returns as libuv does. */
static int open_loop(struct modball *handle)
{
    int status = uv_loop_init(&handle->loop);

    if (status < 0)
        return status;
    status = uv_async_init(&handle->loop, &handle->cancel_wakeup, on_cancel_wakeup);
    if (status < 0)
        uv_loop_close(&handle->loop);
    else /* so that the loop can still be run until it is empty */
        uv_unref((uv_handle_t *)&handle->cancel_wakeup);
    return status;
}

struct modball *modball_new(void)
{
    mb_auto_free struct modball *handle = calloc(1, sizeof *handle);

    if (!handle || mb_fill_standard_descriptors() < 0 ||
        !(handle->own_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)))
        return NULL;
    handle->log = (struct mb_log){.write = pass_on_line, .context = handle};
    handle->config = mb_config_new(&handle->error);
    int status = handle->config ? open_loop(handle) : UV_ENOMEM;
    if (status == 0)
        return mb_take(&handle);
    mb_config_free(handle->config);
    freelocale(handle->own_locale);
    errno = -status;
    return NULL;
}

void mb_api_disconnect(struct modball *handle)
{
    uv_update_time(&handle->loop);
    mb_runtime_free(mb_take(&handle->runtime));
    uv_run(&handle->loop, UV_RUN_DEFAULT);
}

void mb_api_forget(struct modball *handle)
{
    mb_api_disconnect(handle);
    mb_inventory_free(mb_take(&handle->inventory));
}

void modball_free(struct modball *handle)
{
    if (!mb_api_enter(handle))
        return;
    uv_close((uv_handle_t *)&handle->cancel_wakeup, NULL);
    mb_api_forget(handle);
    uv_loop_close(&handle->loop);
    mb_config_free(handle->config);
    mb_strv_free(&handle->sources);
    json_decref(handle->extra_vars);
    json_decref(handle->environment);
    mb_api_leave(handle, 0);
    freelocale(handle->own_locale);
    free(handle);
}

json_t *mb_api_parse_object(const char *text, const char *what, struct mb_error *err)
{
    size_t len = strlen(text = text ? text : "{}");

    if (len > MB_MAX_ARGS)
        return mb_fail_null(err, MB_ERR_LIMIT, "%s is larger than the limit of %s", what,
                            mb_size_text(MB_MAX_ARGS));
    json_auto_t *value = mb_json_parse(text, len, err);
    if (json_is_object(value))
        return json_incref(value);
    if (value)
        mb_fail(err, MB_ERR_INPUT, "%s must be a JSON object, not %s", what, mb_json_kind(value));
    else
        mb_fail_within(err, "%s must be a JSON object", what);
    return NULL;
}
