/* Reading a server's first line, since ssh does not pass on why it was turned away. */
#ifndef MB_TRANSPORT_OPENSSH_GREETING_H
#define MB_TRANSPORT_OPENSSH_GREETING_H

#include "transport/dial.h"

/* `{0}` is valid, and ended. */
struct mb_greeting {
    uv_loop_t *loop;
    struct mb_dial *dial;
    struct mb_watch watch;
    void (*heard)(void *owner, const char *line);
    void *owner;
};

/* Connects to the host. Unless this fails or the greeting is ended first, `heard` is called once,
 * perhaps at once, with an empty line if none came. The caller keeps the deadline. */
int mb_greeting_fetch(struct mb_greeting *greeting, uv_loop_t *loop,
                      const struct mb_ssh_settings *settings,
                      void (*heard)(void *owner, const char *line), void *owner,
                      struct mb_error *err);

void mb_greeting_end(struct mb_greeting *greeting);

#endif
