/* Unpacks a payload, which may come from a host that is not trusted, into a folder. */
#ifndef MB_FORMAT_EXPLODE_H
#define MB_FORMAT_EXPLODE_H

#include "format/zip.h"

/* The task's environment is a JSON object in a file beside a kept payload, whose name ends so. */
#define MB_ENVIRONMENT_SUFFIX ".environment"
#define MB_EXPLODED_ENVIRONMENT "environment"

/* Adds the text of that file for the payload at `path`, if there is one. */
int mb_read_environment_beside(const char *path, struct mb_buf *out, struct mb_error *err);

/* Writes every member under `dir`, for this user alone, with the member `args` indented; and
 * `environment`, unless that is NULL or empty.
 *
 * Before it writes anything it refuses a damaged member, a name that is absolute or has "..", a
 * member that is a link, a link at or under `dir` that it would pass through, and, without `force`,
 * a file that is there with other contents. */
int mb_explode(const struct mb_zip *zip, const struct mb_buf *environment, const char *dir,
               bool force, struct mb_error *err);

#endif
