/* Finds the import statements in Python source of any version, without parsing the rest. */
#ifndef MB_MODULE_IMPORTS_H
#define MB_MODULE_IMPORTS_H

#include "base/buf.h"

/* One imported name: `import a.b` gives a.b, and `from ..a import b, *` gives a.b and a.* with a
 * level of 2. */
struct mb_import {
    char *name;
    unsigned level;
    bool from;
    bool nested;   /* not at file level, but within try, if, def or the like */
    size_t offset; /* of its statement */
};

/* `{0}` is valid and empty. */
struct mb_imports {
    struct mb_import *items;
    size_t count;
};

/* Any bytes will do, so it fails only at a limit. mb_imports_free() is due even then. */
int mb_scan_imports(const char *text, size_t len, struct mb_imports *imports, struct mb_error *err);
void mb_imports_free(struct mb_imports *imports);

#endif
