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
static int add_upload(struct mb_call *call, const char *src, char *name, struct mb_error *err)
{
    struct uploads *uploads = call->state;
    struct mb_strv *strings = &uploads->strings;

    mb_strv_adopt(strings, name);
    char *path = mb_find_local(call, "files", src, err);
    if (!path)
        return -1;
    mb_strv_adopt(strings, path);
    if (strings->failed || !mb_grow(&uploads->items, uploads->count, sizeof *uploads->items))
        return mb_fail_memory(err);
    uploads->items[uploads->count++] = (struct mb_upload){.name = name, .path = path, .mode = 0600};
    return mb_refuse_vault(call, path, err);
}

static int run(struct mb_call *call, const char *module,
               int (*place)(struct mb_call *call, json_t *args, const char *dir),
               struct mb_error *err)
{
    const struct uploads *uploads = call->state;

    json_object_del(call->args, "decrypt");
    struct mb_module_run module_run = {.name = module,
                                       .args = json_incref(call->args),
                                       .uploads = uploads->items,
                                       .upload_count = uploads->count,
                                       .place = place};
    return mb_call_module(call, &module_run, mb_call_pass_on, err);
}

static int unarchive(struct mb_call *call, json_t *creates, struct mb_error *err)
{
    const json_t *found = creates ? mb_stat_of(creates, err) : NULL;
    bool remote = false, copy = true;

    if ((creates && !found) || mb_call_bool(call, "copy", &copy, err) < 0 ||
        mb_call_bool(call, "remote_src", &remote, err) < 0)
        return -1;
    if (mb_member_true(found, "exists"))
        return mb_call_finish(call, json_pack("{s:b, s:o}", "skipped", true, "msg",
                                              mb_json_format("skipped, since %s exists",
                                                             mb_call_text(call, "creates"))));
    json_object_del(call->args, "copy");
    if (!copy && mb_json_set(call->args, "remote_src", json_true()) < 0)
        return mb_fail_memory(err);
    if (copy && !remote && add_upload(call, mb_call_text(call, "src"), strdup("source"), err) < 0)
        return -1;
    return run(call, "ansible.legacy.unarchive", NULL, err);
}

static int start_unarchive(struct mb_call *call, json_t *none, struct mb_error *err)
{
    const char *creates = mb_call_text(call, "creates");

    if (!mb_call_text(call, "src") || !mb_call_text(call, "dest"))
        return mb_fail(err, MB_ERR_INPUT, "src and dest are required");
    if (json_object_get(call->args, "copy") && json_object_get(call->args, "remote_src"))
        return mb_fail(err, MB_ERR_INPUT, "copy and remote_src are mutually exclusive");
    return creates && *creates ? mb_call_stat(call, creates, true, false, unarchive, err)
                               : unarchive(call, none, err);
}

static int place_form_files(struct mb_call *call, json_t *args, const char *dir)
{
    const struct uploads *uploads = call->state;
    int failed = 0;

    (void)args;
    for (size_t i = 0; i < uploads->count; i++)
        failed |= mb_json_set(json_array_get(uploads->fields, i), "filename",
                              mb_json_format("%s/%s", dir, uploads->items[i].name));
    return failed;
}

/* A server sees each file's own name, so the uploads keep it, and two cannot share one. */
static int add_form_file(struct mb_call *call, json_t *field, struct mb_error *err)
{
    struct uploads *uploads = call->state;
    const char *filename = mb_json_get_string(field, "filename");

    if (!filename || mb_member_true(field, "content"))
        return 0;
    for (size_t i = 0; i < uploads->count; i++)
        if (mb_streq(uploads->items[i].name, mb_basename(filename)))
            return mb_fail(err, MB_ERR_UNSUPPORTED, "two files of the form are named %s",
                           mb_basename(filename));
    if (json_array_append(uploads->fields, field) < 0)
        return mb_fail_memory(err);
    return add_upload(call, filename, strdup(mb_basename(filename)), err);
}

static int send_form(struct mb_call *call, struct mb_error *err)
{
    struct uploads *uploads = call->state;
    json_t *body = json_object_get(call->args, "body"), *field;
    const char *name;

    if (!json_is_object(body))
        return mb_fail(err, MB_ERR_INPUT, "a form-multipart body must be a mapping, not %s",
                       mb_json_kind(body));
    body = json_deep_copy(body);
    if (mb_json_set(call->args, "body", body) < 0 || !(uploads->fields = json_array()))
        return mb_fail_memory(err);
    json_object_foreach(body, name, field)
        if (add_form_file(call, field, err) < 0)
            return -1;
    return run(call, "ansible.legacy.uri", place_form_files, err);
}

static int start_uri(struct mb_call *call, json_t *none, struct mb_error *err)
{
    const char *src = mb_call_text(call, "src");
    bool remote = false;

    (void)none;
    if (mb_call_bool(call, "remote_src", &remote, err) < 0)
        return -1;
    if (!remote && !src && mb_streq(mb_call_text(call, "body_format"), "form-multipart"))
        return send_form(call, err);
    if (!remote && src && add_upload(call, src, strdup("source"), err) < 0)
        return -1;
    return run(call, "ansible.legacy.uri", NULL, err);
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
