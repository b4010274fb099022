/* A playbook as a tree. A node keeps the mapping that it was written as, and takes the keywords
 * that it lacks from its ancestors. Imports are part of the tree; what an include brings is loaded
 * when it is reached, as a tree of its own that points back at the include.
 */
#ifndef MB_PLAYBOOK_MODEL_H
#define MB_PLAYBOOK_MODEL_H

#include "base/coroutine.h"
#include "data/yaml.h"
#include "inventory/inventory.h"
#include "playbook/keywords.h"
#include "template/forecast.h"

enum mb_node_kind {
    MB_NODE_PLAYBOOK, /* a file of plays, or an import_playbook */
    MB_NODE_PLAY,
    MB_NODE_ROLE,  /* one use of a role: its dependencies, then its tasks */
    MB_NODE_BLOCK, /* also an import, a section of a play, and what an include brought */
    MB_NODE_TASK,
    MB_NODE_META,
    MB_NODE_INCLUDE_TASKS,
    MB_NODE_INCLUDE_ROLE,
    MB_NODE_ROLE_SPEC, /* checks a role's variables as validate_argument_spec does */
};

/* The body of a play is these three blocks. Each ends by flushing handlers. */
enum mb_section {
    MB_SECTION_PRE,
    MB_SECTION_MAIN, /* roles, then tasks */
    MB_SECTION_POST,
    MB_SECTION_COUNT
};

enum mb_meta {
    MB_META_NOOP,
    MB_META_FLUSH_HANDLERS,
    MB_META_END_HOST,
    MB_META_END_BATCH,
    MB_META_END_PLAY,
    MB_META_CLEAR_FACTS,
    MB_META_RESET_CONNECTION,
    MB_META_END_ROLE,
    MB_META_CLEAR_HOST_ERRORS,
    MB_META_REFRESH_INVENTORY,
    MB_META_UNKNOWN,
};

struct mb_nodes {
    struct mb_node **items;
    size_t count;
};

struct mb_role {
    char *name;
    bool in_collection;
    char *dir;
    char *uuid;
    char *identity; /* equal for the uses that count as one; NULL if it may run again */
    json_t *parameters;
    json_t *defaults, *vars;
    json_t *dependency_defaults, *dependency_vars; /* of all that it depends on, merged */
    struct mb_strv collections;
};

struct mb_play {
    char *dir;
    json_t *role_defaults, *role_vars;     /* what its roles share with all its tasks */
    json_t *role_names, *dependency_names; /* of those roles, and of all that they depend on */
    json_t *answers;                       /* to its vars_prompt */
    bool has_hosts;                        /* as far as could be told while loading */
    json_t *vars_files;                    /* the variables of those found so far, by name */
    json_t *python_tasks;                  /* for mb_runtime_set_python_tasks() */
    struct mb_forecast forecast;
    struct mb_strv module_dirs; /* its roles that bring modules, which any task may use */
};

struct mb_node {
    enum mb_node_kind kind;
    unsigned place; /* which members of `source` are keywords */
    struct mb_node *parent;
    struct mb_origin origin;
    json_t *source;
    bool implicit;   /* not written by the user: fact gathering, and the flush after a section */
    bool is_handler; /* or is within one */

    /* For tasks, metas and includes. */
    char *module; /* which may be a template */
    json_t *args;
    bool literal_args;      /* they hold no templates, whatever they look like */
    json_t *args_templates; /* a list of templates that each give further arguments, or NULL */
    json_t *parameters;     /* the `vars` of what was an `include`, which beat set_fact; or NULL */
    const char *action_key; /* the member of `source` that names the module */
    const char *with;       /* the whole with_NAME keyword, or NULL */
    enum mb_meta meta;

    struct mb_nodes body, rescue, always;
    struct mb_nodes handlers; /* of a play or a role */
    struct mb_role *role;     /* of an MB_NODE_ROLE */
    struct mb_play *play;     /* owned by the MB_NODE_PLAY, and shared with all within it */

    /* For the root of a tree. */
    unsigned holds;
    json_t *loop_vars; /* of the include that brought it */
    char *included;    /* the file or role that the include named */
};

/* Adds a node to `list`, which belongs to `parent`. Takes its own reference to `source`. */
struct mb_node *mb_node_add(struct mb_node *parent, struct mb_nodes *list, enum mb_node_kind kind,
                            unsigned place, json_t *source, struct mb_origin origin);

/* Starts a tree, held once, that keeps the tree of `parent` alive. `parent` may be NULL. */
struct mb_node *mb_node_root(struct mb_node *parent, enum mb_node_kind kind, json_t *source,
                             struct mb_origin origin);

/* Gives an MB_NODE_PLAY its `play` and its empty sections. Takes over `dir`. False when out of
 * memory, as when `dir` is NULL. */
bool mb_play_open(struct mb_node *node, char *dir);

/* A tree is freed when the last hold on any of its nodes is released. NULL is harmless. */
void mb_node_hold(struct mb_node *node);
void mb_node_release(struct mb_node *node);

bool mb_node_is_include(const struct mb_node *node);

bool mb_node_loops(const struct mb_node *node);

/* NULL for MB_META_UNKNOWN. */
const char *mb_meta_name(enum mb_meta meta);
int mb_fail_unknown_meta(const struct mb_node *task, struct mb_error *err);

/* Whether the first host's condition decides for the whole batch. */
bool mb_meta_is_for_all(enum mb_meta meta);

static inline bool mb_names_module_by_template(const struct mb_node *task)
{
    return strchr(task->module, '{') != NULL;
}

/* Whether the task gathers facts. */
bool mb_node_gathers(const struct mb_node *task);

/* Puts the node's file and line, if it has them, in front of the error, and returns -1. */
int mb_node_blame(const struct mb_node *node, struct mb_error *err);

/* The keyword as written on the node itself, borrowed; NULL if it is absent or null. */
json_t *mb_node_own(const struct mb_node *node, enum mb_keyword keyword);

/* The nearest ancestor that hands keywords down, which an include does not; or NULL. */
const struct mb_node *mb_node_above(const struct mb_node *node);

/* The innermost role that holds the node, or NULL. */
const struct mb_role *mb_node_role(const struct mb_node *node);

/* Without its collection's name. */
const char *mb_role_short_name(const struct mb_role *role);

/* A task's name as written, or else its module's. */
void mb_node_add_name(const struct mb_node *node, struct mb_buf *out);

/* The same, behind "ROLE : " if it is in one. */
void mb_node_add_full_name(const struct mb_node *node, struct mb_buf *out);

/* Adds the folders in which a task's files are sought, nearest first. */
void mb_node_search_dirs(const struct mb_node *node, struct mb_strv *dirs);

/* The same, and then the play's other roles that bring modules. */
void mb_node_module_dirs(const struct mb_node *node, struct mb_strv *dirs);

/* Adds the collections in which a short module or role name is sought. */
void mb_node_collections(const struct mb_node *node, struct mb_strv *collections);

#endif
