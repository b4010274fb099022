#include "action/copy_file.h"

#include "base/text.h"

#include <sha1.h>
#include <sys/stat.h>

/* Ansible's default for max_diff_size. */
#define MAX_DIFF_SIZE 104448

json_t *mb_file_args(const struct mb_action_context *context, const char *path, const char *state)
{
    static const char *const shared[] = {"mode",   "owner",        "group",  "seuser",
                                         "serole", "selevel",      "setype", "attributes",
                                         "attr",   "unsafe_writes"};
    json_auto_t *args = json_pack("{s:o, s:s}", "path", mb_json_string(path), "state", state);

    for (size_t i = 0; i < MB_COUNT(shared); i++) {
        json_t *value = json_object_get(context->args, shared[i]);
        if (value && mb_json_set(args, shared[i], json_incref(value)) < 0)
            return NULL;
    }
    return json_incref(args);
}

/* The module cannot see the original, so the controller says what "preserve" means. */
static int resolve_mode(const struct mb_file_copy *file, json_t *args, struct mb_error *err)
{
    struct stat status;

    if (!mb_streq(mb_json_get_string(args, "mode"), "preserve"))
        return 0;
    if (!file->mode_from)
        return mb_fail(err, MB_ERR_INPUT, "mode=preserve needs a src to take the mode from");
    if (stat(file->mode_from, &status) < 0)
        return mb_fail_errno(err, "cannot read %s", file->mode_from);
    if (mb_json_set(args, "mode", mb_json_format("0%03o", (unsigned)(status.st_mode & 07777))) < 0)
        return mb_fail_memory(err);
    return 0;
}

static int on_placed(struct mb_action_context *context, json_t *result, struct mb_error *err)
{
    struct mb_file_copy *file = context->state;
    json_t *path = json_object_get(result, "path"); /* from `file`, which has followed any link */
    int failed = 0;

    if (file->diff)
        failed |= mb_json_set(result, "diff", json_pack("[O]", file->diff));
    if (!mb_member_true(result, "checksum"))
        failed |= mb_json_set(result, "checksum", mb_json_string(file->checksum));
    if (!json_object_get(result, "dest"))
        failed |=
            mb_json_set(result, "dest", path ? json_incref(path) : mb_json_string(file->path));
    return failed ? mb_fail_memory(err) : file->next(context, result, err);
}

static int conclude(struct mb_action_context *context, bool changed, struct mb_error *err)
{
    json_auto_t *result = json_pack("{s:b}", "changed", changed);
    const struct mb_file_copy *file = context->state;

    if (!changed && file->source && mb_json_set(result, "src", mb_json_string(file->source)) < 0)
        return mb_fail_memory(err);
    return on_placed(context, result, err);
}

static int upload(struct mb_action_context *context, struct mb_error *err)
{
    struct mb_file_copy *file = context->state;
    json_auto_t *args = json_copy(context->args);

    if (context->task->check_mode)
        return conclude(context, true, err);
    json_object_del(args, "content");
    json_object_del(args, "decrypt");
    int failed = mb_json_set(args, "dest", mb_json_string(file->dest));
    failed |= mb_json_set(args, "_original_basename", mb_json_string(file->name));
    failed |= mb_json_set(args, "follow", json_boolean(file->follow));
    if (!mb_member_true(args, "checksum"))
        failed |= mb_json_set(args, "checksum", mb_json_string(file->checksum));
    if (failed)
        return mb_fail_memory(err);
    if (resolve_mode(file, args, err) < 0)
        return -1;

    file->upload = (struct mb_upload){"source", file->source, &file->content, 0600};
    struct mb_module_run run = {.name = "ansible.legacy.copy",
                                .args = json_incref(args),
                                .uploads = &file->upload,
                                .upload_count = 1};
    return mb_execute_module(context, &run, on_placed, err);
}

/* The contents are right, but the owner or the mode may not be. */
static int fix_attributes(struct mb_action_context *context, struct mb_error *err)
{
    struct mb_file_copy *file = context->state;
    json_auto_t *args = mb_file_args(context, file->path, "file");

    if (resolve_mode(file, args, err) < 0)
        return -1;
    struct mb_module_run run = {.name = "ansible.legacy.file", .args = json_incref(args)};
    return mb_execute_module(context, &run, on_placed, err);
}

/* Sets one side of the diff, or else the key that says why it cannot be shown. */
static int set_side(json_t *diff, bool after, const struct mb_buf *text, const char *header)
{
    if (text->len > MAX_DIFF_SIZE)
        return mb_json_set(diff, after ? "src_larger" : "dst_larger", json_integer(MAX_DIFF_SIZE));
    if (memchr(mb_buf_str(text), '\0', text->len))
        return mb_json_set(diff, after ? "src_binary" : "dst_binary", json_integer(1));
    if (header &&
        mb_json_set(diff, after ? "after_header" : "before_header", mb_json_string(header)) < 0)
        return -1;
    return mb_json_set(diff, after ? "after" : "before", mb_json_from_buf(text));
}

static int on_old_contents(struct mb_action_context *context, json_t *result, struct mb_error *err)
{
    struct mb_file_copy *file = context->state;
    const char *encoded = mb_json_get_string(result, "content");
    mb_auto_buf struct mb_buf before = {0};

    if (encoded && mb_decode_base64(&before, encoded, strlen(encoded)) &&
        set_side(file->diff, false, &before, file->path) < 0)
        return mb_fail_memory(err);
    return upload(context, err);
}

static int diff_then_upload(struct mb_action_context *context, const json_t *old,
                            struct mb_error *err)
{
    struct mb_file_copy *file = context->state;
    mb_auto_buf struct mb_buf start = {0};
    bool large = mb_json_to_double(json_object_get(old, "size")) > MAX_DIFF_SIZE;

    if (file->source && mb_read_start(file->source, MAX_DIFF_SIZE + 1, &start, err) < 0)
        return -1;
    file->diff = json_object();
    int failed = set_side(file->diff, true, file->source ? &start : &file->content,
                          file->mode_from ? file->mode_from : file->path);
    if (large)
        failed |= mb_json_set(file->diff, "dst_larger", json_integer(MAX_DIFF_SIZE));
    else if (!mb_member_true(old, "isreg"))
        failed |= mb_json_set(file->diff, "before", mb_json_string(""));
    if (failed)
        return mb_fail_memory(err);
    if (large || !mb_member_true(old, "isreg"))
        return upload(context, err);

    struct mb_module_run run = {.name = "ansible.legacy.slurp",
                                .args = json_pack("{s:o}", "src", mb_json_string(file->path)),
                                .is_probe = true};
    return mb_execute_module(context, &run, on_old_contents, err);
}

static mb_step on_stat;

static int look(struct mb_action_context *context, bool inside, struct mb_error *err)
{
    struct mb_file_copy *file = context->state;

    if (inside && !file->name)
        return mb_fail(err, MB_ERR_INPUT, "can not use content with a dir as dest");
    free(file->path);
    file->path = inside ? mb_path_join(file->dest, file->name) : strdup(file->dest);
    file->looked_inside = inside;
    if (!file->path)
        return mb_fail_memory(err);
    return mb_action_stat(context, file->path, file->follow, file->force, on_stat, err);
}

static int on_stat(struct mb_action_context *context, json_t *result, struct mb_error *err)
{
    struct mb_file_copy *file = context->state;
    const json_t *old = mb_stat_of(result, err);

    if (!old)
        return -1;
    if (mb_member_true(old, "isdir") && !file->looked_inside)
        return look(context, true, err);
    if (mb_member_true(old, "exists") && !file->force)
        return conclude(context, false, err);
    if (mb_streq(mb_json_get_string(old, "checksum"), file->checksum))
        return fix_attributes(context, err);
    return context->task->diff && !context->task->no_log ? diff_then_upload(context, old, err)
                                                         : upload(context, err);
}

int mb_copy_file(struct mb_action_context *context, mb_step *next, struct mb_error *err)
{
    struct mb_file_copy *file = context->state;

    file->next = next;
    file->force = true;
    json_decref(mb_take(&file->diff));
    if (mb_action_bool(context, "force", &file->force, err) < 0 ||
        mb_action_bool(context, "follow", &file->follow, err) < 0 ||
        mb_buf_check(&file->content, err) < 0)
        return -1;
    file->follow &= !file->in_tree;
    if (!file->source)
        SHA1Data((const uint8_t *)mb_buf_str(&file->content), file->content.len, file->checksum);
    else if (mb_local_sha1(context->runtime, file->source, file->checksum, err) < 0 ||
             mb_refuse_vault(context, file->source, err) < 0)
        return -1;
    return look(context, mb_ends_with(file->dest, "/"), err);
}

void mb_file_copy_release(void *state)
{
    struct mb_file_copy *file = state;

    mb_buf_wipe(&file->content);
    json_decref(file->diff);
    free(file->path);
}
