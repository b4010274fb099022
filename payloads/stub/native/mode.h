/* File modes as people write them: 0644, "644", "u=rwX,go-w". */
#ifndef MB_NATIVE_MODE_H
#define MB_NATIVE_MODE_H

#include "data/json.h"

#include <sys/stat.h>

#define MODE_BITS ((mode_t)07777)

/* Changes *mode, a whole st_mode, as `spec` says. As in chmod, a clause that names no user leaves
 * out the bits of `mask`. False if `spec` is not a mode. */
bool mode_apply(const json_t *spec, mode_t mask, mode_t *mode);

#endif
