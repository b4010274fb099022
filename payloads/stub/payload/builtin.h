/* Tells Ansible's own modules from a user's of the same name. */
#ifndef MB_STUB_PAYLOAD_BUILTIN_H
#define MB_STUB_PAYLOAD_BUILTIN_H

#include "data/json.h"
#include "format/ansiballz.h"

enum builtin_verdict {
    BUILTIN_NO,
    BUILTIN_LIKELY, /* Ansible's own, or an edited copy of that */
    BUILTIN_YES,
};

/* `args` is the wrapper's ANSIBLE_MODULE_ARGS. */
enum builtin_verdict builtin_judge(const struct mb_ansiballz *wrapper, const json_t *args);

#endif
