#include "action/result.h"

#include "action/task.h"
#include "base/limits.h"
#include "base/text.h"

#include <ctype.h>

#define MAX_SURVIVORS 16
#define ADVICE_TO_KEEP ", or debug it with --keep-failed"
#define ADVICE "; see module_stdout and module_stderr" ADVICE_TO_KEEP

/* A part of a module's output. */
struct span {
    const char *start, *end;
};

static struct span trimmed(struct span text)
{
    while (text.start < text.end && isspace((unsigned char)*text.start))
        text.start++;
    while (text.end > text.start && isspace((unsigned char)text.end[-1]))
        text.end--;
    return text;
}

static struct span whole(const struct mb_buf *buf)
{
    return (struct span){mb_buf_str(buf), mb_buf_str(buf) + buf->len};
}

/* From the first line that starts with a brace to the last that ends with one, as in Ansible. */
static struct span find_object(struct span output)
{
    struct span object = {0};

    for (const char *at = output.start; at < output.end;) {
        const char *newline = memchr(at, '\n', (size_t)(output.end - at));
        struct span line = trimmed((struct span){at, newline ? newline : output.end});
        if (!object.start && line.start < line.end && *line.start == '{')
            object.start = line.start;
        if (object.start && line.start < line.end && line.end[-1] == '}')
            object.end = line.end;
        at = newline ? newline + 1 : output.end;
    }
    return object;
}

static struct span last_line(struct span text)
{
    text = trimmed(text);
    const char *newline = memrchr(text.start, '\n', (size_t)(text.end - text.start));
    return (struct span){newline ? newline + 1 : text.start, text.end};
}

static int shown_length(struct span text)
{
    return text.end - text.start < 500 ? (int)(text.end - text.start) : 500;
}

static json_t *no_result(const struct mb_outcome *outcome, const char *flaw)
{
    mb_auto_buf struct mb_buf message = {0};
    struct span said = last_line(whole(&outcome->err));

    if (outcome->rc < 0)
        mb_buf_printf(&message, "the module was killed by signal %d", -outcome->rc);
    else if (flaw)
        mb_buf_printf(&message, "the module's output is not valid JSON (%s)", flaw);
    else
        mb_buf_printf(&message, "the module printed no JSON object, and exited with status %d",
                      outcome->rc);
    if (said.start < said.end)
        mb_buf_printf(&message, ": %.*s", shown_length(said), said.start);
    mb_buf_add_str(&message, ADVICE);
    return json_pack("{s:b, s:b, s:o, s:o, s:o, s:i}", "failed", true, "changed", false, "msg",
                     mb_json_from_buf(&message), "module_stdout", mb_json_from_buf(&outcome->out),
                     "module_stderr", mb_json_from_buf(&outcome->err), "rc", outcome->rc);
}

/* Takes over `text`. -1 when out of memory. */
static int add_warning(json_t *result, json_t *text)
{
    if (!json_is_array(json_object_get(result, "warnings")))
        mb_json_set(result, "warnings", json_array());
    return json_array_append_new(json_object_get(result, "warnings"), text);
}

/* The length of the line break at `text`, by the rules of Python's splitlines(), or 0. */
static size_t break_length(const char *text)
{
    if ((unsigned char)*text >= ' ' && *text != '\xc2' && *text != '\xe2')
        return 0;
    if (mb_after(text, "\xe2\x80\xa8") || mb_after(text, "\xe2\x80\xa9"))
        return 3;
    if (mb_after(text, "\r\n") || mb_after(text, "\xc2\x85"))
        return 2;
    return *text && strchr("\n\r\v\f\x1c\x1d\x1e", *text);
}

/* Returns how many lines there are. With `lines` it also adds them, or returns SIZE_MAX. */
static size_t split_lines(const json_t *text, json_t *lines)
{
    const char *at = json_string_value(text);
    size_t count = 0;

    for (size_t left = json_string_length(text); left; count++) {
        size_t len = 0, gap = 0;
        while (len < left && !(gap = break_length(at + len)))
            len++;
        if (lines && json_array_append_new(lines, mb_json_bytes(at, len)) < 0)
            return SIZE_MAX;
        at += len + gap;
        left -= len + gap;
    }
    return count;
}

static int add_lines(json_t *result, const char *key, const char *lines_key)
{
    const json_t *text = json_object_get(result, key);

    if (json_object_get(result, lines_key) || !(mb_json_is_string(text) || json_is_null(text)))
        return 0;
    if (split_lines(text, NULL) > MB_MAX_VALUES)
        return add_warning(result, mb_json_format("%s is left out: it would have over %d items",
                                                  lines_key, MB_MAX_VALUES));
    json_t *lines = json_array();
    return mb_json_set(result, lines_key, lines) < 0 || split_lines(text, lines) == SIZE_MAX ? -1
                                                                                             : 0;
}

int mb_result_add_lines(json_t *result)
{
    return add_lines(result, "stdout", "stdout_lines") |
           add_lines(result, "stderr", "stderr_lines");
}

/* A host may not speak in the keys that Ansible keeps for the controller. */
static int drop_reserved(json_t *result)
{
    mb_auto_strv struct mb_strv reserved = {0};
    const char *key;
    json_t *value;
    int failed = 0;

    json_object_foreach(result, key, value)
        if (mb_after(key, "_ansible_") || mb_streq(key, "add_host") || mb_streq(key, "add_group"))
            mb_strv_add(&reserved, key);
    for (size_t i = 0; i < reserved.count; i++) {
        json_object_del(result, reserved.items[i]);
        failed |= add_warning(result, mb_json_format("removed the reserved key %s from the "
                                                     "module's result",
                                                     reserved.items[i]));
    }
    if ((value = json_object_get(result, "results")) && !json_is_array(value)) {
        failed |= mb_json_set(result, "ansible_module_results", json_incref(value));
        json_object_del(result, "results");
    }
    return failed || reserved.failed ? -1 : 0;
}

static bool is_zero(const json_t *rc)
{
    return json_is_false(rc) || (mb_json_is_number(rc) && mb_json_to_double(rc) == 0) ||
           mb_streq(json_string_value(rc), "0");
}

/* Notices are shown item by item, so a lone one becomes a list, and an empty list goes. */
static int normalize_notices(json_t *result, const char *key)
{
    json_t *notices = json_object_get(result, key);

    if (!mb_json_truthy(notices))
        json_object_del(result, key);
    else if (!json_is_array(notices))
        return mb_json_set(result, key, json_pack("[O]", notices));
    return 0;
}

static int normalize(json_t *result)
{
    int failed = normalize_notices(result, "warnings") | normalize_notices(result, "deprecations");

    failed |= mb_result_untag(result);
    const json_t *rc = json_object_get(result, "rc");
    if (rc && !json_object_get(result, "failed") && !is_zero(rc))
        failed |= mb_json_set(result, "failed", json_true());
    if (!json_object_get(result, "changed"))
        failed |= mb_json_set(result, "changed", json_false());
    failed |= drop_reserved(result);
    failed |= mb_result_add_lines(result);
    return failed;
}

/* The processes that a runner could not end, in its own words, go in the message and a list. */
static int add_survivors(json_t *result, const json_t *reported)
{
    mb_auto_buf struct mb_buf message = {0};
    json_auto_t *survivors = json_array();

    mb_json_add_str(&message, json_object_get(result, "msg"));
    for (size_t i = 0; i < json_array_size(reported) && i < MAX_SURVIVORS; i++) {
        const json_t *process = json_array_get(reported, i);
        const char *name = mb_json_get_string(process, "name");
        int pid = (int)json_integer_value(json_object_get(process, "pid"));
        json_t *short_name = mb_json_format("%.64s", name ? name : "?");
        if (json_array_append_new(survivors,
                                  json_pack("{s:i, s:o}", "pid", pid, "name", short_name)) < 0)
            return -1;
        mb_buf_printf(&message, "%s%s (pid %d)",
                      i ? ", " : "; these could not be ended, and run on: ",
                      json_string_value(short_name), pid);
    }
    return mb_json_set(result, "msg", mb_json_from_buf(&message)) |
           mb_json_set(result, "survivors", json_incref(survivors));
}

json_t *mb_result_of_failure(const struct mb_outcome *outcome, unsigned limit)
{
    json_auto_t *result = mb_result_from_error(outcome->error);
    const json_t *survivors = json_object_get(outcome->report, "survivors");
    int failed = 0;

    if (outcome->timed_out && limit) {
        failed |= mb_json_set(result, "timedout", json_pack("{s:I}", "period", (json_int_t)limit));
        failed |=
            mb_json_set(result, "msg",
                        mb_json_format("the task did not end within %u s, and was stopped", limit));
    }
    if (json_array_size(survivors))
        failed |= add_survivors(result, survivors);
    if (outcome->err.len)
        failed |= mb_json_set(result, "module_stderr", mb_json_from_buf(&outcome->err));
    return failed ? NULL : json_incref(result);
}

static json_t *read_result(const struct mb_outcome *outcome, bool with_stderr)
{
    struct span output = whole(&outcome->out), object = find_object(output);
    struct mb_error err;

    if (!object.end)
        return no_result(outcome, NULL);
    json_auto_t *result = mb_json_parse(object.start, (size_t)(object.end - object.start), &err);
    if (!result)
        return no_result(outcome, err.message);

    struct span junk = trimmed((struct span){object.end, output.end});
    if ((with_stderr && mb_json_set(result, "stderr", mb_json_from_buf(&outcome->err)) < 0) ||
        normalize(result) < 0 ||
        (junk.start < junk.end &&
         add_warning(result, mb_json_format("the module printed more after its JSON: %.*s",
                                            shown_length(junk), junk.start)) < 0))
        return NULL;
    return json_incref(result);
}

json_t *mb_result_of_module(const struct mb_outcome *outcome)
{
    return read_result(outcome, false);
}

/* Whether the message ended so. Without the memory, the advice only stays. */
static bool drop_advice(json_t *result, const char *advice)
{
    const char *message = mb_json_get_string(result, "msg");

    if (!message || !mb_ends_with(message, advice))
        return false;
    mb_json_set(result, "msg", mb_json_bytes(message, strlen(message) - strlen(advice)));
    return true;
}

void mb_result_note_keeping(json_t *result)
{
    drop_advice(result, ADVICE_TO_KEEP);
}

json_t *mb_result_of_debugged_module(const struct mb_outcome *outcome)
{
    json_t *result =
        read_result(&(struct mb_outcome){.rc = outcome->rc, .out = outcome->out}, false);

    if (drop_advice(result, ADVICE))
        json_object_del(result, "module_stderr");
    return result;
}

json_t *mb_result_of_async_module(const struct mb_outcome *outcome)
{
    json_auto_t *result = read_result(outcome, outcome->err.len);
    json_t *said = json_object_get(result, "module_stderr");

    if (mb_json_truthy(said) && !json_object_get(result, "stderr") &&
        (mb_json_set(result, "stderr", json_incref(said)) < 0 || mb_result_add_lines(result) < 0))
        return NULL;
    return json_incref(result);
}
