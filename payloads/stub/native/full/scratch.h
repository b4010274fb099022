/* Temporary files, in a private directory that is removed when the module ends. */
#ifndef MB_NATIVE_FULL_SCRATCH_H
#define MB_NATIVE_FULL_SCRATCH_H

#include "native/full/lines.h"

const char *scratch_path(const char *name);

/* The same, for a file that holds `contents`. */
const char *scratch_file(const char *name, struct text contents);

#endif
