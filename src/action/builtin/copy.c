/* copy: content, one file, or a tree, which the controller walks. */
#include "action/copy_file.h"
#include "action/registry.h"

#include "base/text.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum entry_kind {
    REGULAR,
    DIRECTORY, /* one with no file in it to bring it about */
    LINK
};

struct entry {
    enum entry_kind kind;
    char *source;
    char *name; /* below dest */
};

struct copy {
    struct mb_file_copy file;
    char *source, *dest;
    struct entry *entries;
    size_t count, next;
    bool local_follow, changed;
    json_t *diffs;
};

/* The directories above the one being walked, so that a link back to one of them stays a link. */
struct ancestry {
    const struct ancestry *parent;
    dev_t device;
    ino_t inode;
};

static int walk(struct copy *copy, const char *source, const char *name,
                const struct ancestry *above, struct mb_error *err);

static int add_entry(struct copy *copy, enum entry_kind kind, const char *source, const char *name,
                     struct mb_error *err)
{
    if (!mb_grow(&copy->entries, copy->count, sizeof *copy->entries))
        return mb_fail_memory(err);
    struct entry *entry = &copy->entries[copy->count++];
    *entry = (struct entry){kind, strdup(source), strdup(name)};
    return entry->source && entry->name ? 0 : mb_fail_memory(err);
}

static int walk_directory(struct copy *copy, const char *source, const char *name,
                          const struct ancestry *self, struct mb_error *err)
{
    mb_auto_strv struct mb_strv children = {0};
    size_t first = copy->count;

    if (mb_list_dir(source, &children, err) < 0)
        return -1;
    for (size_t i = 0; i < children.count; i++) {
        mb_auto_free char *child = mb_path_join(source, children.items[i]);
        mb_auto_free char *child_name = mb_path_join(name, children.items[i]);
        if (!child || !child_name)
            return mb_fail_memory(err);
        if (walk(copy, child, child_name, self, err) < 0)
            return -1;
    }
    for (size_t i = first; i < copy->count; i++)
        if (copy->entries[i].kind == REGULAR)
            return 0;
    return add_entry(copy, DIRECTORY, source, name, err);
}

static bool is_ancestor(const struct ancestry *above, const struct stat *status)
{
    for (; above; above = above->parent)
        if (above->device == status->st_dev && above->inode == status->st_ino)
            return true;
    return false;
}

static int walk(struct copy *copy, const char *source, const char *name,
                const struct ancestry *above, struct mb_error *err)
{
    struct stat status;

    if (lstat(source, &status) < 0)
        return mb_fail_errno(err, "cannot read %s", source);
    if (S_ISLNK(status.st_mode) && ((above && !copy->local_follow) || stat(source, &status) < 0 ||
                                    is_ancestor(above, &status)))
        return add_entry(copy, LINK, source, name, err);
    if (S_ISDIR(status.st_mode))
        return walk_directory(copy, source, name,
                              &(struct ancestry){above, status.st_dev, status.st_ino}, err);
    if (!S_ISREG(status.st_mode))
        return mb_fail(err, MB_ERR_INPUT, "%s is not a file, a directory or a link", source);
    return add_entry(copy, REGULAR, source, name, err);
}

static mb_step on_entry_done;

static int run_file(struct mb_action_context *context, json_t *args, mb_step *next,
                    struct mb_error *err)
{
    return mb_execute_module(
        context, &(struct mb_module_run){.name = "ansible.legacy.file", .args = args}, next, err);
}

static int make_directory(struct mb_action_context *context, const char *path, mb_step *next,
                          struct mb_error *err)
{
    json_t *args = mb_file_args(context, path, "directory");
    json_t *mode = json_object_get(context->args, "directory_mode");

    if (mb_json_set(args, "mode", mode ? json_incref(mode) : json_null()) < 0)
        json_decref(mb_take(&args));
    return run_file(context, args, next, err);
}

static int make_link(struct mb_action_context *context, json_t *parent_result, struct mb_error *err)
{
    struct copy *copy = context->state;
    const struct entry *entry = &copy->entries[copy->next - 1];
    mb_auto_free char *path = mb_path_join(copy->dest, entry->name);
    char target[PATH_MAX] = {0};

    if (mb_status_of(parent_result) == MB_STATUS_FAILED)
        return mb_action_pass_on(context, parent_result, err);
    if (readlink(entry->source, target, sizeof target - 1) < 0)
        return mb_fail_errno(err, "cannot read the link %s", entry->source);
    json_t *args = path ? mb_file_args(context, path, "link") : NULL;
    json_object_del(args, "mode");
    if (mb_json_set(args, "src", mb_json_string(target)) < 0 ||
        mb_json_set(args, "force", json_true()) < 0 ||
        mb_json_set(args, "follow", json_false()) < 0)
        json_decref(mb_take(&args));
    return run_file(context, args, on_entry_done, err);
}

static int copy_entry(struct mb_action_context *context, const struct entry *entry,
                      struct mb_error *err)
{
    struct copy *copy = context->state;
    mb_auto_free char *path = mb_path_join(copy->dest, entry->name);
    mb_auto_free char *parent = path ? mb_dirname(path) : NULL;

    if (!parent)
        return mb_fail_memory(err);
    if (entry->kind == DIRECTORY)
        return make_directory(context, path, on_entry_done, err);
    if (entry->kind == LINK)
        return run_file(
            context, json_pack("{s:o, s:s}", "path", mb_json_string(parent), "state", "directory"),
            make_link, err);
    copy->file.source = copy->file.mode_from = entry->source;
    copy->file.name = entry->name;
    /* As in Ansible, a tree of one file gives that file's result. */
    return mb_copy_file(context, copy->count == 1 ? mb_action_pass_on : on_entry_done, err);
}

static int on_entry_done(struct mb_action_context *context, json_t *result, struct mb_error *err)
{
    struct copy *copy = context->state;
    json_t *diff = json_object_get(result, "diff");

    if (mb_status_of(result) == MB_STATUS_FAILED) {
        if (copy->changed)
            mb_json_set(result, "changed", json_true());
        return mb_action_pass_on(context, result, err);
    }
    copy->changed |= mb_member_true(result, "changed");
    if (json_is_array(diff) && json_array_extend(copy->diffs, diff) < 0)
        return mb_fail_memory(err);
    if (copy->next < copy->count)
        return copy_entry(context, &copy->entries[copy->next++], err);
    return mb_action_finish(context, json_pack("{s:b, s:o, s:o, s:O*}", "changed", copy->changed,
                                               "dest", mb_json_string(copy->dest), "src",
                                               mb_json_string(copy->source), "diff",
                                               json_array_size(copy->diffs) ? copy->diffs : NULL));
}

/* As with rsync, "dir/" and "dir/." mean what is in it, and "dir" the directory itself. */
static bool means_contents(const char *src)
{
    return mb_ends_with(src, "/") || mb_streq(mb_basename(src), ".") ||
           mb_streq(mb_basename(src), "..");
}

static int copy_tree(struct mb_action_context *context, const char *src, struct mb_error *err)
{
    struct copy *copy = context->state;

    copy->local_follow = copy->file.in_tree = true;
    copy->file.dest = copy->dest = mb_path_join(copy->file.dest, "");
    if (!copy->dest || !(copy->diffs = json_array()))
        return mb_fail_memory(err);
    if (mb_action_bool(context, "local_follow", &copy->local_follow, err) < 0 ||
        walk(copy, copy->source, means_contents(src) ? "" : mb_basename(copy->source), NULL, err) <
            0)
        return -1;
    for (size_t i = 0; i < copy->count; i++)
        if (copy->entries[i].kind == REGULAR &&
            mb_refuse_vault(context, copy->entries[i].source, err) < 0)
            return -1;
    return on_entry_done(context, NULL, err);
}

static int copy_content(struct mb_action_context *context, const json_t *content,
                        struct mb_error *err)
{
    struct mb_file_copy *file = context->state;

    if (json_is_object(content) || json_is_array(content))
        mb_json_write(&file->content, content, MB_JSON_SPACED);
    else
        mb_json_add_str(&file->content, content);
    return mb_copy_file(context, mb_action_pass_on, err);
}

static int start(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    struct copy *copy = context->state;
    const char *src = mb_action_text(context, "src");
    const json_t *content = json_object_get(context->args, "content");
    bool has_content = content && !json_is_null(content), remote = false;

    (void)none;
    if (mb_action_bool(context, "remote_src", &remote, err) < 0)
        return -1;
    if (has_content == (src && *src))
        return mb_fail(err, MB_ERR_INPUT, "%s",
                       has_content ? "src and content are mutually exclusive"
                                   : "src (or content) is required");
    if (!(copy->file.dest = mb_action_text(context, "dest")) || !*copy->file.dest)
        return mb_fail(err, MB_ERR_INPUT, "dest is required");
    if (has_content) {
        json_object_del(context->args, "remote_src");
        return copy_content(context, content, err);
    }
    if (remote) {
        json_object_del(context->args, "decrypt");
        struct mb_module_run run = {.name = "ansible.legacy.copy",
                                    .args = json_incref(context->args)};
        return mb_execute_module(context, &run, mb_action_pass_on, err);
    }
    if (!(copy->source = mb_find_local(context, "files", src, err)))
        return -1;
    if (mb_is_dir(copy->source))
        return copy_tree(context, src, err);
    copy->file.source = copy->file.mode_from = copy->source;
    copy->file.name = mb_basename(copy->source);
    return mb_copy_file(context, mb_action_pass_on, err);
}

static void release(void *state)
{
    struct copy *copy = state;

    mb_file_copy_release(&copy->file);
    for (size_t i = 0; i < copy->count; i++) {
        free(copy->entries[i].source);
        free(copy->entries[i].name);
    }
    free(copy->entries);
    free(copy->source);
    free(copy->dest);
    json_decref(copy->diffs);
}

const struct mb_action mb_action_copy = {
    .start = start,
    .reads_names = true,
    .options =
        (const char *const[]){MB_COPY_OPTIONS, "content", "remote_src", "local_follow", NULL},
    .state_size = sizeof(struct copy),
    .release = release,
};
