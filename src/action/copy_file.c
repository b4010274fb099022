#include "action/copy_file.h"

#include "action/checksum.h"
#include "action/copy_diff.h"
#include "action/module.h"
#include "base/text.h"

#include <sha1.h>
#include <sys/stat.h>

/* The mode that content has in Ansible, which writes it to a temporary file first. */
#define CONTENT_MODE 0600

/* What a copy learns before it changes anything. */
struct survey {
    char checksum[MB_SHA1_TEXT_SIZE];
    bool force, follow;
    char *path;    /* where the file goes */
    bool inside;   /* `dest` is a directory, and `path` is within it */
    json_t *old;   /* what `stat` found there */
    json_t *fixed; /* the result of `file`, if that has run already */
};

static void free_survey(struct survey *survey)
{
    free(mb_take(&survey->path));
    json_decref(mb_take(&survey->old));
    json_decref(mb_take(&survey->fixed));
}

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
    struct stat status = {.st_mode = CONTENT_MODE};

    if (!mb_streq(mb_json_get_string(args, "mode"), "preserve"))
        return 0;
    if (file->source && stat(file->source, &status) < 0)
        return mb_fail_errno(err, "cannot read %s", file->source);
    if (mb_json_set(args, "mode", mb_json_format("0%03o", (unsigned)(status.st_mode & 07777))) < 0)
        return mb_fail_memory(err);
    return 0;
}

static json_t *attribute_args(const struct mb_action_context *context,
                              const struct mb_file_copy *file, const char *path,
                              struct mb_error *err)
{
    json_auto_t *args = mb_allocated(mb_file_args(context, path, "file"), err);

    /* With this, `file` too turns from a directory to the file in it. */
    if (args && file->name &&
        mb_json_set(args, "_original_basename", mb_json_string(file->name)) < 0)
        return mb_fail_memory_null(err);
    return !args || resolve_mode(file, args, err) < 0 ? NULL : mb_take(&args);
}

/* Sends the listing with the `file` that is due if the first file's contents are right. */
static mb_waits int compare(struct mb_action_context *context, const struct mb_file_copy *file,
                            struct mb_comparison *comparison, struct survey *survey,
                            struct mb_error *err)
{
    json_t *found = NULL;
    struct mb_module_run run = {.name = "ansible.legacy.file",
                                .args = attribute_args(context, file, survey->path, err),
                                .compare = comparison->listing,
                                .found = &found};
    json_auto_t *result = run.args ? mb_execute_module(context, &run, err) : NULL;

    if (mb_comparison_accept(comparison, found, err) < 0 || !result)
        return -1;
    if (mb_found_is(comparison, 0, "same"))
        survey->fixed = mb_take(&result);
    return 0;
}

/* What `stat` would say, as far as a copy reads it. It is asked if the runner could not tell. */
static mb_waits json_t *as_stat(struct mb_action_context *context,
                                const struct mb_comparison *comparison, size_t index,
                                const struct survey *survey, struct mb_error *err)
{
    bool same = mb_found_is(comparison, index, "same");

    if (mb_found_is(comparison, index, "absent"))
        return mb_json_pack(err, "{s:b}", "exists", false);
    if (mb_found_is(comparison, index, "directory"))
        return mb_json_pack(err, "{s:b, s:b}", "exists", true, "isdir", true);
    if (mb_found_is(comparison, index, "link"))
        return mb_json_pack(err, "{s:b}", "exists", true);
    if (!same && !mb_found_is(comparison, index, "differs"))
        return mb_remote_stat(context, survey->path, survey->follow, survey->force, err);
    return mb_json_pack(err, "{s:b, s:b, s:O*, s:s*}", "exists", true, "isreg", true, "size",
                        json_object_get(json_array_get(comparison->found, index), "size"),
                        "checksum", same ? survey->checksum : NULL);
}

static struct mb_listed_file listed(const struct mb_file_copy *file, const char *path,
                                    const struct survey *survey)
{
    return (struct mb_listed_file){.path = path,
                                   .source = file->source,
                                   .content = file->content,
                                   .sha1 = survey->force ? survey->checksum : NULL,
                                   .follow = survey->follow};
}

static int locate(const struct mb_file_copy *file, bool inside, struct survey *survey,
                  struct mb_error *err)
{
    if (inside && !file->name)
        return mb_fail(err, MB_ERR_INPUT, "can not use content with a dir as dest");
    free(survey->path);
    survey->path = inside ? mb_path_join(file->dest, file->name) : strdup(file->dest);
    survey->inside = inside;
    return survey->path ? 0 : mb_fail_memory(err);
}

/* For a file that is in no listing. */
static int list_alone(const struct mb_action_context *context, const struct mb_file_copy *file,
                      const struct survey *survey, struct mb_comparison *comparison,
                      struct mb_error *err)
{
    struct mb_listed_file entry = listed(file, survey->path, survey);

    if (!mb_path_can_compare(context, survey->path) || !mb_task_can_compare(context))
        return 0;
    /* A `$` in the name is for `stat` to expand, and a `file` that is sent the name would not. */
    if (!survey->inside && file->name && !strchr(file->name, '$'))
        entry.name = file->name;
    return mb_comparison_add(comparison, &entry, err);
}

static mb_waits json_t *examine(struct mb_action_context *context, const struct mb_file_copy *file,
                                struct survey *survey, struct mb_error *err)
{
    mb_auto_comparison struct mb_comparison own = {0};
    struct mb_comparison *comparison = file->comparison ? file->comparison : &own;

    if (!file->comparison && list_alone(context, file, survey, &own, err) < 0)
        return NULL;
    if (comparison->listing && file->index == 0 &&
        compare(context, file, comparison, survey, err) < 0)
        return NULL;
    if (mb_found_inside(&own, 0) && locate(file, true, survey, err) < 0)
        return NULL;
    return as_stat(context, comparison, file->index, survey, err);
}

static mb_waits int stat_dest(struct mb_action_context *context, const struct mb_file_copy *file,
                              bool inside, struct survey *survey, struct mb_error *err)
{
    free_survey(survey);
    if (locate(file, inside, survey, err) < 0 ||
        !(survey->old = examine(context, file, survey, err)))
        return -1;
    return !survey->inside && mb_member_true(survey->old, "isdir")
               ? stat_dest(context, file, true, survey, err)
               : 0;
}

/* The part of the survey that needs no host. It gives a vault its plaintext as content. */
static mb_waits int survey_source(struct mb_action_context *context, struct mb_file_copy *file,
                                  struct survey *survey, struct mb_error *err)
{
    if (!file->content && mb_decrypt_source(context, file->source, &file->content, err) < 0)
        return -1;
    survey->force = true;
    if (mb_action_bool(context, "force", &survey->force, err) < 0 ||
        mb_action_bool(context, "follow", &survey->follow, err) < 0)
        return -1;
    survey->follow &= !file->in_tree;
    if (file->content ? mb_buf_check(file->content, err) < 0
                      : mb_local_sha1(context->runtime, file->source, survey->checksum, err) < 0)
        return -1;
    if (file->content)
        SHA1Data((const uint8_t *)mb_buf_str(file->content), file->content->len, survey->checksum);
    return 0;
}

mb_waits int mb_list_file(struct mb_action_context *context, const struct mb_file_copy *file,
                          const char *path, struct mb_comparison *comparison, struct mb_error *err)
{
    struct mb_file_copy decrypted = *file;
    struct survey survey = {0};

    mb_yield_if_due(context->runtime->scheduler);
    if (survey_source(context, &decrypted, &survey, err) < 0)
        return -1;

    struct mb_listed_file entry = listed(&decrypted, path, &survey);
    return mb_comparison_add(comparison, &entry, err);
}

static mb_waits json_t *upload(struct mb_action_context *context, const struct mb_file_copy *file,
                               const struct survey *survey, struct mb_error *err)
{
    json_auto_t *args = json_copy(context->args);

    json_object_del(args, "content");
    json_object_del(args, "decrypt");
    int failed = mb_json_set(args, "dest", mb_json_string(file->dest));
    failed |= mb_json_set(args, "_original_basename", mb_json_string(file->name));
    failed |= mb_json_set(args, "follow", json_boolean(survey->follow));
    if (!mb_member_true(args, "checksum"))
        failed |= mb_json_set(args, "checksum", mb_json_string(survey->checksum));
    if (failed)
        return mb_fail_memory_null(err);
    if (resolve_mode(file, args, err) < 0)
        return NULL;

    struct mb_upload upload = {.name = "source",
                               .path = file->content ? NULL : file->source,
                               .content = file->content,
                               .mode = 0600};
    struct mb_module_run copy = {.name = "ansible.legacy.copy",
                                 .args = mb_take(&args),
                                 .uploads = &upload,
                                 .upload_count = 1};
    return mb_execute_module(context, &copy, err);
}

static mb_waits json_t *replace(struct mb_action_context *context, const struct mb_file_copy *file,
                                const struct survey *survey, struct mb_error *err)
{
    const struct mb_task *task = context->task;
    json_auto_t *diff = NULL;

    if (task->diff && !task->no_log &&
        !(diff = mb_copy_diff(context, file, survey->path, survey->old, err)))
        return NULL;

    json_auto_t *result = task->check_mode ? mb_json_pack(err, "{s:b}", "changed", true)
                                           : upload(context, file, survey, err);
    if (result && diff && mb_json_set(result, "diff", json_pack("[O]", diff)) < 0)
        return mb_fail_memory_null(err);
    return mb_take(&result);
}

/* The contents are right, but the owner or the mode may not be. */
static mb_waits json_t *fix_attributes(struct mb_action_context *context,
                                       const struct mb_file_copy *file, const struct survey *survey,
                                       struct mb_error *err)
{
    if (survey->fixed)
        return json_incref(survey->fixed);

    json_t *args = attribute_args(context, file, survey->path, err);
    return args ? mb_execute_named(context, "ansible.legacy.file", args, err) : NULL;
}

static json_t *leave_alone(const struct mb_file_copy *file, struct mb_error *err)
{
    return mb_json_pack(err, "{s:b, s:o, s:o*}", "changed", false, "dest",
                        mb_json_string(file->dest), "src",
                        file->content ? NULL : mb_json_string(file->source));
}

static int complete_result(json_t *result, const struct survey *survey)
{
    json_t *path = json_object_get(result, "path"); /* from `file`, which has followed any link */
    int failed = 0;

    if (!mb_member_true(result, "checksum"))
        failed |= mb_json_set(result, "checksum", mb_json_string(survey->checksum));
    if (!json_object_get(result, "dest"))
        failed |=
            mb_json_set(result, "dest", path ? json_incref(path) : mb_json_string(survey->path));
    return failed;
}

mb_waits json_t *mb_copy_file(struct mb_action_context *context, const struct mb_file_copy *given,
                              struct mb_error *err)
{
    __attribute__((cleanup(free_survey))) struct survey survey = {0};
    struct mb_file_copy decrypted = *given, *file = &decrypted;
    json_auto_t *result = NULL;

    if (survey_source(context, file, &survey, err) < 0 ||
        stat_dest(context, file, mb_ends_with(file->dest, "/"), &survey, err) < 0)
        return NULL;
    if (mb_member_true(survey.old, "exists") && !survey.force)
        result = leave_alone(file, err);
    else if (mb_streq(mb_json_get_string(survey.old, "checksum"), survey.checksum))
        result = fix_attributes(context, file, &survey, err);
    else
        result = replace(context, file, &survey, err);
    if (result && complete_result(result, &survey) < 0)
        return mb_fail_memory_null(err);
    return mb_take(&result);
}
