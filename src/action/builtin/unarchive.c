/* unarchive and uri: modules that are handed files from the controller. */
#include "action/files.h"
#include "action/registry.h"

struct uploads {
    struct mb_upload *items;
    size_t count;
    struct mb_strv strings; /* what the items point to */
    json_t *fields;         /* for each item of a form, the mapping that names it */
};

/* `name` is taken over. */
static int add_upload(struct mb_action_context *context, const char *src, char *name,
                      struct mb_error *err)
{
    struct uploads *uploads = context->state;
    struct mb_strv *strings = &uploads->strings;

    mb_strv_adopt(strings, name);
    char *path = mb_find_local(context, "files", src, err);
    if (!path)
        return -1;
    mb_strv_adopt(strings, path);
    if (strings->failed || !mb_grow(&uploads->items, uploads->count, sizeof *uploads->items))
        return mb_fail_memory(err);
    uploads->items[uploads->count++] = (struct mb_upload){.name = name, .path = path, .mode = 0600};
    return mb_refuse_vault(context, path, err);
}

static int run(struct mb_action_context *context, const char *module,
               int (*place)(struct mb_action_context *context, json_t *args, const char *dir),
               struct mb_error *err)
{
    const struct uploads *uploads = context->state;

    json_object_del(context->args, "decrypt");
    struct mb_module_run module_run = {.name = module,
                                       .args = json_incref(context->args),
                                       .uploads = uploads->items,
                                       .upload_count = uploads->count,
                                       .place = place};
    return mb_execute_module(context, &module_run, mb_action_pass_on, err);
}

static int unarchive(struct mb_action_context *context, json_t *creates, struct mb_error *err)
{
    const json_t *found = creates ? mb_stat_of(creates, err) : NULL;
    bool remote = false, copy = true;

    if ((creates && !found) || mb_action_bool(context, "copy", &copy, err) < 0 ||
        mb_action_bool(context, "remote_src", &remote, err) < 0)
        return -1;
    if (mb_member_true(found, "exists"))
        return mb_action_finish(context,
                                json_pack("{s:b, s:o}", "skipped", true, "msg",
                                          mb_json_format("skipped, since %s exists",
                                                         mb_action_text(context, "creates"))));
    json_object_del(context->args, "copy");
    if (!copy && mb_json_set(context->args, "remote_src", json_true()) < 0)
        return mb_fail_memory(err);
    if (copy && !remote &&
        add_upload(context, mb_action_text(context, "src"), strdup("source"), err) < 0)
        return -1;
    return run(context, "ansible.legacy.unarchive", NULL, err);
}

static int start_unarchive(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    const char *creates = mb_action_text(context, "creates");

    if (!mb_action_text(context, "src") || !mb_action_text(context, "dest"))
        return mb_fail(err, MB_ERR_INPUT, "src and dest are required");
    if (json_object_get(context->args, "copy") && json_object_get(context->args, "remote_src"))
        return mb_fail(err, MB_ERR_INPUT, "copy and remote_src are mutually exclusive");
    return creates && *creates ? mb_action_stat(context, creates, true, false, unarchive, err)
                               : unarchive(context, none, err);
}

static int place_form_files(struct mb_action_context *context, json_t *args, const char *dir)
{
    const struct uploads *uploads = context->state;
    int failed = 0;

    (void)args;
    for (size_t i = 0; i < uploads->count; i++)
        failed |= mb_json_set(json_array_get(uploads->fields, i), "filename",
                              mb_json_format("%s/%s", dir, uploads->items[i].name));
    return failed;
}

/* A server sees each file's own name, so the uploads keep it, and two cannot share one. */
static int add_form_file(struct mb_action_context *context, json_t *field, struct mb_error *err)
{
    struct uploads *uploads = context->state;
    const char *filename = mb_json_get_string(field, "filename");

    if (!filename || mb_member_true(field, "content"))
        return 0;
    for (size_t i = 0; i < uploads->count; i++)
        if (mb_streq(uploads->items[i].name, mb_basename(filename)))
            return mb_fail(err, MB_ERR_UNSUPPORTED, "two files of the form are named %s",
                           mb_basename(filename));
    if (json_array_append(uploads->fields, field) < 0)
        return mb_fail_memory(err);
    return add_upload(context, filename, strdup(mb_basename(filename)), err);
}

static int send_form(struct mb_action_context *context, struct mb_error *err)
{
    struct uploads *uploads = context->state;
    json_t *body = json_object_get(context->args, "body"), *field;
    const char *name;

    if (!json_is_object(body))
        return mb_fail(err, MB_ERR_INPUT, "a form-multipart body must be a mapping, not %s",
                       mb_json_kind(body));
    body = json_deep_copy(body);
    if (mb_json_set(context->args, "body", body) < 0 || !(uploads->fields = json_array()))
        return mb_fail_memory(err);
    json_object_foreach(body, name, field)
        if (add_form_file(context, field, err) < 0)
            return -1;
    return run(context, "ansible.legacy.uri", place_form_files, err);
}

static int start_uri(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    const char *src = mb_action_text(context, "src");
    bool remote = false;

    (void)none;
    if (mb_action_bool(context, "remote_src", &remote, err) < 0)
        return -1;
    if (!remote && !src && mb_streq(mb_action_text(context, "body_format"), "form-multipart"))
        return send_form(context, err);
    if (!remote && src && add_upload(context, src, strdup("source"), err) < 0)
        return -1;
    return run(context, "ansible.legacy.uri", NULL, err);
}

static void release(void *state)
{
    struct uploads *uploads = state;

    free(uploads->items);
    mb_strv_free(&uploads->strings);
    json_decref(uploads->fields);
}

const struct mb_action mb_action_unarchive = {
    .start = start_unarchive,
    .reads_names = true,
    .state_size = sizeof(struct uploads),
    .release = release,
};

const struct mb_action mb_action_uri = {
    .start = start_uri,
    .reads_names = true,
    .can_async = true,
    .state_size = sizeof(struct uploads),
    .release = release,
};
