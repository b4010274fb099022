/* Like Ansible's, these tests look at raw bytes: a marker counts even in a comment. */
#include "module/style.h"

#include "base/text.h"
#include "module/imports.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

static bool contains(const char *text, size_t len, const char *marker)
{
    return memmem(text, len, marker, strlen(marker)) != NULL;
}

static bool is_binary(const char *text, size_t len)
{
    for (size_t i = 0; i < len && i < 1024; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte == 0 || byte == 0x7f || (byte < 0x20 && !strchr("\a\b\t\n\f\r\033", byte)))
            return true;
    }
    return false;
}

/* Whether what stands before the word "module_utils" at `word` makes it an import of Ansible's. */
static bool is_in_import(const char *text, const char *word)
{
    static const char *const patterns[] = {
        "*from ansible.",
        "*import ansible.",
        "*from ansible_collections.*.*.plugins.",
        "*import ansible_collections.*.*.plugins.",
        "*from ..*",
    };
    char before[256];
    char *start = before + sizeof before - 1;
    int gaps = 0;

    /* The last three words, with one space between them. */
    for (*start = '\0'; word > text && start > before; word--) {
        if (word[-1] == ' ' && *start == ' ')
            continue;
        if (word[-1] == ' '
                ? ++gaps > 2
                : !isalnum((unsigned char)word[-1]) && word[-1] != '_' && word[-1] != '.')
            break;
        *--start = word[-1];
    }
    for (size_t i = 0; i < MB_COUNT(patterns); i++)
        if (fnmatch(patterns[i], start, 0) == 0)
            return true;
    return false;
}

static bool imports_module_utils(const char *text, size_t len)
{
    static const char word[] = "module_utils";

    for (const char *at = text; (at = memmem(at, len - (size_t)(at - text), word, sizeof word - 1));
         at++)
        if (is_in_import(text, at))
            return true;
    return false;
}

static bool is_powershell(const char *text, size_t len)
{
    static const char *const markers[] = {"# POWERSHELL_COMMON", "#Requires -Module",
                                          "#Requires -Version", "#AnsibleRequires -"};

    for (const char *at = text; (at = memchr(at, '#', len - (size_t)(at - text))); at++)
        for (size_t i = 0; i < MB_COUNT(markers); i++)
            if (strncasecmp(at, markers[i], strlen(markers[i])) == 0)
                return true;
    return false;
}

/* Python that has DOCUMENTATION, and does not even import what it needs to read its arguments. */
static bool is_documentation(const char *text, size_t len)
{
    struct mb_imports imports = {0};
    struct mb_error ignored;

    if (mb_after(text, "#!") && !contains(text, strcspn(text, "\n"), "python"))
        return false;
    if (!mb_after(text, "DOCUMENTATION") && !contains(text, len, "\nDOCUMENTATION"))
        return false;
    bool inert = mb_scan_imports(text, len, &imports, &ignored) == 0;
    for (size_t i = 0; i < imports.count; i++)
        inert = inert && mb_after(imports.items[i].name, "__future__.");
    mb_imports_free(&imports);
    return inert;
}

enum mb_style mb_style_of(const char *text, size_t len)
{
    if (is_binary(text, len))
        return MB_STYLE_BINARY;
    if (imports_module_utils(text, len) || contains(text, len, MB_COMMON_MARKER))
        return MB_STYLE_PYTHON;
    if (is_powershell(text, len))
        return MB_STYLE_POWERSHELL;
    if (contains(text, len, "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"))
        return MB_STYLE_JSONARGS;
    if (contains(text, len, "WANT_JSON"))
        return MB_STYLE_WANT_JSON;
    return is_documentation(text, len) ? MB_STYLE_DOCUMENTATION : MB_STYLE_OLD;
}

const char *mb_style_name(enum mb_style style)
{
    static const char *const names[] = {
        [MB_STYLE_PYTHON] = "python",         [MB_STYLE_WANT_JSON] = "want_json",
        [MB_STYLE_JSONARGS] = "jsonargs",     [MB_STYLE_OLD] = "old",
        [MB_STYLE_BINARY] = "binary",         [MB_STYLE_NATIVE] = "native",
        [MB_STYLE_POWERSHELL] = "powershell", [MB_STYLE_DOCUMENTATION] = "documentation",
    };

    return names[style];
}
