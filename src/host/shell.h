/* A /bin/sh on a host, as the login user or the become user, running one script.
 *
 * The script reports in marker lines, "MARK WORD REST", which a random mark tells from banners and
 * whatever else is printed. After mb_shell_hand_over() the stream's bytes are the owner's.
 */
#ifndef MB_HOST_SHELL_H
#define MB_HOST_SHELL_H

#include "host/engine.h"

struct mb_shell;

struct mb_shell_events {
    void (*started)(void *owner); /* logged in, and become is through */
    void (*line)(void *owner, const char *word, const char *rest);
    void (*data)(void *owner, bool is_stderr, const char *data, size_t len);
    void (*drained)(void *owner); /* may be NULL */
    /* The last event. `failure` is NULL if the shell exited by itself, with `status`. */
    void (*ended)(void *owner, int status, const struct mb_error *failure);
};

/* All borrowed until the shell is closed. */
struct mb_shell_setup {
    uv_loop_t *loop;
    const struct mb_log *log;
    struct mb_connection *connection;
    const struct mb_target *target;
    const struct mb_shell_events *events;
    void *owner;
    bool raw;            /* the target's `shell` is used only for become */
    unsigned keep_alive; /* for mb_stream_keep_alive(); 0 if the owner has a heartbeat */
};

struct mb_shell *mb_shell_open(const struct mb_shell_setup *setup, const char *script,
                               struct mb_error *err);

void mb_shell_write(struct mb_shell *shell, const void *data, size_t len);
size_t mb_shell_backlog(const struct mb_shell *shell);

/* From now on output comes as `data`, not as lines. */
void mb_shell_hand_over(struct mb_shell *shell);

const char *mb_shell_mark(const struct mb_shell *shell);
bool mb_shell_on_terminal(const struct mb_shell *shell);

/* The last of what was printed outside marker lines, on one line. Borrowed until the next event. */
const char *mb_shell_noise(struct mb_shell *shell);
void mb_shell_forget_noise(struct mb_shell *shell);

/* No event follows. May be called from within one, and with NULL. */
void mb_shell_close(struct mb_shell *shell);

#endif
