/* The work in progress behind mb_ssh_settings_init(), in settings.c.
 *
 *   values.c     reads and checks the value of one keyword
 *   obstacles.c  finds the lines that call for OpenSSH
 */
#ifndef MB_TRANSPORT_SSH_CONFIG_RESOLVER_H
#define MB_TRANSPORT_SSH_CONFIG_RESOLVER_H

#include "transport/ssh_config/settings.h"
#include "transport/ssh_config/tokens.h"

/* The first failure sticks, so that the steps need no checks between them. */
struct mb_resolver {
    struct mb_ssh_settings *settings;
    const struct mb_endpoint *endpoint;
    const struct mb_ssh_config *config;
    struct mb_ssh_selection selection;
    struct mb_ssh_tokens tokens;
    struct mb_error *err;
    bool failed;
};

struct mb_ssh_choice {
    const char *word;
    int value;
};

/* Passes on a new string, noting if it could not be made. */
char *mb_resolver_made(struct mb_resolver *resolver, char *text);

/* Sets *reason to `what` and the line's place, unless it is set. */
void mb_resolver_give_reason(struct mb_resolver *resolver, char **reason, const char *what,
                             const struct mb_ssh_line *line);

/* Fails, saying what the line's value must be. */
void mb_resolver_reject(struct mb_resolver *resolver, const struct mb_ssh_line *line,
                        const char *wanted);

/* `line` is NULL for a default. A value that only OpenSSH can expand gives NULL. */
char *mb_resolver_expand(struct mb_resolver *resolver, const struct mb_ssh_line *line,
                         const char *text);

/* These give the value of a keyword. `choices` ends with a NULL word. */
int mb_resolver_choose(struct mb_resolver *resolver, const char *keyword,
                       const struct mb_ssh_choice *choices, const char *wanted, int otherwise);
bool mb_resolver_flag(struct mb_resolver *resolver, const char *keyword, bool otherwise);
unsigned mb_resolver_number(struct mb_resolver *resolver, const char *keyword, unsigned otherwise);

/* A time such as 90 or 1m30s, in seconds; 0 if there is none. */
unsigned mb_resolver_duration(struct mb_resolver *resolver, const char *keyword);

/* Fills in settings->obstacle, preference, proxy and undecided. */
void mb_resolver_find_obstacles(struct mb_resolver *resolver);

#endif
