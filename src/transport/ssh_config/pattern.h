/* The patterns of ssh_config and known_hosts: * and ?, in lists that may hold a !negation. */
#ifndef MB_TRANSPORT_SSH_CONFIG_PATTERN_H
#define MB_TRANSPORT_SSH_CONFIG_PATTERN_H

#include "base/strv.h"

/* `list` has commas between its patterns. True if one matches and no negated one does. */
bool mb_ssh_match_list(const char *list, const char *text);

/* The same for patterns that are separate words, as on a Host line. */
bool mb_ssh_match_words(const struct mb_strv *words, const char *text);

/* Whether a setting such as Ciphers, which may be NULL, leaves one of ssh's defaults in use. */
bool mb_ssh_allows(const char *setting, const char *algorithm);

#endif
