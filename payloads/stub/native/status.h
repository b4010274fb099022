/* What stat() says of a file, as members of a result. */
#ifndef MB_NATIVE_STATUS_H
#define MB_NATIVE_STATUS_H

#include "native/module.h"

#include <sys/stat.h>

/* Its type, mode, owner's ids, size, identity and times. */
void status_describe(json_t *facts, const struct stat *status);

/* Its blocks, and the device that it stands for. */
void status_describe_storage(json_t *facts, const struct stat *status);

#endif
