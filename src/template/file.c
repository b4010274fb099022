/* Template files: their own variables, and the choice between plain.c and Jinja. */
#include "template/internal.h"

#include "base/limits.h"
#include "base/text.h"

#include <pwd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

/* The options that change how Jinja reads a file. */
static const char *const syntax_options[] = {
    "trim_blocks",         "lstrip_blocks",        "newline_sequence",
    "block_start_string",  "block_end_string",     "variable_start_string",
    "variable_end_string", "comment_start_string", "comment_end_string"};

static json_t *local_time(time_t when)
{
    struct tm parts;
    char text[32] = "";

    if (localtime_r(&when, &parts))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &parts);
    return mb_json_string(text);
}

static json_t *run_date(void *unused, struct mb_error *err)
{
    (void)unused;
    return mb_allocated(local_time(time(NULL)), err);
}

static json_t *file_time(void *status, struct mb_error *err)
{
    return mb_allocated(local_time(((const struct stat *)status)->st_mtime), err);
}

static json_t *file_owner(void *status, struct mb_error *err)
{
    uid_t uid = ((const struct stat *)status)->st_uid;
    struct passwd entry, *found = NULL;
    char room[4096];

    getpwuid_r(uid, &entry, room, sizeof room, &found);
    return mb_allocated(found ? mb_json_string(found->pw_name) : json_integer(uid), err);
}

static void describe_file(struct mb_scope *scope, const char *path, struct stat *status,
                          const json_t *options)
{
    const char *written = mb_json_get_string(options, "src");
    mb_auto_free char *full = realpath(path, NULL);
    struct utsname machine;

    mb_scope_set(scope, "template_path", mb_json_string(written ? written : path));
    mb_scope_set(scope, "template_fullpath", mb_json_string(*path != '/' && full ? full : path));
    mb_scope_set(scope, "template_destpath", mb_json_string(mb_json_get_string(options, "dest")));
    mb_scope_set(scope, "template_host", mb_json_string(uname(&machine) ? "" : machine.nodename));
    mb_scope_set_lazy(scope, "template_uid", file_owner, status);
    mb_scope_set_lazy(scope, "template_mtime", file_time, status);
    mb_scope_set_lazy(scope, "template_run_date", run_date, NULL);
}

static json_t *choose_syntax(const json_t *options, struct mb_error *err)
{
    json_auto_t *syntax = mb_allocated(json_object(), err);

    for (size_t i = 0; syntax && i < MB_COUNT(syntax_options); i++) {
        const char *name = syntax_options[i];
        json_t *value = json_object_get(options, name);
        bool is_flag = mb_ends_with(name, "_blocks"), flag = false;
        if (!value || json_is_null(value))
            continue;
        if (is_flag ? !mb_json_to_bool(value, &flag) : !mb_json_is_string(value)) {
            mb_fail(err, MB_ERR_INPUT, "%s must be a %s", name, is_flag ? "boolean" : "string");
            return NULL;
        }
        if (json_object_set(syntax, name, is_flag ? json_boolean(flag) : value) < 0)
            return mb_allocated(NULL, err);
    }
    return json_incref(syntax);
}

static mb_waits json_t *render(const struct mb_scope *scope, const char *path,
                               const struct mb_buf *text, json_t *syntax, struct mb_error *err)
{
    struct mb_plain plain = {0};

    /* A failure is left to Jinja too, which knows its line. */
    if (!json_object_size(syntax) && !mb_has_older_values(scope) &&
        mb_plain_evaluate(scope, mb_buf_str(text), text->len, MB_PLAIN_VALUE, &plain, err) > 0)
        return plain.value;
    return mb_jinja_call(scope, "file",
                         json_pack("[ooO]", mb_json_string(path), mb_json_from_buf(text), syntax),
                         err);
}

mb_waits json_t *mb_render_file(const struct mb_scope *scope, const char *path,
                                const json_t *options, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};
    json_auto_t *syntax = choose_syntax(options, err);
    const struct mb_buf *source = &text;
    struct stat status;

    if (!syntax || mb_read_file(path, MB_MAX_TEXT_FILE, &text, err) < 0)
        return NULL;
    if (stat(path, &status) < 0) {
        mb_fail_errno(err, "cannot read %s", path);
        return NULL;
    }
    if (mb_is_vault(mb_buf_str(&text)) &&
        !(source = mb_vault_decrypt(scope->templar->options.vault, text.data, path, err)))
        return NULL;
    mb_auto_scope struct mb_scope *own = mb_scope_child(scope);
    describe_file(own, path, &status, options);
    if (mb_scope_check(own, err) < 0)
        return NULL;
    return mb_finalize(own->templar, render(own, path, source, syntax, err), err);
}

mb_waits int mb_template_file(const struct mb_scope *scope, const char *path, const json_t *options,
                              struct mb_buf *out, struct mb_error *err)
{
    const char *encoding = mb_json_get_string(options, "output_encoding");
    mb_auto_evaluation struct mb_evaluation evaluation = {0};
    json_auto_t *value = mb_evaluation_begin(&evaluation, scope, err) < 0
                             ? NULL
                             : mb_render_file(scope, path, options, err);
    mb_auto_buf struct mb_buf text = {0};
    bool recode = encoding && *encoding && !mb_streq(encoding, "utf-8");

    if (!value)
        return -1;
    if (!json_is_null(value) && !mb_template_omitted(scope, value))
        mb_json_add_str(recode ? &text : out, value);
    if (!recode)
        return mb_buf_check(out, err);
    json_auto_t *base64 = mb_jinja_call(
        scope, "encode", json_pack("[oo]", mb_json_from_buf(&text), mb_json_string(encoding)), err);
    if (!base64)
        return mb_fail_within(err, "%s: output_encoding", path);
    mb_decode_base64(out, json_string_value(base64), json_string_length(base64));
    return mb_buf_check(out, err);
}
