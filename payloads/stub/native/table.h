/* The modules of this stub. stub.mk writes the table from the names of their files. */
#ifndef MB_NATIVE_TABLE_H
#define MB_NATIVE_TABLE_H

#include "native/module.h"

/* Ends with NULL. The first `native_small_count` are those that the small stub has too. */
extern const struct native_module *const native_modules[];
extern const size_t native_small_count;

#endif
