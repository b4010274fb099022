/* A binary module may come as one file for each CPU: NAME.ARCH. */
#ifndef MB_PAYLOAD_VARIANT_H
#define MB_PAYLOAD_VARIANT_H

#include "module/finder.h"

/* The file of `module` that is for `arch`, which need not be trusted, or else for a plainer CPU.
 * A module that is not of that kind is its own answer. */
const struct mb_module *mb_module_variant(struct mb_finder *finder, const struct mb_module *module,
                                          const char *arch, struct mb_error *err);

#endif
