/* What the actions that move files share. */
#ifndef MB_ACTION_FILES_H
#define MB_ACTION_FILES_H

#include "action/action.h"

/* Finds a file or folder on the controller as Ansible does: in `subdir` (files, templates) of each
 * search folder, and in the folder itself. The caller frees the result. */
char *mb_find_local(const struct mb_action_context *context, const char *subdir, const char *name,
                    struct mb_error *err);

/* Adds the first `len` bytes of a regular file, or all if it is shorter. */
int mb_read_start(const char *path, size_t len, struct mb_buf *out, struct mb_error *err);

/* Refuses a vault file unless the task says decrypt=false. */
int mb_refuse_vault(struct mb_action_context *context, const char *path, struct mb_error *err);

/* mb_find_local() for a file that is to be sent, and so must not be a vault file. */
char *mb_find_source(struct mb_action_context *context, const char *subdir, const char *name,
                     struct mb_error *err);

/* What the module `stat` says of a path on the host: a new reference. */
mb_waits json_t *mb_remote_stat(struct mb_action_context *context, const char *path, bool follow,
                                bool checksum, struct mb_error *err);

/* Returns 1, 0 or -1. Follows links. */
mb_waits int mb_remote_exists(struct mb_action_context *context, const char *path,
                              struct mb_error *err);

bool mb_member_true(const json_t *object, const char *key);

#endif
