/* Holds a task's arguments to its module's table of options. */
#ifndef MB_NATIVE_SPEC_H
#define MB_NATIVE_SPEC_H

#include "native/module.h"

/* Sets task.params and the task's settings from `args`, or fails the module. */
void spec_apply(json_t *args);

/* The module's own options, then its shared ones, then NULL. */
const struct native_option *spec_option(const struct native_module *module, size_t index);

/* What `args` holds under the option's name or an alias, borrowed; NULL if nothing, or null. */
json_t *spec_given(const struct native_option *option, const json_t *args);

/* The values that are implemented, separated by spaces; NULL if all are. */
const char *spec_members(const struct native_option *option);

/* The option's default, or null: a new reference. */
json_t *spec_default(const struct native_option *option);

/* Fails the module for asking `what`, which only the real one can do. */
_Noreturn void spec_refuse(const char *what);

const char *spec_type_name(enum option_type type);

#endif
