#include "payload/styles.h"

#include "base/shell.h"
#include "base/text.h"

/* A shell word cannot hold a NUL, but the file can: each run between them is quoted alone. */
static void add_quoted(struct mb_buf *out, const struct mb_buf *text)
{
    const char *run = mb_buf_str(text), *end = run + text->len;

    for (mb_shell_quote(out, run); (run += strlen(run)) < end; mb_shell_quote(out, ++run))
        mb_buf_add_char(out, '\0');
    out->failed |= text->failed;
}

void styles_add_pairs(struct mb_buf *out, const json_t *args)
{
    const char *key;
    const json_t *value;

    json_object_foreach((json_t *)args, key, value) {
        mb_auto_buf struct mb_buf text = {0};
        mb_json_add_str(&text, value);
        mb_buf_printf(out, "%s=", key);
        add_quoted(out, &text);
        mb_buf_add_char(out, ' ');
    }
}

/* Python's repr() of `value`, which is how str() shows it inside a list. */
static void add_literal(struct mb_buf *out, json_t *value)
{
    mb_auto_buf struct mb_buf text = {0};
    json_auto_t *list = json_array();

    out->failed |= json_array_append(list, value) < 0;
    mb_json_add_str(&text, list);
    out->failed |= text.failed;
    if (!out->failed)
        mb_buf_add(out, text.data + 1, text.len - 2);
}

static void add_json(struct mb_buf *out, const json_t *args)
{
    mb_json_write(out, args, MB_JSON_SPACED);
}

static void add_json_literal(struct mb_buf *out, const json_t *args)
{
    mb_auto_buf struct mb_buf text = {0};

    add_json(&text, args);
    json_auto_t *string = mb_json_from_buf(&text);
    add_literal(out, string);
}

static void add_version(struct mb_buf *out, const json_t *args)
{
    json_t *version = json_object_get(args, "_ansible_version");

    add_literal(out, version ? version : json_null());
}

static void add_file_systems(struct mb_buf *out, const json_t *args)
{
    const json_t *name;
    size_t i;

    json_array_foreach(json_object_get(args, "_ansible_selinux_special_fs"), i, name) {
        mb_buf_add_str(out, i ? "," : "");
        mb_json_add_str(out, name);
    }
}

static void add_facility(struct mb_buf *out, const json_t *args)
{
    const char *facility = mb_json_get_string(args, "_ansible_syslog_facility");

    mb_buf_printf(out, "syslog.%s", facility && *facility ? facility : "LOG_USER");
}

static const struct {
    const char *text;
    void (*add)(struct mb_buf *out, const json_t *args);
} markers[] = {
    {"<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>", add_json},
    {"\"<<INCLUDE_ANSIBLE_MODULE_COMPLEX_ARGS>>\"", add_json_literal},
    {"\"<<ANSIBLE_VERSION>>\"", add_version},
    {"<<SELINUX_SPECIAL_FILESYSTEMS>>", add_file_systems},
    {"syslog.LOG_USER", add_facility},
};

/* In one pass, since the args may hold markers too. */
void styles_paste(struct mb_buf *out, const struct mb_buf *script, const json_t *args)
{
    for (size_t at = 0; at < script->len;) {
        size_t i = 0;
        while (i < MB_COUNT(markers) && !mb_after(script->data + at, markers[i].text))
            i++;
        if (i == MB_COUNT(markers)) {
            mb_buf_add_char(out, script->data[at++]);
        } else {
            markers[i].add(out, args);
            at += strlen(markers[i].text);
        }
    }
}
