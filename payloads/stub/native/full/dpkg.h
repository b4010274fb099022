/* What dpkg has on record, as it was when first asked. A name may end in ":ARCH". */
#ifndef MB_NATIVE_FULL_DPKG_H
#define MB_NATIVE_FULL_DPKG_H

#include <stdbool.h>

/* The words of an entry. */
enum {
    DPKG_NAME,
    DPKG_ARCH,
    DPKG_STATUS = 4,
    DPKG_VERSION,
    DPKG_PROVIDES,
};

/* An entry for each package that has left anything on the host, and then NULL. */
char ***dpkg_packages(void);

bool dpkg_is_named(char *const *entry, const char *pattern);

/* NULL unless the package is installed. */
const char *dpkg_version(const char *name);

/* An installed package that provides this virtual one, or NULL. */
const char *dpkg_provider(const char *name);

#endif
