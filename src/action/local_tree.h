/* What a folder on the controller holds, in the order in which `copy` sends it. */
#ifndef MB_ACTION_LOCAL_TREE_H
#define MB_ACTION_LOCAL_TREE_H

#include "base/error.h"

enum mb_entry_kind {
    MB_ENTRY_FILE,
    MB_ENTRY_DIRECTORY, /* one with no file in it to bring it about */
    MB_ENTRY_LINK,
};

struct mb_tree_entry {
    enum mb_entry_kind kind;
    char *source;
    char *name; /* below the destination */
};

/* `{0}` is valid and empty. */
struct mb_local_tree {
    bool follow_links; /* for the caller to set */
    struct mb_tree_entry *entries;
    size_t count;
};

/* Adds what is at and below `source`, as `name` and below. */
int mb_local_tree_read(struct mb_local_tree *tree, const char *source, const char *name,
                       struct mb_error *err);
void mb_local_tree_free(struct mb_local_tree *tree);

#endif
