/* The variables that one task sees on one host: a stack of layers, cheap to make, in which a later
 * layer hides an earlier one and a scope hides its parent. Nothing is copied, so a change
 * to a layer's mapping shows at once. template/template.h evaluates against a scope.
 *
 * Every scope has `omit`, `vars`, `ansible_search_path` and `ansible_managed`. No layer can hide
 * the first three.
 */
#ifndef MB_TEMPLATE_SCOPE_H
#define MB_TEMPLATE_SCOPE_H

#include "data/yaml.h"
#include "template/templar.h"

struct mb_scope;

enum mb_layer {
    /* Written by the user: inventory, play, role, task and extra variables, include_vars. Templates
     * in it are evaluated when they are used, in the scope that was asked. */
    MB_LAYER_SOURCE,
    /* Facts, results, loop items, set_fact: never evaluated, however it is reached. */
    MB_LAYER_DATA,
};

/* A mapping of scopes, which is what `hostvars` is. Only the members that are used are opened. */
struct mb_scope_map {
    json_t *(*names)(void *context, struct mb_error *err); /* a new reference to a list */
    /* A new scope, which the caller frees. Fails with MB_ERR_NOT_FOUND if there is no such name. */
    struct mb_scope *(*open)(void *context, const char *name, struct mb_error *err);
};

/* A mapping of data whose members are made into values only when they are used. */
struct mb_scope_view {
    void *(*find)(void *context, const char *name); /* a member, or NULL */
    /* NULL past the last. A name that `find` does not know is passed over. */
    const char *(*name_at)(void *context, size_t index);
    /* A new reference. `keep` says that it was asked for by name, and so may well be again. */
    json_t *(*read)(void *member, bool keep, struct mb_error *err);
};

/* All of it, as a new reference. */
json_t *mb_view_mapping(const struct mb_scope_view *view, void *context, struct mb_error *err);

#define mb_auto_scope __attribute__((cleanup(mb_scope_release)))

/* NULL when out of memory. The templar, or the parent, must outlast the scope. */
struct mb_scope *mb_scope_new(struct mb_templar *templar);
struct mb_scope *mb_scope_child(const struct mb_scope *parent);
void mb_scope_free(struct mb_scope *scope);
void mb_scope_release(struct mb_scope **scope);

/* Each of these adds a layer on top. A failed allocation sticks, and fails the next evaluation;
 * they all accept a NULL scope. Names and contexts are borrowed. */

/* Takes its own reference. Anything but a mapping, NULL included, adds nothing. */
void mb_scope_add(struct mb_scope *scope, json_t *mapping, enum mb_layer layer);

/* One variable, as data. Takes over `value`; NULL counts as a failed allocation. */
void mb_scope_set(struct mb_scope *scope, const char *name, json_t *value);

/* One variable, as data, made each time it is used. `compute` returns a new reference. */
void mb_scope_set_lazy(struct mb_scope *scope, const char *name,
                       json_t *(*compute)(void *context, struct mb_error *err), void *context);

void mb_scope_set_map(struct mb_scope *scope, const char *name, const struct mb_scope_map *map,
                      void *context);

/* A view as one variable; as a mapping of variables; and the same, under the scope's other layers.
 */
void mb_scope_set_view(struct mb_scope *scope, const char *name, const struct mb_scope_view *view,
                       void *context);
void mb_scope_add_view(struct mb_scope *scope, const struct mb_scope_view *view, void *context);
void mb_scope_add_view_beneath(struct mb_scope *scope, const struct mb_scope_view *view,
                               void *context);

/* Where lookups and includes find files: roles, then the playbook's folder. Borrowed. Children
 * inherit it, and so do the scopes of a map that have none. */
void mb_scope_set_search_path(struct mb_scope *scope, const struct mb_strv *dirs);

/* The task that warnings name, for want of a better place. Children inherit it. */
void mb_scope_set_origin(struct mb_scope *scope, struct mb_origin origin);

/* How long Jinja, with its filters and lookups, may take over one template. Children inherit it. */
void mb_scope_set_timeout(struct mb_scope *scope, double seconds);

/* Whether some layer has the variable. Evaluates nothing. */
bool mb_scope_has(const struct mb_scope *scope, const char *name);

#endif
