/* Turns YAML into the tree of model.h. Nothing here stops at a fault: each one is noted, with its
 * file and line, and loading goes on, so that one pass finds them all.
 */
#ifndef MB_PLAYBOOK_LOADER_H
#define MB_PLAYBOOK_LOADER_H

#include "playbook/project.h"

/* Set the first three, and leave the rest zero. Loading may wait, so each load has its own loader.
 */
struct mb_loader {
    struct mb_project *project;
    /* Evaluates `source` as it stands at `node`, with no host's variables: a new reference. */
    mb_waits json_t *(*evaluate)(void *vars, const struct mb_node *node, json_t *source,
                                 struct mb_error *err);
    void *vars;

    json_t *refusals;      /* a set of messages, in the order found */
    size_t nodes;          /* made so far */
    size_t imports, roles; /* entered so far */
    unsigned depth;        /* of the imports and roles being loaded */
    unsigned prechecking;  /* above 0 while an include is only being checked */
    bool is_running;       /* a host has reached the include that is being loaded */
    bool only_hosts_fail;  /* what was named is absent, as opposed to wrongly written */
    bool exhausted;        /* a limit was passed, so load no more */
    bool out_of_memory;
};

/* Ends the load, and moves its refusals to `refusals`. */
int mb_loader_finish(struct mb_loader *loader, struct mb_strv *refusals, struct mb_error *err);

/* Adds the plays of a file to an MB_NODE_PLAYBOOK. */
mb_waits void mb_load_playbook(struct mb_loader *loader, struct mb_node *playbook,
                               const char *path);

/* Loads what an include names, given its evaluated arguments, as a tree for the caller to release.
 * May give NULL after a refusal. */
mb_waits struct mb_node *mb_load_include(struct mb_loader *loader, struct mb_node *include,
                                         json_t *args, json_t *loop_vars);

/* Whether this names an include, an import or `meta`, and not a module. */
bool mb_is_part_of_language(const char *module);

/* The rest is for the loader's own files. */

/* These are for what Ansible reports when it loads a file. */
void mb_refuse_text(struct mb_loader *loader, const char *message);
void mb_refuse(struct mb_loader *loader, struct mb_origin origin, const char *format, ...)
    MB_PRINTF(3, 4);
void mb_refuse_error(struct mb_loader *loader, struct mb_origin origin, const struct mb_error *err);

/* Says that the next refusal is for a file or role that is not there, or a locked vault. */
void mb_note_missing(struct mb_loader *loader);

/* For what is probably a mistake, but runs. */
void mb_warn(struct mb_loader *loader, struct mb_origin origin, const struct mb_error *err);

/* For a fault that `node` will report itself if it is reached. One that is MB_ERR_UNSUPPORTED gets
 * a warning now, or is refused if the node is sure to be reached. Only --syntax-check tells of
 * others. */
void mb_defer_fault(struct mb_loader *loader, const struct mb_node *node, struct mb_origin origin,
                    const struct mb_error *err);

/* Whether the run is sure to come to the node's own loop and condition. */
bool mb_is_sure_to_come_up(const struct mb_loader *loader, const struct mb_node *node);

/* Adds a task's templates to its play's forecast. */
void mb_forecast_task(struct mb_loader *loader, const struct mb_node *task);

/* Notes a failed allocation unless `succeeded`, which it returns. */
bool mb_loader_allocated(struct mb_loader *loader, bool succeeded);

/* Where a member of the node's source was written. */
struct mb_origin mb_loader_origin(const struct mb_loader *loader, const struct mb_node *node,
                                  const char *key);

/* Like mb_node_add(), within the limit on a playbook's size. */
struct mb_node *mb_loader_add(struct mb_loader *loader, struct mb_node *parent,
                              struct mb_nodes *list, enum mb_node_kind kind, unsigned place,
                              json_t *source, struct mb_origin origin);

/* Enters a file or role that `node` names, unless that passes a limit. Undo it with depth--. */
bool mb_loader_descend(struct mb_loader *loader, const struct mb_node *node);

/* A file's contents, borrowed; NULL after a refusal. */
json_t *mb_loader_list(struct mb_loader *loader, const char *path, const char *of_what);
json_t *mb_loader_variables(struct mb_loader *loader, const char *path);

/* Evaluates, with no host, the name of something to import. The caller frees it. */
mb_waits char *mb_loader_name(struct mb_loader *loader, const struct mb_node *node, json_t *written,
                              const char *what);

/* Checks the values of the node's keywords, and refuses the members that are none, but for those
 * that `is_other` accepts. It may be NULL. `what` is "a play" and so on. */
void mb_check_keywords(struct mb_loader *loader, const struct mb_node *node, const char *what,
                       bool (*is_other)(const struct mb_node *node, const char *key));

/* Refuses the members of `mapping` that are not among the NULL-terminated `known`. */
void mb_check_options(struct mb_loader *loader, const struct mb_node *node, json_t *mapping,
                      const char *what, const char *const *known);

/* Fills in a task's module and arguments, from whichever way they were written. */
bool mb_load_action(struct mb_loader *loader, struct mb_node *task);

/* Refuses a task whose module cannot be found, and notes whatever else will keep it from running.
 */
void mb_check_module(struct mb_loader *loader, const struct mb_node *task);

/* Adds each entry of `tasks` to `list`, which belongs to `parent`. */
mb_waits void mb_load_tasks(struct mb_loader *loader, struct mb_node *parent, struct mb_nodes *list,
                            json_t *tasks);
mb_waits void mb_load_task_file(struct mb_loader *loader, struct mb_node *parent,
                                struct mb_nodes *list, const char *path);

/* These take a node whose action is import_tasks or import_role, or one of the two includes. */
mb_waits void mb_load_import(struct mb_loader *loader, struct mb_node *import, bool of_role);
mb_waits void mb_check_include(struct mb_loader *loader, struct mb_node *include);

/* Adds an entry of `roles` or `dependencies` to the body of `parent`. May give NULL. */
mb_waits struct mb_node *mb_load_role_entry(struct mb_loader *loader, struct mb_node *parent,
                                            json_t *entry, struct mb_origin origin);

/* Adds the role that import_role or include_role asks for, with evaluated `args`, likewise. */
mb_waits struct mb_node *mb_load_role_call(struct mb_loader *loader, struct mb_node *parent,
                                           json_t *args);

/* The role's name among the options of those two, or NULL. */
json_t *mb_role_option(const json_t *args);

/* Counts a role among its play's, and `with_vars` shares its defaults and vars with every task. */
void mb_publish_role(struct mb_loader *loader, const struct mb_node *node, bool with_vars);

#endif
