/* Older Ansibles pack a user's library/ping.py under the builtin's own name, so there the source in
 * the wrapper has to tell. */
#include "payload/builtin.h"

#include "base/text.h"
#include "format/zip.h"
#include "native.h"

/* From this 2.x on, a user's module is ansible.legacy.NAME. */
#define FIRST_MINOR_THAT_TELLS 20

/* The last release of 2.14. Each twin has the CRC-32 of its module's source there. */
#define KNOWN_RELEASE "2.14.18"

static bool name_tells(const json_t *args)
{
    const char *asked_for = mb_json_get_string(args, "_ansible_module_name");
    const char *version = mb_json_get_string(args, "_ansible_version");
    const char *minor = version ? mb_after(version, "2.") : NULL;

    return (asked_for && mb_after(asked_for, "ansible.builtin.")) ||
           (minor && strtol(minor, NULL, 10) >= FIRST_MINOR_THAT_TELLS);
}

/* Builtins have no #! line, and document themselves with the release that added them. */
static bool looks_builtin(const struct mb_zip_member *member, const char *name)
{
    mb_auto_free char *heading = mb_format("\nmodule: %s\n", name);
    mb_auto_buf struct mb_buf source = {0};
    struct mb_error ignored;

    if (!heading || mb_zip_read(member, &source, &ignored) < 0)
        return false;
    const char *text = mb_buf_str(&source);
    return !mb_after(text, "#!") && strstr(text, heading) && strstr(text, "\nversion_added: ");
}

static enum builtin_verdict judge_source(const struct mb_zip_member *member, const char *name,
                                         const json_t *args)
{
    if (member->crc == native_source_crc(native_find(name)))
        return BUILTIN_YES;
    if (mb_streq(mb_json_get_string(args, "_ansible_version"), KNOWN_RELEASE))
        return BUILTIN_NO;
    return looks_builtin(member, name) ? BUILTIN_LIKELY : BUILTIN_NO;
}

enum builtin_verdict builtin_judge(const struct mb_ansiballz *wrapper, const json_t *args)
{
    const char *name = mb_after(mb_buf_str(&wrapper->fqn), "ansible.modules.");

    if (mb_after(mb_buf_str(&wrapper->fqn), "ansible_collections."))
        return BUILTIN_YES;
    if (!name || name_tells(args))
        return name ? BUILTIN_YES : BUILTIN_NO;
    mb_auto_free char *path = mb_format("ansible/modules/%s.py", name);
    mb_auto_buf struct mb_buf bytes = {0};
    mb_auto_zip struct mb_zip zip = {0};
    struct mb_error ignored;
    if (!path || mb_ansiballz_zip(wrapper, &bytes, &ignored) < 0 ||
        mb_zip_open(&zip, bytes.data, bytes.len, &ignored) < 0)
        return BUILTIN_NO;
    const struct mb_zip_member *member = mb_zip_find(&zip, path);
    return member ? judge_source(member, name, args) : BUILTIN_NO;
}
