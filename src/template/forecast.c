#include "template/internal.h"

#include "base/limits.h"
#include "base/text.h"

#include <sys/socket.h>

#define MAX_TEXTS 1024 /* well within what the helper keeps compiled */
#define MAX_TEXT (64 * MB_KIB)
#define POLL_MS 10

void mb_forecast_free(struct mb_forecast *forecast)
{
    json_decref(forecast->kinds);
    *forecast = (struct mb_forecast){0};
}

static bool add(struct mb_forecast *forecast, const char *kind, const char *text)
{
    if (!forecast->kinds)
        forecast->kinds = json_object();
    if (json_object_size(forecast->kinds) < MAX_TEXTS && strlen(text) <= MAX_TEXT)
        mb_json_set(forecast->kinds, text, mb_json_string(kind));
    return true;
}

bool mb_forecast_value(struct mb_forecast *forecast, const json_t *source)
{
    const char *text = json_string_value(source), *key;
    bool needed = false;
    json_t *part;

    for (size_t i = 0; (part = json_array_get(source, i)); i++)
        needed |= mb_forecast_value(forecast, part);
    json_object_foreach((json_t *)source, key, part)
        needed |= mb_forecast_value(forecast, part);
    if (mb_is_template(source) && !mb_is_plain_template(text))
        return add(forecast, "template", text);
    return needed;
}

bool mb_forecast_condition(struct mb_forecast *forecast, const json_t *condition)
{
    if (json_is_array(condition)) {
        /* The others are evaluated only if the first holds. */
        bool needed = mb_forecast_condition(forecast, json_array_get(condition, 0));
        for (size_t i = 1; i < json_array_size(condition); i++)
            mb_forecast_condition(forecast, json_array_get(condition, i));
        return needed;
    }
    if (!mb_json_is_string(condition) || mb_has_template(condition))
        return mb_forecast_value(forecast, condition);

    mb_auto_free char *copy = strdup(json_string_value(condition));
    const char *text = copy ? mb_trim(copy) : "";
    return *text && !mb_is_plain_condition(text) && add(forecast, "condition", text);
}

bool mb_forecast_file(struct mb_forecast *forecast, const char *path)
{
    mb_auto_buf struct mb_buf text = {0};
    struct mb_error ignored;

    return mb_is_file(path) && mb_read_file(path, MAX_TEXT, &text, &ignored) == 0 &&
           !mb_is_plain_template(mb_buf_str(&text)) && add(forecast, "file", mb_buf_str(&text));
}

/* It never joins the queue, where it would delay a task or cause another helper to be started. */
static mb_waits bool await_idle_helper(struct mb_templar *templar)
{
    struct mb_scheduler *scheduler = templar->options.python.scheduler;
    struct mb_pool *pool = &templar->pool;

    while (templar->preparation.forecast && !mb_scheduler_cancelled(scheduler)) {
        if (!mb_list_empty(&pool->idle) ||
            (!pool->count && !pool->growing && mb_list_empty(&pool->waiters)))
            return true;
        mb_wait(scheduler, &pool->idled);
    }
    return false;
}

/* Whatever goes wrong here will do so again for the task, which can report it. */
static mb_waits void prepare(void *arg)
{
    struct mb_templar *templar = arg;
    struct mb_preparation *preparation = &templar->preparation;
    json_auto_t *kinds = preparation->forecast ? json_copy(preparation->forecast->kinds) : NULL;
    mb_auto_scope struct mb_scope *scope = mb_scope_new(templar);
    mb_auto_evaluation struct mb_evaluation evaluation = {0};
    struct mb_error ignored;
    const char *text;
    json_t *kind;

    if (mb_evaluation_begin(&evaluation, scope, &ignored) < 0)
        return;
    if (!kinds) /* only a lookup needs it */
        kinds = json_pack("{ss}", "", "template");
    preparation->evaluation = &evaluation;
    json_object_foreach(kinds, text, kind) {
        if (!await_idle_helper(templar))
            break;

        json_auto_t *reply = mb_jinja_call(scope, "prepare",
                                           json_pack("[Oo]", kind, mb_json_string(text)), &ignored);
        if (!reply)
            break;
    }
    preparation->evaluation = NULL;
}

void mb_templar_begin_preparing(struct mb_templar *templar, const struct mb_forecast *forecast)
{
    struct mb_error ignored;

    if (!forecast->is_certain)
        return;
    templar->preparation.forecast = forecast;
    mb_coroutine_start(templar->options.python.scheduler, &templar->preparation.group, prepare,
                       templar, &ignored);
}

mb_waits void mb_templar_end_preparing(struct mb_templar *templar, double grace_ms)
{
    struct mb_scheduler *scheduler = templar->options.python.scheduler;
    struct mb_preparation *preparation = &templar->preparation;
    double deadline = mb_now_ms() + grace_ms;

    preparation->forecast = NULL;
    mb_wake_all(&templar->pool.idled);
    while (preparation->group.running) {
        struct mb_jinja *jinja = preparation->evaluation ? preparation->evaluation->jinja : NULL;

        /* A plugin may take for ever to import. A helper that is still starting is caught later. */
        if (jinja && mb_now_ms() >= deadline && mb_channel_is_open(&jinja->helper.channel))
            (void)shutdown(jinja->helper.channel.watch.fd, SHUT_RDWR);
        mb_wait_until(scheduler, &preparation->group.ended, mb_now_ms() + POLL_MS);
    }
}
