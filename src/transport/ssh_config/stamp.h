/* Noticing that a file has changed. One task may write the files that a later login reads. */
#ifndef MB_TRANSPORT_SSH_CONFIG_STAMP_H
#define MB_TRANSPORT_SSH_CONFIG_STAMP_H

#include "base/common.h"

/* Folds the present state of a file or folder, or its absence, into `stamp`, which starts at 0. A
 * pipe cannot be read twice, so it never counts as changed. */
uint64_t mb_stamp_file(uint64_t stamp, const char *path);

#endif
