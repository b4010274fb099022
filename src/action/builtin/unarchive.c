/* unarchive: the module is handed the archive from the controller. */
#include "action/files.h"
#include "action/module.h"
#include "action/registry.h"

static mb_waits json_t *unpack(struct mb_action_context *context, struct mb_error *err)
{
    bool remote = false, copy = true;
    struct mb_upload archive = {.name = "source", .mode = 0600, .is_archive = true};
    mb_auto_free char *source = NULL;

    if (mb_action_bool(context, "copy", &copy, err) < 0 ||
        mb_action_bool(context, "remote_src", &remote, err) < 0)
        return NULL;
    json_object_del(context->args, "copy");
    if (!copy && mb_json_set(context->args, "remote_src", json_true()) < 0)
        return mb_fail_memory_null(err);
    if (copy && !remote &&
        !(source = mb_find_local(context, "files", mb_action_text(context, "src"), err)))
        return NULL;
    if ((archive.path = source) && mb_prepare_upload(context, &archive, err) < 0)
        return NULL;
    json_object_del(context->args, "decrypt");

    struct mb_module_run module = {
        .name = "ansible.legacy.unarchive",
        .args = json_incref(context->args),
        .uploads = &archive,
        .upload_count = source != NULL,
    };
    return mb_execute_module(context, &module, err);
}

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    const char *creates = mb_action_text(context, "creates");

    if (!mb_action_text(context, "src") || !mb_action_text(context, "dest"))
        return mb_fail_null(err, MB_ERR_INPUT, "src and dest are required");
    if (json_object_get(context->args, "copy") && json_object_get(context->args, "remote_src"))
        return mb_fail_null(err, MB_ERR_INPUT, "copy and remote_src are mutually exclusive");

    int exists = creates && *creates ? mb_remote_exists(context, creates, err) : 0;
    if (exists > 0)
        return mb_json_pack(err, "{s:b, s:o}", "skipped", true, "msg",
                            mb_json_format("skipped, since %s exists", creates));
    return exists < 0 ? NULL : unpack(context, err);
}

const struct mb_action mb_action_unarchive = {.run = run, .reads_names = true};
