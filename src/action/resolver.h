/* One connection setting's value: from the host's variables, else the task's keywords, else the
 * settings. All text is lent, and lasts as long as the resolver's `strings`.
 */
#ifndef MB_ACTION_RESOLVER_H
#define MB_ACTION_RESOLVER_H

#include "action/target.h"

/* The first failure sticks, and makes every later value absent. */
struct mb_resolver {
    const struct mb_config *config;
    const struct mb_target_keywords *keywords;
    const struct mb_scope *scope;
    struct mb_strv *strings;
    const char *variable; /* the one that gave the last value, or NULL */
    bool failed;
    struct mb_error *err;
};

/* Names the variable or keyword that the error in `err` is about. */
void mb_resolver_blame(struct mb_resolver *resolver, const char *name);

/* Takes over `text`, and lends it back. */
const char *mb_resolver_keep(struct mb_resolver *resolver, char *text);

/* The text of a variable's or keyword's value. NULL, null and `omit` are absent. */
const char *mb_resolver_text_of(struct mb_resolver *resolver, const char *name,
                                const json_t *value);

/* What the host's variables alone say of the setting at `index` in mb_settings. */
mb_waits const char *mb_resolver_variable(struct mb_resolver *resolver, size_t index);

/* NULL if there is no value, or it is empty. */
mb_waits const char *mb_resolver_get_text(struct mb_resolver *resolver, enum mb_setting id);

mb_waits const char *mb_resolver_get_path(struct mb_resolver *resolver, enum mb_setting id);

/* Also for a boolean. */
mb_waits unsigned mb_resolver_get_number(struct mb_resolver *resolver, enum mb_setting id);

#endif
