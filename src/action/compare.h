/* Having the runner compare files with the host's, which spares a run of `stat` for each. The
 * listing travels with a module that runs only if the first file is the same. docs/protocol.md has
 * the members of a listing, and of what is found.
 */
#ifndef MB_ACTION_COMPARE_H
#define MB_ACTION_COMPARE_H

#include "action/action.h"

/* `{0}` is valid and empty. */
struct mb_comparison {
    json_t *listing;
    json_t *found; /* the host's word, in the same order; NULL until it has been asked */
};

#define mb_auto_comparison __attribute__((cleanup(mb_comparison_free)))

void mb_comparison_free(struct mb_comparison *comparison);

/* Whether the runner may stand in for `stat`, `file` and `copy`: not for a user's own. */
bool mb_task_can_compare(const struct mb_action_context *context);

/* Whether a module would take this path as it is. */
bool mb_path_can_compare(const char *path);

/* Lists `path` as due to hold `content`, or if that is NULL what is at `source`. With no `sha1`,
 * any file that is there differs. */
int mb_comparison_add(struct mb_comparison *comparison, const char *path, const char *source,
                      const struct mb_buf *content, const char *sha1, struct mb_error *err);

/* Takes over what the runner found. */
int mb_comparison_accept(struct mb_comparison *comparison, json_t *found, struct mb_error *err);

bool mb_found_is(const struct mb_comparison *comparison, size_t index, const char *state);

#endif
