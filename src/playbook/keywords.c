#include "playbook/keywords.h"

#include "base/text.h"
#include "template/template.h"

#include <limits.h>

enum shape {
    ANYTHING,
    BOOLEAN,
    NUMBER,
    PERCENTAGE,
    SCALAR,
    IDENTIFIER,
    NAMES,     /* a scalar, or a list of them */
    CONDITION, /* an expression or a boolean, or a list of them */
    MAPPING,   /* or a template that gives one */
    MAPPINGS,  /* a MAPPING, or a list of them */
    VARIABLES, /* a mapping that is written out */
    TASKS,
};

static const struct {
    const char *name;
    unsigned places;
    enum shape shape;
} keywords[] = {
#define KEYWORD(id, name, places, shape) [MB_KW_##id] = {name, places, shape},
#include "playbook/keywords.def"
#undef KEYWORD
};

const char *mb_keyword_name(enum mb_keyword keyword)
{
    return keywords[keyword].name;
}

bool mb_keyword_allowed(enum mb_keyword keyword, unsigned place)
{
    return keyword < MB_KW_COUNT && (keywords[keyword].places & place);
}

enum mb_keyword mb_keyword_find(const char *name)
{
    enum mb_keyword keyword = 0;

    while (keyword < MB_KW_COUNT && strcmp(keywords[keyword].name, name) != 0)
        keyword++;
    return keyword;
}

void mb_keyword_suggest(struct mb_suggestion *suggestion, unsigned place)
{
    for (size_t i = 0; i < MB_KW_COUNT; i++)
        if (keywords[i].places & place)
            mb_suggest(suggestion, keywords[i].name);
}

int mb_read_boolean(const json_t *value, const char *what, bool *result, struct mb_error *err)
{
    if (!mb_json_to_bool(value, result))
        return mb_fail(err, MB_ERR_INPUT, "'%s' must be true or false", what);
    return 0;
}

int mb_read_share(const json_t *value, const char *what, double *result, bool *is_percentage,
                  struct mb_error *err)
{
    bool valid = mb_json_is_number(value);

    *is_percentage = false;
    *result = valid ? mb_json_to_double(value) : 0;
    if (mb_json_is_string(value)) {
        const char *text = json_string_value(value);
        size_t len = strlen(text);
        struct mb_error ignored;

        *is_percentage = mb_ends_with(text, "%");
        json_auto_t *number = mb_json_parse(text, len - *is_percentage, &ignored);
        valid = mb_json_is_number(number);
        *result = valid ? mb_json_to_double(number) : 0;
    }
    if (!valid || !(*result >= INT_MIN && *result <= INT_MAX))
        return mb_fail(err, MB_ERR_INPUT, "'%s' must be a number, of at most %d", what, INT_MAX);
    return 0;
}

int mb_read_number(const json_t *value, const char *what, double *result, struct mb_error *err)
{
    bool is_percentage;

    if (mb_read_share(value, what, result, &is_percentage, err) < 0)
        return -1;
    if (is_percentage)
        return mb_fail(err, MB_ERR_INPUT, "'%s' must be a number, not a percentage", what);
    return 0;
}

size_t mb_listed_count(const json_t *value)
{
    if (json_is_array(value))
        return json_array_size(value);
    return value && !json_is_null(value);
}

json_t *mb_listed_get(json_t *value, size_t index)
{
    return json_is_array(value) ? json_array_get(value, index) : value;
}

void mb_read_names(const json_t *value, struct mb_strv *names)
{
    if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            mb_read_names(json_array_get(value, i), names);
    } else if (value && !json_is_null(value)) {
        struct mb_buf text = {0};

        mb_json_add_str(&text, value);
        mb_strv_adopt(names, mb_buf_take(&text));
    }
}

static bool is_template(const json_t *value)
{
    return mb_json_is_string(value) && mb_has_template(value);
}

static bool is_scalar(const json_t *value)
{
    return !json_is_array(value) && !json_is_object(value);
}

static bool is_mapping(const json_t *value)
{
    return json_is_object(value) || is_template(value);
}

static bool holds_no_mapping(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!holds_no_mapping(json_array_get(value, i)))
            return false;
    return !json_is_object(value);
}

static bool each_is(const json_t *value, bool (*test)(const json_t *))
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!test(json_array_get(value, i)))
            return false;
    return json_is_array(value) || test(value);
}

/* What the value should have been, or NULL if it is fine. */
static const char *wanted_instead(enum shape shape, const json_t *value)
{
    switch (shape) {
    case SCALAR:
        return is_scalar(value) ? NULL : "text (put quotes around a value that starts with {{)";
    case IDENTIFIER:
        return mb_streq(json_string_value(value), "") ||
                       mb_is_variable_name(json_string_value(value))
                   ? NULL
                   : "the name of a variable";
    case NAMES:
        return holds_no_mapping(value) ? NULL : "text, or a list of it";
    case CONDITION:
        return each_is(value, is_scalar) ? NULL : "an expression, or a list of them";
    case MAPPING:
        return is_mapping(value) ? NULL : "a mapping";
    case MAPPINGS:
        return !mb_json_truthy(value) || each_is(value, is_mapping)
                   ? NULL
                   : "a mapping, or a list of them";
    case VARIABLES:
        return json_is_object(value) ? NULL : "a mapping";
    case TASKS:
        return json_is_array(value) ? NULL : "a list";
    default:
        return NULL;
    }
}

int mb_keyword_check(enum mb_keyword keyword, const json_t *value, struct mb_error *err)
{
    const char *name = keywords[keyword].name;
    enum shape shape = keywords[keyword].shape;
    const char *wanted = wanted_instead(shape, value);
    double number;
    bool flag;

    if (json_is_null(value))
        return 0;
    if (wanted)
        return mb_fail(err, MB_ERR_INPUT, "'%s' must be %s", name, wanted);
    if (is_template(value))
        return 0;
    if (shape == BOOLEAN)
        return mb_read_boolean(value, name, &flag, err);
    if (shape == NUMBER)
        return mb_read_number(value, name, &number, err);
    if (shape == PERCENTAGE)
        return mb_read_share(value, name, &number, &flag, err);
    return 0;
}
