/* Stands in for the async_wrapper.py that stock Ansible sends, on a host with no Python. */
#ifndef MB_STUB_PAYLOAD_ASYNC_H
#define MB_STUB_PAYLOAD_ASYNC_H

#include "base/error.h"

/* Whether the NULL-terminated words are: async_wrapper.py ID SECONDS MODULE ARGS [-preserve_tmp] */
bool async_is_wrapper(char *const *words);

/* Starts the job, and answers. Returns as a function of payload.h does, and does so in the job's
 * module too. */
int async_start(char *const *words, struct mb_error *err);

#endif
