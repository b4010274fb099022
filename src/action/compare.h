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

/* Whether the runner would expand `path` as the task's modules do: it lacks their `environment`. */
bool mb_path_can_compare(const struct mb_action_context *context, const char *path);

/* All borrowed. */
struct mb_listed_file {
    const char *path;
    const char *name;             /* within `path`, should that be a directory; or NULL */
    const char *source;           /* the local file that it is due to match */
    const struct mb_buf *content; /* in the place of that, or NULL */
    const char *sha1;             /* with none, any file that is there differs */
    bool follow;
};

int mb_comparison_add(struct mb_comparison *comparison, const struct mb_listed_file *file,
                      struct mb_error *err);

/* Takes over what the runner found. */
int mb_comparison_accept(struct mb_comparison *comparison, json_t *found, struct mb_error *err);

bool mb_found_is(const struct mb_comparison *comparison, size_t index, const char *state);

/* Whether what was found is about the file's `name`, since its path is a directory. */
bool mb_found_inside(const struct mb_comparison *comparison, size_t index);

#endif
