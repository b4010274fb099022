/* What the store of settings shares with the code that loads them. */
#ifndef MB_CONFIG_INTERNAL_H
#define MB_CONFIG_INTERNAL_H

#include "config/settings.h"
#include "data/loader.h"

struct mb_config_value {
    enum mb_config_origin origin;
    size_t alias; /* which of the setting's names gave it */
    char *text;
    uint64_t number;
    struct mb_strv list;
};

struct mb_config {
    char *file;
    struct mb_data_loader *loader;
    struct mb_strv warnings;
    struct mb_config_value values[]; /* one for each of mb_settings */
};

/* With no values yet, not even the defaults. */
struct mb_config *mb_config_allocate(struct mb_error *err);

/* A value on its way in. */
struct mb_config_offer {
    const char *text;
    enum mb_config_origin origin;
    size_t alias;
    const char *dir; /* where relative paths start; NULL for the working directory */
};

/* Checks a value for mb_settings[index] and keeps it, unless a stronger one is there. */
int mb_config_offer(struct mb_config *config, size_t index, const struct mb_config_offer *offer,
                    struct mb_error *err);

/* Gives each setting that nothing has set its default. */
int mb_config_apply_defaults(struct mb_config *config, struct mb_error *err);

/* These add to the warnings, for what unhonoured.c lists. `key` is "section.key". */
void mb_config_note_unhonoured_key(struct mb_config *config, const char *place, const char *key,
                                   const char *value);
void mb_config_note_unhonoured_environment(struct mb_config *config);

/* A new string, with ~ and $VARIABLES expanded; or NULL. */
char *mb_config_expand_path(const struct mb_config *config, const char *path);

/* Takes one pair of matching quotes from around `text`, in place. */
char *mb_config_unquote(char *text);

#endif
