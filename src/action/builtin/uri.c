/* uri: the module is handed the body, or a form's files, from the controller. */
#include "action/files.h"
#include "action/module.h"
#include "action/registry.h"

struct uploads {
    struct mb_upload *items;
    size_t count;
    struct mb_strv strings; /* what the items point to */
    json_t *fields;         /* for each item of a form, the mapping that names it */
};

static void free_uploads(struct uploads *uploads)
{
    free(uploads->items);
    mb_strv_free(&uploads->strings);
    json_decref(uploads->fields);
}

static int add_upload(struct mb_action_context *context, struct uploads *uploads, const char *src,
                      const char *name, struct mb_error *err)
{
    struct mb_strv *strings = &uploads->strings;
    char *path = mb_find_local(context, "files", src, err);

    if (!path)
        return -1;
    mb_strv_adopt(strings, path);
    if (!strings->failed && !mb_is_file(path))
        return mb_fail(err, MB_ERR_INPUT, "%s is not a regular file", path);
    mb_strv_add(strings, name);
    if (strings->failed || !mb_grow(&uploads->items, uploads->count, sizeof *uploads->items))
        return mb_fail_memory(err);
    uploads->items[uploads->count++] =
        (struct mb_upload){.name = strings->items[strings->count - 1], .path = path, .mode = 0600};
    return 0;
}

static int name_form_files(void *arg, json_t *args, const char *dir)
{
    const struct uploads *uploads = arg;
    int failed = 0;

    (void)args;
    for (size_t i = 0; i < uploads->count; i++)
        failed |= mb_json_set(json_array_get(uploads->fields, i), "filename",
                              mb_json_format("%s/%s", dir, uploads->items[i].name));
    return failed;
}

/* A server sees each file's own name, so the uploads keep it, and two cannot share one. */
static int add_form_file(struct mb_action_context *context, struct uploads *uploads, json_t *field,
                         struct mb_error *err)
{
    const char *filename = mb_json_get_string(field, "filename");

    if (!filename || mb_member_true(field, "content"))
        return 0;
    for (size_t i = 0; i < uploads->count; i++)
        if (mb_streq(uploads->items[i].name, mb_basename(filename)))
            return mb_fail(err, MB_ERR_UNSUPPORTED, "two files of the form are named %s",
                           mb_basename(filename));
    if (json_array_append(uploads->fields, field) < 0)
        return mb_fail_memory(err);
    return add_upload(context, uploads, filename, mb_basename(filename), err);
}

static int add_form_files(struct mb_action_context *context, struct uploads *uploads,
                          struct mb_error *err)
{
    json_t *body = json_object_get(context->args, "body"), *field;
    const char *name;

    if (!json_is_object(body))
        return mb_fail(err, MB_ERR_INPUT, "a form-multipart body must be a mapping, not %s",
                       mb_json_kind(body));
    body = json_deep_copy(body);
    if (mb_json_set(context->args, "body", body) < 0 || !(uploads->fields = json_array()))
        return mb_fail_memory(err);
    json_object_foreach(body, name, field)
        if (add_form_file(context, uploads, field, err) < 0)
            return -1;
    return 0;
}

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    __attribute__((cleanup(free_uploads))) struct uploads uploads = {0};
    const char *src = mb_action_text(context, "src");
    bool is_form = !src && mb_streq(mb_action_text(context, "body_format"), "form-multipart");
    bool remote = false;

    if (mb_action_bool(context, "remote_src", &remote, err) < 0 ||
        (!remote && is_form && add_form_files(context, &uploads, err) < 0) ||
        (!remote && src && add_upload(context, &uploads, src, "source", err) < 0))
        return NULL;
    json_object_del(context->args, "decrypt");

    struct mb_module_run module = {
        .name = "ansible.legacy.uri",
        .args = json_incref(context->args),
        .uploads = uploads.items,
        .upload_count = uploads.count,
        .name_uploads = is_form ? name_form_files : NULL,
        .arg = &uploads,
    };
    return mb_execute_module(context, &module, err);
}

const struct mb_action mb_action_uri = {.run = run, .reads_names = true, .can_async = true};
