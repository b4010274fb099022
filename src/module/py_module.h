/* One Python module or package that a payload can hold, found by its dotted name. */
#ifndef MB_MODULE_PY_MODULE_H
#define MB_MODULE_PY_MODULE_H

#include "module/finder.h"
#include "module/source.h"

#define MB_CORE_UTILS "ansible.module_utils"

struct mb_py_module {
    char *name;               /* ansible.module_utils.common */
    char *file;               /* in the zip: ansible/module_utils/common/__init__.py */
    struct mb_source *source; /* NULL if there is no such module */
    bool package;
    bool from_ansible; /* a file of Ansible's own */
};

/* What follows "module_utils" in the name of a helper, Ansible's or a collection's: "" or ".a.b".
 * NULL for any other name. */
const char *mb_utils_suffix(const char *name);

/* All of these return what `paths` owns, and need Ansible to have been found. */

/* Looks for a helper on disk and in routing files, where a redirect becomes a package that stands
 * in for its target. `importer` may be NULL. */
const struct mb_py_module *mb_py_module_find(struct mb_finder *finder,
                                             struct mb_search_paths *paths, const char *name,
                                             const struct mb_py_module *importer,
                                             struct mb_error *err);

/* The package above another module. One that is not on disk, or must not be sent, is made up. */
const struct mb_py_module *mb_py_module_package(struct mb_finder *finder,
                                                struct mb_search_paths *paths, const char *name,
                                                const struct mb_py_module *child,
                                                struct mb_error *err);

const struct mb_py_module *mb_py_module_of_module(struct mb_finder *finder,
                                                  const struct mb_module *module,
                                                  struct mb_error *err);

void mb_py_modules_free(struct mb_table *py_modules);

#endif
