#include "native/full/dpkg.h"

#include "native/full/tool.h"
#include "native/wildcard.h"

char ***dpkg_packages(void)
{
    static char ***known;

    if (known)
        return known;
    struct child query = tool_run(WORDS(
        "dpkg-query", "-W", "-f", "${Package} ${Architecture} ${Status} ${Version} ${Provides}\n"));
    char **lines = pool_split(tool_check(query).out.data, "\n");
    known = pool_adopt(calloc(words_count(lines) + 1, sizeof *known));
    for (size_t count = 0; *lines; lines++) {
        char **words = pool_split(*lines, " ,");
        if (words_count(words) > DPKG_VERSION)
            known[count++] = words;
    }
    return known;
}

bool dpkg_is_named(char *const *entry, const char *pattern)
{
    return wildcard_matches(pattern, entry[DPKG_NAME]) ||
           wildcard_matches(pattern, pool_format("%s:%s", entry[DPKG_NAME], entry[DPKG_ARCH]));
}

static bool is_installed(char *const *entry)
{
    return mb_one_of(entry[DPKG_STATUS],
                     WORDS("installed", "triggers-awaited", "triggers-pending"));
}

const char *dpkg_version(const char *name)
{
    for (char ***entry = dpkg_packages(); *entry; entry++)
        if (mb_after(name, (*entry)[DPKG_NAME]) && dpkg_is_named(*entry, name) &&
            is_installed(*entry))
            return (*entry)[DPKG_VERSION];
    return NULL;
}

const char *dpkg_provider(const char *name)
{
    for (char ***entry = dpkg_packages(); *entry; entry++)
        if (is_installed(*entry) && words_have(*entry + DPKG_PROVIDES, name))
            return (*entry)[DPKG_NAME];
    return NULL;
}
