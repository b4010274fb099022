/* What each setting is called in ansible.cfg, in the environment and among a host's variables. */
#ifndef MB_CONFIG_SETTINGS_H
#define MB_CONFIG_SETTINGS_H

#include "config/config.h"

/* Text comes first, then what is parsed to a number, then lists. */
enum mb_setting_type {
    MB_TYPE_STRING,
    MB_TYPE_SECRET,
    MB_TYPE_CHOICE,
    MB_TYPE_PATH,
    MB_TYPE_BOOL,
    MB_TYPE_NUMBER,
    MB_TYPE_SIZE,
    MB_TYPE_LIST,        /* a, b */
    MB_TYPE_PATH_LIST,   /* a, b */
    MB_TYPE_SEARCH_PATH, /* a:b */
};

/* Each list ends with NULL, and may be NULL. A later name beats an earlier one, as in Ansible. */
struct mb_setting_spec {
    enum mb_setting_type type;
    const char *fallback;
    const char *const *keys; /* "section.key" */
    const char *const *environment;
    const char *const *variables;
    const char *const *choices; /* for a path, the words that are not paths */
    unsigned min, max;          /* for a number; no `max` means any that fits */
};

/* Those of enum mb_setting come first. The rest exist to refuse values that would change results
 * in ways that modball does not follow. */
extern const struct mb_setting_spec mb_settings[];
extern const size_t mb_settings_count;

/* The setting that a host's variable of this name gives, or NULL. */
const struct mb_setting_spec *mb_setting_of_variable(const char *name);

/* Checks `text` against a choice, boolean, number or size. All but a choice give a `number`. */
int mb_setting_parse(const struct mb_setting_spec *spec, const char *text, uint64_t *number,
                     struct mb_error *err);

#endif
