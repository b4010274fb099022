/* Where the values of ansible-core before 2.19 differ from 2.20's.
 *
 * It rendered every template to text, and read that back if it looked like a list, a mapping or a
 * boolean. Here a template is evaluated once, by 2.20's rules. Its result is then converted, or, by
 * default, only looked at for a warning.
 */
#include "template/internal.h"

#include "base/text.h"

#include <strings.h>

#define SPACE " \t\r\n"

bool mb_templar_installed_before(struct mb_templar *templar, unsigned minor)
{
    const struct mb_templar_options *options = &templar->options;

    if (options->rules == MB_RULES_2_20)
        return false;
    if (!templar->installed_minor) {
        const char *version = options->installed_version(options->python.context);
        const char *rest = version ? mb_after(version, "2.") : NULL;
        templar->installed_minor = rest ? (unsigned)strtoul(rest, NULL, 10) : UINT_MAX;
    }
    return templar->installed_minor < minor;
}

enum mb_rules mb_templar_rules(struct mb_templar *templar)
{
    return mb_templar_installed_before(templar, 19) ? templar->options.rules : MB_RULES_2_20;
}

bool mb_templar_follows_installed(const struct mb_templar *templar)
{
    return templar->options.rules == MB_RULES_INSTALLED;
}

bool mb_has_older_values(const struct mb_scope *scope)
{
    return mb_templar_follows_installed(scope->templar) &&
           mb_templar_rules(scope->templar) == MB_RULES_INSTALLED;
}

/* A template of an inventory or a command line has no line, and goes by what uses it. */
static struct mb_origin find_place(const struct mb_scope *scope)
{
    const struct mb_evaluation *evaluation = mb_evaluation_of(scope);

    for (const struct mb_active *at = evaluation ? evaluation->active : NULL; at; at = at->outer) {
        struct mb_origin origin = mb_origin_of_part(scope->templar->origins, at->source);
        if (origin.line)
            return origin;
    }
    return scope->origin;
}

static void warn(const struct mb_scope *scope, const char *conversion)
{
    struct mb_origin place = find_place(scope);
    mb_auto_buf struct mb_buf text = {0};

    if (place.line)
        mb_buf_printf(&text, "%s:%u: ", place.file, place.line);
    mb_buf_printf(&text,
                  "ansible-core 2.%u would turn %s, which 2.20 and modball do not; choose with "
                  "--template-rules installed or 2.20 (template_rules under [modball])",
                  scope->templar->installed_minor, conversion);
    mb_templar_warn(scope->templar, text.data);
}

/* Text from a filter such as `to_json` or `string` was never converted, however it was handed on.
 * It is known by its address, and on a trip through Jinja by its content. */

static void drop_unused(json_t *set)
{
    const char *key;
    json_t *text;
    void *next;

    json_object_foreach_safe(set, next, key, text)
        if (text->refcount == 1)
            json_object_del(set, key);
}

static json_t *keep_as_text(struct mb_templar *templar, json_t *text)
{
    if (json_object_size(templar->kept_texts) > 2 * templar->texts_in_use) {
        drop_unused(templar->kept_texts);
        templar->texts_in_use = json_object_size(templar->kept_texts);
    }
    mb_json_set(templar->kept_texts, mb_json_address(text).text, json_incref(text));
    return json_incref(text);
}

void mb_note_kept_text(const struct mb_scope *scope, json_t *text)
{
    struct mb_active *active = mb_evaluation_of(scope)->active;

    if (!active)
        return;
    json_decref(active->kept_text);
    active->kept_text = json_incref(text);
}

bool mb_is_kept_text(const struct mb_templar *templar, const json_t *value)
{
    return json_object_size(templar->kept_texts) && json_is_string(value) &&
           json_object_get(templar->kept_texts, mb_json_address(value).text);
}

/* A quick look, which spares most text a trip to the helper. */
static bool may_convert(const struct mb_templar *templar, const json_t *value)
{
    const char *text = mb_json_is_string(value) ? json_string_value(value) : "";
    size_t len = json_string_length(value);

    if (!*text)
        return false;
    while (len > 1 && strchr(SPACE, text[len - 1]))
        len--;
    if (strchr("[{", *text))
        return strchr("]}", text[len - 1]);
    if (templar->options.jinja2_native &&
        (strchr("0123456789+-.(", *text) || mb_after(text, "None")))
        return true;
    return (len == 4 && mb_after(text, "True")) || (len == 5 && mb_after(text, "False"));
}

static mb_waits json_t *convert(const struct mb_scope *scope, const json_t *text,
                                struct mb_error *err)
{
    return mb_jinja_call(scope, "convert", json_pack("[O]", text), err);
}

/* What the text would become, or NULL if it would stay. */
static mb_waits json_t *try_conversion(const struct mb_scope *scope, const json_t *value)
{
    const char *text = json_string_value(value);
    struct mb_error ignored;

    if (mb_streq(text, "True") || mb_streq(text, "False"))
        return json_boolean(*text == 'T');
    json_auto_t *read = mb_json_parse(text, json_string_length(value), &ignored);
    if (!read)
        read = convert(scope, value, &ignored);
    return mb_json_is_string(read) ? NULL : mb_take(&read);
}

/* Whether the template is only a variable's name, and the variable holds no template. That gave a
 * number or a null as it was. */
static bool is_bare_variable(const struct mb_scope *scope, const json_t *source)
{
    const char *at = mb_after(json_string_value(source), "{{");
    mb_auto_free char *inside = at ? strndup(at, strcspn(at, "}")) : NULL;

    if (!inside || !(mb_streq(at + strlen(inside), "}}") || mb_streq(at + strlen(inside), "}}\n")))
        return false;

    const char *name = mb_trim(inside);
    const struct mb_scope_layer *layer = mb_scope_find(scope, name);
    if (!layer || layer->compute || layer->map)
        return layer;

    struct mb_error ignored;
    json_auto_t *value = mb_layer_read(layer, name, &ignored);
    return !mb_json_is_string(value);
}

static bool would_be_text(const struct mb_scope *scope, const json_t *source, const json_t *value)
{
    return (json_is_null(value) || mb_json_is_number(value)) &&
           !scope->templar->options.jinja2_native && !is_bare_variable(scope, source);
}

static json_t *as_text(const json_t *source, const json_t *value, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};

    if (!json_is_null(value))
        mb_json_add_str(&text, value);
    if (mb_ends_with(json_string_value(source), "\n"))
        mb_buf_add_char(&text, '\n');
    return mb_allocated(mb_json_from_buf(&text), err);
}

static mb_waits void warn_of_result(const struct mb_scope *scope, const json_t *source,
                                    const json_t *value)
{
    struct mb_templar *templar = scope->templar;

    if (json_object_get(templar->warned, mb_json_address(source).text))
        return;

    json_auto_t *converted = json_is_null(value) ? NULL : try_conversion(scope, value);
    if (!converted && !json_is_null(value))
        return;
    mb_auto_free char *conversion =
        converted ? mb_format("this template's text into %s", mb_json_kind(converted))
                  : strdup("this template's null into empty text");
    mb_json_set(templar->warned, mb_json_address(source).text, json_incref((json_t *)source));
    if (conversion)
        warn(scope, conversion);
}

mb_waits json_t *mb_apply_rules(const struct mb_scope *scope, json_t *result, struct mb_error *err)
{
    const struct mb_active *active = mb_evaluation_of(scope)->active;
    json_auto_t *value = result;
    bool is_literal = may_convert(scope->templar, value);

    /* A number became text too, but nearly all that takes one takes either, so that is no news. */
    if (!(is_literal || json_is_null(value) || (value && mb_has_older_values(scope))) ||
        mb_templar_rules(scope->templar) == MB_RULES_2_20)
        return mb_take(&value);
    if (is_literal && json_equal(value, active->kept_text))
        return keep_as_text(scope->templar, value);
    if (!is_literal && !would_be_text(scope, active->source, value))
        return mb_take(&value);
    if (mb_has_older_values(scope))
        return is_literal ? convert(scope, value, err) : as_text(active->source, value, err);
    if (mb_refuse_if_ahead(scope, err) < 0)
        return NULL;
    warn_of_result(scope, active->source, value);
    return mb_take(&value);
}

/* 1 or 0 for the words that set_fact took for booleans, and otherwise -1. */
static int read_boolean_word(const struct mb_templar *templar, const json_t *value)
{
    static const char *const words[] = {"no", "yes", "false", "true"};

    for (size_t i = 0; i < MB_COUNT(words) && !templar->options.jinja2_native; i++)
        if (mb_json_is_string(value) && strcasecmp(json_string_value(value), words[i]) == 0)
            return (int)(i % 2);
    return -1;
}

json_t *mb_template_fact(const struct mb_scope *scope, json_t *value)
{
    int truth = read_boolean_word(scope->templar, value);

    if (truth >= 0 && mb_has_older_values(scope))
        return json_boolean(truth);
    if (truth >= 0 && mb_templar_rules(scope->templar) == MB_RULES_LENIENT)
        warn(scope, "this set_fact's yes, no, true or false into a boolean");
    return json_incref(value);
}

mb_waits bool mb_would_be_converted(const struct mb_scope *scope, const json_t *value)
{
    json_auto_t *converted =
        may_convert(scope->templar, value) ? try_conversion(scope, value) : NULL;

    return converted || read_boolean_word(scope->templar, value) >= 0;
}

/* Gives a template as its own value, and notes it for mb_template_to_keep(). */
static json_t *leave_unevaluated(const struct mb_scope *scope, const json_t *source)
{
    json_t **set = &mb_evaluation_of(scope)->unevaluated;

    if (!*set)
        *set = json_object();
    return mb_json_set(*set, json_string_value(source), json_incref((json_t *)source)) < 0
               ? NULL
               : json_incref((json_t *)source);
}

/* `value` is what `source` came to, and has its shape. */
static json_t *restore_part(const struct mb_scope *scope, const json_t *source, json_t *value)
{
    struct mb_error cause;
    const char *key;
    json_t *part;

    if (value == source)
        return json_incref(value);
    if (json_is_string(source)) {
        if (mb_marker_raise(scope->templar, value, &cause) == 0 || cause.code != MB_ERR_UNDEFINED)
            return json_incref(value);
        return mb_has_older_values(scope) ? leave_unevaluated(scope, source)
                                          : mb_marker_as_written(scope->templar, &cause, source);
    }

    json_auto_t *copy = json_copy(value);
    int failed = 0;
    for (size_t i = 0; json_is_array(value) && (part = json_array_get(source, i)); i++)
        failed |= json_array_set_new(copy, i, restore_part(scope, part, json_array_get(value, i)));
    json_object_foreach((json_t *)source, key, part)
        if (json_object_get(value, key))
            failed |=
                mb_json_set(copy, key, restore_part(scope, part, json_object_get(value, key)));
    return failed ? NULL : mb_take(&copy);
}

json_t *mb_restore_undefined(const struct mb_scope *scope, const json_t *source, json_t *result,
                             struct mb_error *err)
{
    if (result == source || (!result && err->code != MB_ERR_UNDEFINED) ||
        mb_templar_rules(scope->templar) == MB_RULES_2_20)
        return result;

    json_auto_t *value = result ? result : mb_marker_from_error(scope->templar, err);
    return mb_allocated(value ? restore_part(scope, source, value) : NULL, err);
}
