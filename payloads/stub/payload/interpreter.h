/* The stub as stock Ansible's ansible_python_interpreter. */
#ifndef MB_STUB_PAYLOAD_INTERPRETER_H
#define MB_STUB_PAYLOAD_INTERPRETER_H

#include "base/error.h"

/* Takes what would follow `python` on its command line, NULL-terminated: a script and its
 * arguments, or nothing for a script on stdin. The process becomes a native module or a real
 * Python, so this returns only -1. */
int interpreter_run(char *const *arguments, struct mb_error *err);

#endif
