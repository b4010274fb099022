/* Holds a task's arguments to its module's table of options. */
#ifndef MB_NATIVE_SPEC_H
#define MB_NATIVE_SPEC_H

#include "native/module.h"

/* Sets task.params and the task's settings from `args`, or fails the module. */
void spec_apply(json_t *args);

/* The module's own options, then its shared ones, then NULL. */
const struct native_option *spec_option(const struct native_module *module, size_t index);

/* The option's default, or null: a new reference. */
json_t *spec_default(const struct native_option *option);

const char *spec_type_name(enum option_type type);

#endif
