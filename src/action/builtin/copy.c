/* copy: content, one file, or a tree, which the controller walks. */
#include "action/copy_batch.h"
#include "action/copy_file.h"
#include "action/local_tree.h"
#include "action/module.h"
#include "action/registry.h"

#include "base/text.h"

#include <limits.h>
#include <unistd.h>

static mb_waits json_t *make_directory(struct mb_action_context *context, const char *path,
                                       struct mb_error *err)
{
    json_t *args = mb_file_args(context, path, "directory");
    json_t *mode = json_object_get(context->args, "directory_mode");

    if (mb_json_set(args, "mode", mode ? json_incref(mode) : json_null()) < 0)
        json_decref(mb_take(&args));
    return mb_execute_named(context, "ansible.legacy.file", args, err);
}

static mb_waits json_t *make_link(struct mb_action_context *context, const char *source,
                                  const char *path, struct mb_error *err)
{
    mb_auto_free char *parent = mb_dirname(path);
    char target[PATH_MAX] = {0};

    if (!parent)
        return mb_fail_memory_null(err);
    if (readlink(source, target, sizeof target - 1) < 0) {
        mb_fail_errno(err, "cannot read the link %s", source);
        return NULL;
    }

    /* As for a file, only a folder that has to be made gets the task's attributes. */
    int exists = mb_remote_exists(context, parent, err);
    json_auto_t *made = exists == 0 ? make_directory(context, parent, err) : NULL;
    if (exists <= 0 && (!made || mb_status_of(made) == MB_STATUS_FAILED))
        return mb_take(&made);

    json_t *args = mb_file_args(context, path, "link");
    json_object_del(args, "mode");
    if (mb_json_set(args, "src", mb_json_string(target)) < 0 ||
        mb_json_set(args, "force", json_true()) < 0 ||
        mb_json_set(args, "follow", json_false()) < 0)
        json_decref(mb_take(&args));
    return mb_execute_named(context, "ansible.legacy.file", args, err);
}

static mb_waits json_t *copy_entry(struct mb_action_context *context, struct mb_copy_batch *batch,
                                   size_t *index, struct mb_error *err)
{
    const struct mb_tree_entry *entry = &batch->tree->entries[*index];
    mb_auto_free char *path = mb_path_join(batch->dest, entry->name);

    if (!path)
        return mb_fail_memory_null(err);
    if (entry->kind == MB_ENTRY_DIRECTORY)
        return make_directory(context, path, err);
    if (entry->kind == MB_ENTRY_LINK)
        return make_link(context, entry->source, path, err);
    return mb_copy_batch_next(context, batch, index, err);
}

static mb_waits json_t *copy_entries(struct mb_action_context *context,
                                     const struct mb_local_tree *tree, const char *source,
                                     const char *dest, struct mb_error *err)
{
    __attribute__((cleanup(mb_copy_batch_free))) struct mb_copy_batch batch = {.tree = tree,
                                                                               .dest = dest};
    json_auto_t *diffs = json_array();
    bool changed = false;

    /* As in Ansible, a tree of one file gives that file's result. */
    if (tree->count == 1 && tree->entries[0].kind == MB_ENTRY_FILE)
        return copy_entry(context, &batch, &(size_t){0}, err);
    for (size_t i = 0; i < tree->count; i++) {
        json_auto_t *result = copy_entry(context, &batch, &i, err);
        json_t *diff = json_object_get(result, "diff");

        if (!result || mb_status_of(result) == MB_STATUS_FAILED) {
            if (changed)
                mb_json_set(result, "changed", json_true());
            return mb_take(&result);
        }
        changed |= mb_member_true(result, "changed");
        if (json_is_array(diff) && json_array_extend(diffs, diff) < 0)
            return mb_fail_memory_null(err);
    }
    return mb_json_pack(err, "{s:b, s:o, s:o, s:O*}", "changed", changed, "dest",
                        mb_json_string(dest), "src", mb_json_string(source), "diff",
                        json_array_size(diffs) ? diffs : NULL);
}

/* As with rsync, "dir/" and "dir/." mean what is in it, and "dir" the directory itself. */
static bool means_contents(const char *src)
{
    return mb_ends_with(src, "/") || mb_streq(mb_basename(src), ".") ||
           mb_streq(mb_basename(src), "..");
}

static mb_waits json_t *copy_tree(struct mb_action_context *context, const char *source,
                                  const char *dest, struct mb_error *err)
{
    __attribute__((cleanup(mb_local_tree_free))) struct mb_local_tree tree = {.follow_links = true};
    const char *name = means_contents(mb_action_text(context, "src")) ? "" : mb_basename(source);
    mb_auto_free char *folder = mb_path_join(dest, "");

    if (!folder)
        return mb_fail_memory_null(err);
    if (mb_action_bool(context, "local_follow", &tree.follow_links, err) < 0 ||
        mb_local_tree_read(&tree, source, name, err) < 0)
        return NULL;
    /* A file that cannot be read or decrypted stops the copy before any of it is done. */
    for (size_t i = 0; i < tree.count; i++) {
        const struct mb_buf *plaintext;
        if (tree.entries[i].kind == MB_ENTRY_FILE &&
            mb_decrypt_source(context, tree.entries[i].source, &plaintext, err) < 0)
            return NULL;
    }
    return copy_entries(context, &tree, source, folder, err);
}

static mb_waits json_t *copy_content(struct mb_action_context *context, const json_t *content,
                                     const char *dest, struct mb_error *err)
{
    __attribute__((cleanup(mb_buf_wipe))) struct mb_buf text = {0};

    if (json_is_object(content) || json_is_array(content))
        mb_json_write(&text, content, MB_JSON_SPACED);
    else
        mb_json_add_str(&text, content);
    json_object_del(context->args, "remote_src");
    return mb_copy_file(context, &(struct mb_file_copy){.content = &text, .dest = dest}, err);
}

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    const char *src = mb_action_text(context, "src"), *dest = mb_action_text(context, "dest");
    const json_t *content = json_object_get(context->args, "content");
    bool has_content = content && !json_is_null(content), remote = false;

    if (mb_action_bool(context, "remote_src", &remote, err) < 0)
        return NULL;
    if (has_content == (src && *src))
        return mb_fail_null(err, MB_ERR_INPUT, "%s",
                            has_content ? "src and content are mutually exclusive"
                                        : "src (or content) is required");
    if (!dest || !*dest)
        return mb_fail_null(err, MB_ERR_INPUT, "dest is required");
    if (has_content)
        return copy_content(context, content, dest, err);
    if (remote) {
        json_object_del(context->args, "decrypt");
        return mb_execute_named(context, "ansible.legacy.copy", json_incref(context->args), err);
    }

    mb_auto_free char *source = mb_find_local(context, "files", src, err);
    if (!source)
        return NULL;
    if (mb_is_dir(source))
        return copy_tree(context, source, dest, err);

    struct mb_file_copy file = {.source = source, .name = mb_basename(source), .dest = dest};
    return mb_copy_file(context, &file, err);
}

const struct mb_action mb_action_copy = {
    .run = run,
    .reads_names = true,
    .options =
        (const char *const[]){MB_COPY_OPTIONS, "content", "remote_src", "local_follow", NULL},
};
