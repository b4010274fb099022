/* A module's life: from its arguments to the printing of its result. */
#include "native/module.h"

#include "base/file.h"
#include "native.h"
#include "native/spec.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

struct native_task task;

json_t *arg_value(const char *name)
{
    json_t *value = json_object_get(task.params, name);

    return json_is_null(value) ? NULL : value;
}

const char *arg_str(const char *name)
{
    return mb_json_get_string(task.params, name);
}

bool arg_bool(const char *name)
{
    return json_is_true(json_object_get(task.params, name));
}

json_int_t arg_int(const char *name)
{
    return json_integer_value(arg_value(name));
}

bool arg_is(const char *name, const char *text)
{
    return mb_streq(arg_str(name), text);
}

const char *arg_filled(const char *name)
{
    const char *text = arg_str(name);

    return text && *text ? text : NULL;
}

char **arg_list(const char *name)
{
    struct mb_strv members = {0};

    mb_json_to_strv(arg_value(name), &members);
    return pool_list(&members);
}

void put(json_t *object, const char *key, json_t *value)
{
    if (mb_json_set(object, key, value) < 0)
        pool_exhausted();
}

void put_str(json_t *object, const char *key, const char *text)
{
    put(object, key, mb_json_string(text));
}

void put_int(json_t *object, const char *key, json_int_t number)
{
    put(object, key, json_integer(number));
}

void put_bool(json_t *object, const char *key, bool truth)
{
    put(object, key, json_boolean(truth));
}

void append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) < 0)
        pool_exhausted();
}

json_t *object_at(json_t *object, const char *key)
{
    if (!json_is_object(json_object_get(object, key)))
        put(object, key, json_object());
    return json_object_get(object, key);
}

json_t *array_at(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        put(object, key, json_array());
    return json_object_get(object, key);
}

void module_changed(bool changed)
{
    put_bool(task.result, "changed", changed);
}

bool module_has_changed(void)
{
    return json_is_true(json_object_get(task.result, "changed"));
}

bool module_may_change(void)
{
    module_changed(true);
    return !task.check_mode;
}

static void mask_string(json_t *string, const char *secret)
{
    const char *at = json_string_value(string), *end = at + json_string_length(string);
    size_t len = strlen(secret);
    mb_auto_buf struct mb_buf text = {0};

    for (const char *found; (found = memmem(at, (size_t)(end - at), secret, len));) {
        mb_buf_add(&text, at, (size_t)(found - at));
        mb_buf_add_str(&text, json_string_length(string) == len
                                  ? "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
                                  : "********");
        at = found + len;
    }
    mb_buf_add(&text, at, (size_t)(end - at));
    if (text.failed || json_string_setn_nocheck(string, mb_buf_str(&text), text.len) < 0)
        pool_exhausted();
}

static void mask(json_t *value, const char *secret)
{
    const char *key;
    json_t *member;

    if (mb_json_is_string(value))
        mask_string(value, secret);
    for (size_t i = 0; i < json_array_size(value); i++)
        mask(json_array_get(value, i), secret);
    json_object_foreach(value, key, member)
        mask(member, secret);
}

static void mask_secrets(void)
{
    const struct native_option *option;

    for (size_t i = 0; (option = spec_option(task.module, i)); i++) {
        const char *secret =
            option->secret ? json_string_value(spec_given(option, task.params)) : NULL;
        if (secret && *secret)
            mask(task.result, pool_format("%s", secret));
    }
}

static _Noreturn void report(int status)
{
    struct mb_buf text = {0};
    void (*last_step)(void) = task.before_report;

    task.before_report = NULL;
    if (last_step)
        last_step();
    if (task.params)
        put(object_at(task.result, "invocation"), "module_args", json_incref(task.params));
    mask_secrets();
    mb_json_write(&text, task.result, MB_JSON_SPACED);
    mb_buf_add_char(&text, '\n');
    size_t len = text.len;
    exit(mb_write_all(STDOUT_FILENO, pool_string(&text), len) < 0 ? EXIT_FAILURE : status);
}

void module_warn(const char *format, ...)
{
    struct mb_buf text = {0};
    va_list args;

    va_start(args, format);
    mb_buf_vprintf(&text, format, args);
    va_end(args);
    append(array_at(task.result, "warnings"), mb_json_string(pool_string(&text)));
}

void module_exit(void)
{
    report(EXIT_SUCCESS);
}

static _Noreturn void report_failure(struct mb_buf *message)
{
    put_bool(task.result, "failed", true);
    put_str(task.result, "msg", pool_string(message));
    report(EXIT_FAILURE);
}

void module_fail(const char *format, ...)
{
    struct mb_buf message = {0};
    va_list args;

    va_start(args, format);
    mb_buf_vprintf(&message, format, args);
    va_end(args);
    report_failure(&message);
}

void module_fail_errno(const char *format, ...)
{
    const char *reason = strerror(errno);
    struct mb_buf message = {0};
    va_list args;

    va_start(args, format);
    mb_buf_vprintf(&message, format, args);
    va_end(args);
    mb_buf_printf(&message, ": %s", reason);
    report_failure(&message);
}

void native_run(const struct native_module *module, json_t *args, int live_fd)
{
    task = (struct native_task){.module = module, .result = json_object(), .live_fd = live_fd};
    /* A child that stops reading, or a file size limit, should be an error that we can report. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    spec_apply(args);
    if (task.check_mode && module->skips_check_mode) {
        put_bool(task.result, "skipped", true);
        put_str(task.result, "msg",
                pool_format("remote module (%s) does not support check mode", module->name));
    } else {
        module->run();
    }
    module_exit();
}
