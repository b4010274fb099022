#include "payload/libarchive.h"

#include <dlfcn.h>

#define SONAME "libarchive.so.13" /* of every 3.x that configure accepts */

static const struct {
    const char *name;
    size_t offset;
} functions[] = {
#define DESCRIBE(name) {"archive_" #name, offsetof(struct mb_libarchive, name)},
    MB_LIBARCHIVE_FUNCTIONS(DESCRIBE)
#undef DESCRIBE
};

static int fail(struct mb_error *err)
{
    return mb_fail(err, MB_ERR_UNSUPPORTED, "%s; install libarchive", dlerror());
}

int mb_libarchive_load(struct mb_libarchive *lib, struct mb_error *err)
{
    /* It stays loaded, so only the first archive pays. */
    if (!(lib->handle = dlopen(SONAME, RTLD_LAZY | RTLD_NODELETE)))
        return fail(err);
    for (size_t i = 0; i < MB_COUNT(functions); i++) {
        void *function = dlsym(lib->handle, functions[i].name);

        if (!function)
            return fail(err);
        memcpy((char *)lib + functions[i].offset, &function, sizeof function);
    }
    return 0;
}

void mb_libarchive_release(struct mb_libarchive *lib)
{
    if (lib->handle)
        dlclose(mb_take(&lib->handle));
}
