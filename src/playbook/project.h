/* What a run is given, and the files that it has read: all that loading and running share. */
#ifndef MB_PLAYBOOK_PROJECT_H
#define MB_PLAYBOOK_PROJECT_H

#include "action/task.h"
#include "playbook/documents.h"
#include "playbook/model.h"
#include "template/scope.h"

/* Where the output of callback plugins goes. */
struct mb_callback_output {
    bool keeps_stdout; /* so none replaces the caller's output, and what they print is stderr */
    const char *stdout_plugin; /* replaces that output even if the settings name none; or NULL */
    struct mb_strv *warnings;  /* for Ansible to show, and taken at each event; or NULL */
    bool has_colour;
    void (*take_stdout)(bool taken); /* while it is, the caller should show no events */
    /* It may hold the plugin's own control characters, but none of a host's. */
    void (*print)(bool is_stderr, const char *data, size_t len);
};

enum mb_debug {
    MB_DEBUG_IF_ASKED, /* by the `debugger` keyword */
    MB_DEBUG_FAILED,
    MB_DEBUG_ALL, /* every module runs under a debugger from the start */
};

/* All of it is borrowed, and must outlast the run. */
struct mb_run_options {
    const struct mb_config *config;
    struct mb_inventory *inventory;
    struct mb_templar *templar;
    struct mb_runtime *runtime; /* NULL to load without looking for modules, and never run */
    const struct mb_log *log;
    json_t *extra_vars; /* a mapping, or NULL */
    json_t *run_vars;   /* data: ansible_check_mode, ansible_forks and their like; or NULL */
    const struct mb_callback_output *callback_output; /* NULL to run no callback plugin */
    bool flush_cache;                                 /* forget the cached facts first */
    bool check_mode;
    enum mb_debug debug;
    bool syntax_check;    /* so the loader warns also of faults that a run would leave for later */
    bool step;            /* ask before each task */
    const char *start_at; /* the name of the first task to run, or a pattern; or NULL */
};

/* Set `options` and the documents' loader, and leave the rest zero. */
struct mb_project {
    struct mb_run_options options;
    struct mb_documents documents;
    bool is_adhoc;   /* one task, so nothing is kept for a next one */
    bool lacks_file; /* the first refusal of a load was for that */
    json_t *playbook_dir;
    json_t *warnings;         /* a set of those that the loader has given */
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
