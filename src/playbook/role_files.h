/* Where roles are, and which files in them count. */
#ifndef MB_PLAYBOOK_ROLE_FILES_H
#define MB_PLAYBOOK_ROLE_FILES_H

#include "playbook/loader.h"

/* The real path of the role that `node` calls `name`, or NULL. For a role in a collection,
 * `*collection` is set to that collection's name. The caller frees both. */
char *mb_find_role(struct mb_loader *loader, const struct mb_node *node, const char *name,
                   char **collection);

/* Adds the folders in which `node` looks for a role, in order. */
void mb_role_search_dirs(const struct mb_loader *loader, const struct mb_node *node,
                         struct mb_strv *dirs);

/* Fills the empty `paths` with the files that make up a role's PART/STEM: one with a YAML extension
 * or none, or else all such files in a folder of that name. False after a refusal. */
bool mb_role_files(struct mb_loader *loader, const struct mb_node *role, const char *part,
                   const char *stem, struct mb_strv *paths);

#endif
