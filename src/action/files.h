/* What the actions that move files share. */
#ifndef MB_ACTION_FILES_H
#define MB_ACTION_FILES_H

#include "action/action.h"

/* Finds a file or folder on the controller as Ansible does: in `subdir` (files, templates) of each
 * search folder, and in the folder itself. The caller frees the result. */
char *mb_find_local(const struct mb_action_context *context, const char *subdir, const char *name,
                    struct mb_error *err);
char *mb_find_in(const struct mb_strv *dirs, const char *subdir, const char *name,
                 struct mb_error *err);

/* Adds the first `len` bytes of a regular file, or all if it is shorter. */
int mb_read_start(const char *path, size_t len, struct mb_buf *out, struct mb_error *err);

/* Sets `*plaintext`, which lasts for the run, if the regular file `path` is a vault and the task
 * does not say decrypt=false. Otherwise sets it to NULL: the file is to be sent as it is. */
int mb_decrypt_source(struct mb_action_context *context, const char *path,
                      const struct mb_buf **plaintext, struct mb_error *err);

/* The same for an upload that has a path, which a plaintext replaces. */
int mb_prepare_upload(struct mb_action_context *context, struct mb_upload *upload,
                      struct mb_error *err);

/* What the module `stat` says of a path on the host: a new reference. */
mb_waits json_t *mb_remote_stat(struct mb_action_context *context, const char *path, bool follow,
                                bool checksum, struct mb_error *err);

/* Returns 1, 0 or -1. Follows links. */
mb_waits int mb_remote_exists(struct mb_action_context *context, const char *path,
                              struct mb_error *err);

bool mb_member_true(const json_t *object, const char *key);

#endif
