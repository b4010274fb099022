#include "action/compare.h"

#include "action/module.h"
#include "module/finder.h"

#include <sys/stat.h>

void mb_comparison_free(struct mb_comparison *comparison)
{
    json_decref(mb_take(&comparison->listing));
    json_decref(mb_take(&comparison->found));
}

bool mb_task_can_compare(const struct mb_action_context *context)
{
    static const char *const names[] = {"ansible.legacy.stat", "ansible.legacy.file",
                                        "ansible.legacy.copy"};
    const struct mb_task *task = context->task;

    for (size_t i = 0; i < MB_COUNT(names); i++) {
        const struct mb_module *module;
        const char *native;
        struct mb_error unused;

        if (mb_module_find(context->runtime, names[i], &task->search, &module, &native, &unused) <
                0 ||
            (module && !module->builtin))
            return false;
    }
    return !task->debugged;
}

bool mb_path_can_compare(const struct mb_action_context *context, const char *path)
{
    const char *variables = strchr(path, '$'), *name;
    const json_t *value;

    json_object_foreach(context->environment, name, value)
        if ((variables && strstr(variables, name)) || (path[0] == '~' && mb_streq(name, "HOME")))
            return false;
    return true;
}

int mb_comparison_add(struct mb_comparison *comparison, const struct mb_listed_file *file,
                      struct mb_error *err)
{
    struct stat status = {0};

    if (!file->content && stat(file->source, &status) < 0)
        return mb_fail_errno(err, "cannot read %s", file->source);
    if (!comparison->listing)
        comparison->listing = json_array();

    json_auto_t *entry =
        json_pack("{s:o, s:I, s:s*, s:o*}", "path", mb_json_string(file->path), "size",
                  file->content ? (json_int_t)file->content->len : status.st_size, "sha1",
                  file->sha1, "follow", file->follow ? json_true() : NULL);
    if (file->name && mb_json_set(entry, "name", mb_json_string(file->name)) < 0)
        return mb_fail_memory(err);
    return json_array_append(comparison->listing, entry) < 0 ? mb_fail_memory(err) : 0;
}

int mb_comparison_accept(struct mb_comparison *comparison, json_t *found, struct mb_error *err)
{
    json_auto_t *seen = json_object();

    comparison->found = found;
    /* A file with two names may have been changed under the first when the second is reached. */
    for (size_t i = 0; i < json_array_size(found); i++) {
        const char *inode = mb_json_get_string(json_array_get(found, i), "inode");

        if (inode && json_object_get(seen, inode))
            json_object_clear(json_array_get(found, i));
        else if (inode && mb_json_set(seen, inode, json_true()) < 0)
            return mb_fail_memory(err);
    }
    return 0;
}

bool mb_found_is(const struct mb_comparison *comparison, size_t index, const char *state)
{
    return mb_streq(mb_json_get_string(json_array_get(comparison->found, index), "state"), state);
}

bool mb_found_inside(const struct mb_comparison *comparison, size_t index)
{
    return json_is_true(json_object_get(json_array_get(comparison->found, index), "inside"));
}
