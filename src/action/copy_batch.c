#include "action/copy_batch.h"

#include "action/copy_file.h"
#include "action/job.h"

#include <sys/stat.h>

/* A listing, and its answer, must each fit in a frame however their text is escaped. */
#define MAX_FILES 1000
#define MAX_PATH_BYTES (128 * MB_KIB)

/* Beside a larger file a module costs little, and it is not sent twice if the runner declines. */
#define MAX_ADDED_SIZE ((json_int_t)MB_MIB)

void mb_copy_batch_free(struct mb_copy_batch *batch)
{
    mb_comparison_free(&batch->comparison);
    json_decref(batch->verified);
}

static struct mb_file_copy file_at(const struct mb_copy_batch *batch, size_t index)
{
    const struct mb_tree_entry *entry = &batch->tree->entries[index];

    return (struct mb_file_copy){
        .source = entry->source, .name = entry->name, .dest = batch->dest, .in_tree = true};
}

static bool is_listed(const struct mb_copy_batch *batch, size_t index)
{
    return index - batch->first < json_array_size(batch->comparison.listing);
}

static bool was_found(const struct mb_copy_batch *batch, size_t index, const char *state)
{
    return is_listed(batch, index) && mb_found_is(&batch->comparison, index - batch->first, state);
}

static mb_waits int list_from(struct mb_action_context *context, struct mb_copy_batch *batch,
                              size_t first, struct mb_error *err)
{
    const struct mb_local_tree *tree = batch->tree;
    size_t bytes = 0;

    mb_comparison_free(&batch->comparison);
    batch->first = first;
    if (!mb_task_can_compare(context) || !mb_path_can_compare(context, batch->dest))
        return 0;
    for (size_t i = first; i < tree->count && i - first < MAX_FILES; i++) {
        struct mb_file_copy file = file_at(batch, i);
        mb_auto_free char *path = mb_path_join(file.dest, file.name);

        if (!path)
            return mb_fail_memory(err);
        bytes += strlen(path);
        /* `copy` would not expand a variable in a name, as the runner does. */
        if (tree->entries[i].kind != MB_ENTRY_FILE || strchr(file.name, '$') ||
            bytes > MAX_PATH_BYTES)
            break;
        if (mb_list_file(context, &file, path, &batch->comparison, err) < 0)
            return -1;
    }
    return 0;
}

static bool has_option(const struct mb_action_context *context, const char *name)
{
    const json_t *value = json_object_get(context->args, name);

    return value && !json_is_null(value);
}

/* Whether the task asks for more than an owner, a group and a mode. */
static bool sets_other_attributes(const struct mb_action_context *context)
{
    static const char *const options[] = {"attributes", "attr",    "seuser",
                                          "serole",     "selevel", "setype"};

    for (size_t i = 0; i < MB_COUNT(options); i++)
        if (has_option(context, options[i]))
            return true;
    return false;
}

/* The mode that a file is due by mode=preserve; 0 if the task does not ask that, or -1. */
static int preserved_mode(const struct mb_action_context *context, const char *source)
{
    struct stat status;

    if (!mb_streq(mb_json_get_string(context->args, "mode"), "preserve"))
        return 0;
    return stat(source, &status) < 0 ? -1 : (int)(status.st_mode & 07777);
}

static json_int_t number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* All that decides whether `file` would change one whose contents are right. NULL if unknown. */
static char *kind_of(const struct mb_action_context *context, const struct mb_copy_batch *batch,
                     size_t index)
{
    const json_t *found = json_array_get(batch->comparison.found, index - batch->first);

    if (!was_found(batch, index, "same") || sets_other_attributes(context))
        return NULL;
    return mb_format("%lld %lld %lld %d", number_in(found, "uid"), number_in(found, "gid"),
                     number_in(found, "mode"),
                     preserved_mode(context, batch->tree->entries[index].source));
}

static int mark_verified(const struct mb_action_context *context, struct mb_copy_batch *batch,
                         size_t index, struct mb_error *err)
{
    mb_auto_free char *kind = kind_of(context, batch, index);

    if (!batch->verified)
        batch->verified = json_object();
    return kind && mb_json_set(batch->verified, kind, json_true()) < 0 ? mb_fail_memory(err) : 0;
}

static bool is_verified(const struct mb_action_context *context, const struct mb_copy_batch *batch,
                        size_t index)
{
    mb_auto_free char *kind = kind_of(context, batch, index);

    return kind && json_object_get(batch->verified, kind);
}

/* Whether `copy` would make this file just as it has made the one at `model`. */
static bool is_sibling(const struct mb_action_context *context, const struct mb_copy_batch *batch,
                       size_t model, size_t index)
{
    if (!was_found(batch, index, "absent"))
        return false;

    const struct mb_tree_entry *one = &batch->tree->entries[model];
    const struct mb_tree_entry *other = &batch->tree->entries[index];
    const json_t *listed = json_array_get(batch->comparison.listing, index - batch->first);
    size_t dir_len = (size_t)(mb_basename(one->name) - one->name);

    return number_in(listed, "size") <= MAX_ADDED_SIZE &&
           mb_basename(other->name) == other->name + strnlen(other->name, dir_len) &&
           strncmp(one->name, other->name, dir_len) == 0 &&
           preserved_mode(context, one->source) == preserved_mode(context, other->source);
}

/* The members of an `add` request, if `made` is what `copy` says of a new file. */
static json_t *model_of(const struct mb_copy_batch *batch, size_t index, const json_t *made)
{
    const json_t *listed = json_array_get(batch->comparison.listing, index - batch->first);
    const json_t *uid = json_object_get(made, "uid"), *gid = json_object_get(made, "gid");
    const char *mode = mb_json_get_string(made, "mode");

    if (!json_is_integer(uid) || !json_is_integer(gid) || !mode)
        return NULL;
    return json_pack("{s:O, s:O, s:O, s:i}", "path", json_object_get(listed, "path"), "uid", uid,
                     "gid", gid, "mode", (int)(strtoul(mode, NULL, 8) & 07777));
}

static bool may_add(const struct mb_action_context *context, const struct mb_copy_batch *batch)
{
    return !batch->cannot_add && !context->task->check_mode && !context->task->diff &&
           !sets_other_attributes(context) && !has_option(context, "validate") &&
           !has_option(context, "checksum");
}

/* Sends the new files that follow the one just `made` in one request. */
static mb_waits int add_siblings(struct mb_action_context *context, struct mb_copy_batch *batch,
                                 size_t *index, const json_t *made, struct mb_error *err)
{
    json_auto_t *model = model_of(batch, *index, made);
    size_t count = 0;

    while (model && is_sibling(context, batch, *index, *index + 1 + count))
        count++;
    if (count == 0)
        return 0;

    mb_auto_free struct mb_upload *uploads = calloc(count, sizeof *uploads);
    if (!uploads)
        return mb_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const struct mb_tree_entry *entry = &batch->tree->entries[*index + 1 + i];

        uploads[i] = (struct mb_upload){.name = mb_basename(entry->name), .path = entry->source};
        if (mb_prepare_upload(context, &uploads[i], err) < 0)
            return -1;
    }

    struct mb_job job = {.kind = MB_JOB_ADD,
                         .preference = MB_PREFER_OPEN,
                         .model = model,
                         .uploads = uploads,
                         .upload_count = count};
    const struct mb_outcome *outcome = mb_run_job(context, &job, NULL, err);
    if (!outcome)
        return -1;

    uint64_t added = (uint64_t)number_in(outcome->report, "added");
    batch->cannot_add = added != count;
    *index += added <= count ? (size_t)added : 0;
    return 0;
}

mb_waits json_t *mb_copy_batch_next(struct mb_action_context *context, struct mb_copy_batch *batch,
                                    size_t *index, struct mb_error *err)
{
    struct mb_file_copy file = file_at(batch, *index);

    if (!is_listed(batch, *index) && list_from(context, batch, *index, err) < 0)
        return NULL;
    if (!is_listed(batch, *index))
        return mb_copy_file(context, &file, err);
    if (is_verified(context, batch, *index))
        return mb_json_pack(err, "{s:b}", "changed", false);

    file.comparison = &batch->comparison;
    file.index = *index - batch->first;
    json_auto_t *result = mb_copy_file(context, &file, err);
    if (!result)
        return NULL;

    enum mb_status status = mb_status_of(result);
    if (status == MB_STATUS_OK && mark_verified(context, batch, *index, err) < 0)
        return NULL;
    if (status == MB_STATUS_CHANGED && was_found(batch, *index, "absent") &&
        may_add(context, batch) && add_siblings(context, batch, index, result, err) < 0)
        return NULL;
    return mb_take(&result);
}
