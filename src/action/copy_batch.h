/* Copies many files of a tree with few modules. One listing tells which differ. Then a module runs
 * for one file of each kind, and its result stands for the others.
 */
#ifndef MB_ACTION_COPY_BATCH_H
#define MB_ACTION_COPY_BATCH_H

#include "action/compare.h"
#include "action/local_tree.h"

/* What is known of the files that follow one another in a tree. `{0}` with the first two set. */
struct mb_copy_batch {
    const struct mb_local_tree *tree;
    const char *dest; /* ends in a slash */

    struct mb_comparison comparison;
    size_t first;     /* the entry that the comparison starts at */
    json_t *verified; /* the kinds of unchanged file whose attributes have proved to be right */
    bool cannot_add;
};

void mb_copy_batch_free(struct mb_copy_batch *batch);

/* Copies the file at `*index`, and moves that on to the last entry which this has dealt with. The
 * result stands for them all. */
mb_waits json_t *mb_copy_batch_next(struct mb_action_context *context, struct mb_copy_batch *batch,
                                    size_t *index, struct mb_error *err);

#endif
