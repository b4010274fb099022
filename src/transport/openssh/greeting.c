#include "transport/openssh/greeting.h"

#include <errno.h>

void mb_greeting_end(struct mb_greeting *greeting)
{
    mb_dial_free(mb_take(&greeting->dial));
    mb_watch_close(&greeting->watch);
}

static void report(struct mb_greeting *greeting, const char *line)
{
    mb_greeting_end(greeting);
    greeting->heard(greeting->owner, line);
}

static void on_readable(void *owner, int events)
{
    struct mb_greeting *greeting = owner;
    char line[256] = "";

    (void)events;
    if (recv(greeting->watch.fd, line, sizeof line - 1, 0) >= 0 ||
        (errno != EAGAIN && errno != EINTR))
        report(greeting, line);
}

static void dial(void *owner)
{
    struct mb_greeting *greeting = owner;
    struct mb_error ignored;
    int fd = -1;
    enum mb_step step = mb_dial_step(greeting->dial, &fd, &ignored);

    if (step == MB_STEP_WAITING)
        return;
    mb_dial_free(mb_take(&greeting->dial));
    if (step == MB_STEP_FAILED ||
        mb_watch_open(&greeting->watch, greeting->loop, fd, on_readable, greeting, &ignored) < 0)
        report(greeting, "");
    else
        mb_watch_for(&greeting->watch, UV_READABLE);
}

int mb_greeting_fetch(struct mb_greeting *greeting, uv_loop_t *loop,
                      const struct mb_ssh_settings *settings,
                      void (*heard)(void *owner, const char *line), void *owner,
                      struct mb_error *err)
{
    *greeting = (struct mb_greeting){.loop = loop, .heard = heard, .owner = owner};
    if (!(greeting->dial = mb_dial_new(loop, settings, dial, greeting, err)))
        return -1;
    dial(greeting);
    return 0;
}
