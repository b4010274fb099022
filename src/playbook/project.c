#include "playbook/project.h"

#include "template/template.h"

void mb_project_free(struct mb_project *project)
{
    mb_templar_set_origins(project->options.templar, NULL);
    mb_documents_free(&project->documents);
    json_decref(project->playbook_dir);
    json_decref(project->warnings);
    json_decref(project->checked_includes);
}

int mb_project_enter(struct mb_project *project, const char *dir, struct mb_error *err)
{
    if (mb_streq(json_string_value(project->playbook_dir), dir))
        return 0;
    json_decref(project->playbook_dir);
    if (!(project->playbook_dir = mb_json_string(dir)))
        return mb_fail_memory(err);
    mb_templar_set_origins(project->options.templar, &project->documents.origins);
    if (mb_templar_add_plugins(project->options.templar, dir, err) < 0)
        return -1;
    return mb_inventory_set_playbook_dir(project->options.inventory, dir, err);
}

/* MB_ERR_NOT_FOUND if there is no such file. */
static json_t *read_vars_file(struct mb_project *project, const struct mb_play *play,
                              const char *name, struct mb_error *err)
{
    json_t *variables = json_object_get(play->vars_files, name);
    mb_auto_free char *path = NULL;

    if (variables)
        return variables;
    if (!mb_try_file(&path, play->dir, "vars", name) || !mb_try_file(&path, play->dir, NULL, name))
        mb_fail_memory(err);
    else if (!path)
        mb_fail(err, MB_ERR_NOT_FOUND, "vars_files: there is no '%s' in %s", name, play->dir);
    else
        variables = mb_document_of_variables(&project->documents, path, err);
    if (variables && mb_json_set(play->vars_files, name, json_incref(variables)) < 0) {
        mb_fail_memory(err);
        return NULL;
    }
    return variables;
}

mb_waits json_t *mb_vars_file(struct mb_project *project, const struct mb_play *play, json_t *entry,
                              const struct mb_scope *scope, struct mb_error *err)
{
    json_t *variables = NULL;

    mb_fail(err, MB_ERR_NOT_FOUND, "vars_files: an entry names no file");
    for (size_t i = 0; i < mb_listed_count(entry) && !variables && err->code == MB_ERR_NOT_FOUND;
         i++) {
        json_t *written = mb_listed_get(entry, i);
        json_auto_t *name = scope ? mb_template(scope, written, err) : json_incref(written);

        if (json_is_array(name))
            variables = mb_vars_file(project, play, name, NULL, err);
        else if (mb_json_is_string(name))
            variables = read_vars_file(project, play, json_string_value(name), err);
        else if (name)
            mb_fail(err, MB_ERR_INPUT, "vars_files: expected a name, not %s", mb_json_kind(name));
    }
    return variables;
}
