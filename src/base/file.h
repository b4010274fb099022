/* Files, directories and descriptors. Every descriptor made here is close-on-exec. */
#ifndef MB_BASE_FILE_H
#define MB_BASE_FILE_H

#include "base/strv.h"

#include <sys/types.h>

/* `mb_auto_fd int fd = open(...);` is closed when it leaves scope. It may be held only as a lock,
 * which clang would call unused. */
#define mb_auto_fd __attribute__((cleanup(mb_close), unused))

/* Closes *fd unless it is negative, and sets it to -1. Preserves errno. */
void mb_close(int *fd);

/* Opens /dev/null as each of stdin, stdout and stderr that is closed. Otherwise its
 * number would go to the next socket, to be printed to; and libuv aborts if it has to close one.
 * -1 with errno on failure. */
int mb_fill_standard_descriptors(void);

/* These add to `out`, and refuse more than `limit` bytes. `name` is for messages. */
int mb_read_fd(int fd, const char *name, size_t limit, struct mb_buf *out, struct mb_error *err);
int mb_read_file(const char *path, size_t limit, struct mb_buf *out, struct mb_error *err);

/* Writes everything, waiting if the descriptor is non-blocking. -1 with errno on failure. */
int mb_write_all(int fd, const void *data, size_t len);

/* Replaces `path` atomically, through a temporary file beside it. The umask applies to `mode`. */
int mb_write_file(const char *path, const void *data, size_t len, mode_t mode,
                  struct mb_error *err);

/* Like mkdir -p. */
int mb_make_dirs(const char *path, mode_t mode, struct mb_error *err);

/* Like rm -rf: follows no link, enters no mount point, and a missing path is no error. */
int mb_remove_tree(const char *path, struct mb_error *err);

/* Adds the names in a directory, sorted, without "." and "..". */
int mb_list_dir(const char *path, struct mb_strv *names, struct mb_error *err);

bool mb_is_file(const char *path);
bool mb_is_dir(const char *path);

/* A file's identity, size and time of change, as a key to what was read from it. The caller frees
 * it. NULL when out of memory. */
struct stat;
char *mb_file_version(const struct stat *status);

/* The last component of `path`, within it. */
const char *mb_basename(const char *path);

/* These return a new string for the caller to free, or NULL when out of memory. */
char *mb_dirname(const char *path);
char *mb_path_join(const char *dir, const char *name); /* an absolute `name` wins */
char *mb_expand_home(const char *path);                /* a leading ~/ becomes $HOME/ */

/* `path` from the root, with no "." or ".." and no link followed. The caller frees it. */
char *mb_absolute_path(const char *path, struct mb_error *err);

/* The path of an executable, found as a shell would; NULL if there is none. The caller frees it. */
char *mb_find_program(const char *name);

/* `len` is at most 256. */
int mb_random_bytes(void *bytes, size_t len, struct mb_error *err);

#define MB_TOKEN_SIZE 17

/* Fills `token` with 16 random hex digits and a NUL. */
int mb_random_token(char token[MB_TOKEN_SIZE], struct mb_error *err);

#endif
