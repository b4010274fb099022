/* Checksums of the controller's files. The loop goes on turning while a large one is read. */
#ifndef MB_ACTION_CHECKSUM_H
#define MB_ACTION_CHECKSUM_H

#include "action/runtime.h"

#define MB_SHA1_TEXT_SIZE 41
#define MB_MD5_TEXT_SIZE 33

/* A large file is read once in a run, however many hosts it goes to, unless it changes. */
mb_waits int mb_local_sha1(struct mb_runtime *runtime, const char *path,
                           char sha1[MB_SHA1_TEXT_SIZE], struct mb_error *err);

mb_waits int mb_local_md5(struct mb_runtime *runtime, const char *path, char md5[MB_MD5_TEXT_SIZE],
                          struct mb_error *err);

#endif
