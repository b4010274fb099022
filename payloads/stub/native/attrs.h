/* The options that file and copy share: owner, group, mode and chattr's flags. */
#ifndef MB_NATIVE_ATTRS_H
#define MB_NATIVE_ATTRS_H

#include "native/mode.h"
#include "native/module.h"

extern const struct native_option attrs_options[];

/* Fails the module if these options cannot be carried out, so call it before changing anything. */
void attrs_check(void);

/* Each of these makes `path` as the options say, and follows no link. A change sets "changed" in
 * the result, and is noted in `diff` unless that is NULL. In check mode nothing else happens. */
void attrs_apply(const char *path, const json_t *mode, json_t *diff);
void attrs_apply_owner(const char *path, json_t *diff);
void attrs_apply_mode(const char *path, const json_t *mode, json_t *diff);

/* `current` as changed by `spec`, which may be NULL. */
mode_t attrs_mode(const json_t *spec, mode_t current);
mode_t attrs_umask(void);
json_t *attrs_mode_text(mode_t mode); /* "0644", a new reference */

/* Takes over `before` and `after`. */
void attrs_note(json_t *diff, const char *key, json_t *before, json_t *after);

/* What lsattr says of `path`: its flags without dashes, and its version. NULL if it cannot tell. */
const char *attrs_read_flags(const char *path, const char **version);

/* "absent", "link", "directory", "hard" or "file". */
const char *attrs_state(const char *path);

/* Adds to the result the owner, mode, state and size of its "path" or "dest", if that exists. From
 * a failure it drops the changes, which were noted before they were tried. */
void attrs_report(void);

#endif
