/* All the Python files that a module needs: its imports of module_utils, theirs, and so on. */
#ifndef MB_MODULE_CLOSURE_H
#define MB_MODULE_CLOSURE_H

#include "module/py_module.h"

/* First those that every module needs, then the others, each by file name; the module is last. */
struct mb_closure {
    const struct mb_py_module **py_modules; /* for the caller to free; the finder owns each */
    size_t count;
    size_t core_count;
};

/* Fills the zeroed `closure` for a module of the Python style. */
int mb_closure_of(struct mb_finder *finder, const struct mb_module *module,
                  struct mb_closure *closure, struct mb_error *err);

#endif
