/* A folder that may hold group_vars/ and host_vars/. Each file is read once, on first need. */
#ifndef MB_INVENTORY_VARS_ROOT_H
#define MB_INVENTORY_VARS_ROOT_H

#include "data/json.h"

enum mb_vars_kind {
    MB_GROUP_VARS,
    MB_HOST_VARS,
};

struct mb_config;
struct mb_vars_root;

/* Finds `dir` in the list that starts at `*known`, or adds it. Reads nothing yet. */
struct mb_vars_root *mb_vars_root_open(struct mb_vars_root **known, const struct mb_config *config,
                                       const char *dir, struct mb_error *err);
void mb_vars_roots_free(struct mb_vars_root *known);

/* The variables of one group or host: a borrowed mapping, JSON null if it has none, or NULL. */
json_t *mb_vars_root_get(struct mb_vars_root *root, enum mb_vars_kind kind, const char *name,
                         struct mb_error *err);

/* These let vars plugins take the place of the files. `variables` maps names to mappings. */
const char *mb_vars_root_dir(const struct mb_vars_root *root);
bool mb_vars_root_has(const struct mb_vars_root *root, enum mb_vars_kind kind, const char *name);
int mb_vars_root_add(struct mb_vars_root *root, enum mb_vars_kind kind, json_t *variables,
                     struct mb_error *err);
void mb_vars_roots_forget(struct mb_vars_root *known);

/* mb_list_dir() for a folder `depth` below where a search began. It stops a loop of links. */
int mb_list_nested_dir(const char *path, int depth, struct mb_strv *names, struct mb_error *err);

#endif
