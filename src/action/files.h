/* What the actions that move files share. */
#ifndef MB_ACTION_FILES_H
#define MB_ACTION_FILES_H

#include "action/action.h"

#define MB_SHA1_TEXT_SIZE 41

/* Finds a file or folder on the controller as Ansible does: in `subdir` (files, templates) of each
 * search folder, and in the folder itself. The caller frees the result. */
char *mb_find_local(const struct mb_action_context *context, const char *subdir, const char *name,
                    struct mb_error *err);

/* Adds the first `len` bytes of a regular file, or all if it is shorter. */
int mb_read_start(const char *path, size_t len, struct mb_buf *out, struct mb_error *err);

/* Refuses a vault file unless the task says decrypt=false. */
int mb_refuse_vault(struct mb_action_context *context, const char *path, struct mb_error *err);

/* A file is read once in a run, however many hosts it goes to, unless it changes. */
int mb_local_sha1(struct mb_runtime *runtime, const char *path, char sha1[MB_SHA1_TEXT_SIZE],
                  struct mb_error *err);

/* Runs `stat` on the host. `next` gets its result, from which mb_stat_of() takes the facts. */
int mb_action_stat(struct mb_action_context *context, const char *path, bool follow, bool checksum,
                   mb_step *next, struct mb_error *err);
const json_t *mb_stat_of(const json_t *result, struct mb_error *err);

bool mb_member_true(const json_t *object, const char *key);

#endif
