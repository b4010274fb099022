/* What a run is given, and the files that it has read: all that loading and running share. */
#ifndef MB_PLAYBOOK_PROJECT_H
#define MB_PLAYBOOK_PROJECT_H

#include "action/task.h"
#include "playbook/documents.h"
#include "playbook/model.h"
#include "template/scope.h"

/* All of it is borrowed, and must outlast the run. */
struct mb_run_options {
    const struct mb_config *config;
    struct mb_inventory *inventory;
    struct mb_templar *templar;
    struct mb_runtime *runtime; /* NULL to load without looking for modules, and never run */
    const struct mb_log *log;
    json_t *extra_vars; /* a mapping, or NULL */
    json_t *run_vars;   /* data: ansible_check_mode, ansible_forks and their like; or NULL */
    bool check_mode;
};

/* Set `options` and the documents' loader, and leave the rest zero. */
struct mb_project {
    struct mb_run_options options;
    struct mb_documents documents;
    bool is_adhoc; /* one task, so nothing is kept for a next one */
    json_t *playbook_dir;
    json_t *checked_includes; /* a set of those that have been checked ahead of time */
};

void mb_project_free(struct mb_project *project);

/* Makes `dir` the playbook's folder, so that the group_vars/, host_vars/ and plugins in it count.
 */
int mb_project_enter(struct mb_project *project, const char *dir, struct mb_error *err);

/* The variables of one entry of a play's vars_files, borrowed: a name, or a list of names of which
 * the first that exists counts. `scope` may be NULL if they hold no template. */
mb_waits json_t *mb_vars_file(struct mb_project *project, const struct mb_play *play, json_t *entry,
                              const struct mb_scope *scope, struct mb_error *err);

#endif
