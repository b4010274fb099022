#include "api/result.h"

#include "base/text.h"

enum modball_status modball_result_status(const struct modball_result *result)
{
    static const enum modball_status statuses[] = {
        [MB_STATUS_OK] = MODBALL_STATUS_OK,
        [MB_STATUS_CHANGED] = MODBALL_STATUS_CHANGED,
        [MB_STATUS_FAILED] = MODBALL_STATUS_FAILED,
        [MB_STATUS_SKIPPED] = MODBALL_STATUS_SKIPPED,
        [MB_STATUS_UNREACHABLE] = MODBALL_STATUS_UNREACHABLE,
    };

    return statuses[result->inner->status];
}

static const char *keep(struct modball_result *result, char *text)
{
    mb_strv_adopt(&result->texts, text);
    return result->texts.failed ? NULL : text;
}

static const char *as_text(struct modball_result *result, const json_t *value)
{
    struct mb_buf text = {0};

    if (!value || mb_json_is_string(value))
        return json_string_value(value);
    mb_json_write(&text, value, 0);
    return keep(result, mb_buf_take(&text));
}

static const json_t *member(const json_t *value, const char *name)
{
    uint64_t index;

    if (json_is_array(value) && mb_parse_unsigned(name, SIZE_MAX, &index))
        return json_array_get(value, (size_t)index);
    return json_object_get(value, name);
}

/* Follows the dotted `path`, which it writes to but leaves as it was. A key may hold dots itself,
 * as "ssh.service" does, so longer ones are tried first. No value is visited twice. */
static const json_t *follow(const json_t *value, char *path)
{
    const json_t *found = member(value, path);

    for (char *dot = strrchr(path, '.'); dot && !found;
         dot = memrchr(path, '.', (size_t)(dot - path))) {
        *dot = '\0';
        const json_t *inner = member(value, path);
        *dot = '.';
        found = inner ? follow(inner, dot + 1) : NULL;
    }
    return found;
}

static const char *get_nested(struct modball_result *result, const char *path)
{
    mb_auto_free char *copy = strdup(path);

    return copy ? as_text(result, follow(result->value, copy)) : NULL;
}

static const char *get(struct modball_result *result, const char *field)
{
    const char *path = mb_after(field, "result.");

    if (path)
        return get_nested(result, path);
    if (mb_streq(field, "result"))
        return as_text(result, result->value);
    if (mb_streq(field, "host"))
        return result->host;
    if (mb_streq(field, "status"))
        return mb_status_name(result->inner->status);
    if (mb_streq(field, "runner"))
        return result->inner->runner;
    if (mb_streq(field, "kept"))
        return result->inner->kept;
    if (mb_streq(field, "elapsed_ms"))
        return keep(result, mb_format("%.1f", result->inner->elapsed_ms));
    return NULL;
}

const char *modball_result_get(struct modball_result *result, const char *field)
{
    locale_t before = uselocale(result->handle->own_locale);
    const char *text = field ? get(result, field) : NULL;

    uselocale(before);
    return text;
}
