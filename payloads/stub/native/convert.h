/* An argument as its option's type, as leniently as Ansible reads it. */
#ifndef MB_NATIVE_CONVERT_H
#define MB_NATIVE_CONVERT_H

#include "native/module.h"

/* A new reference, or NULL if `value` cannot be read as that type. */
json_t *convert(json_t *value, enum option_type type);

#endif
