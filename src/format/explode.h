/* Unpacks a payload, which may come from a host that is not trusted, into a folder. */
#ifndef MB_FORMAT_EXPLODE_H
#define MB_FORMAT_EXPLODE_H

#include "format/zip.h"

/* Writes every member under `dir`, for this user alone, with the member `args` indented.
 *
 * Before it writes anything it refuses a damaged member, a name that is absolute or has "..", a
 * member that is a link, a link at or under `dir` that it would pass through, and, without `force`,
 * a file that is there with other contents. */
int mb_explode(const struct mb_zip *zip, const char *dir, bool force, struct mb_error *err);

#endif
