/* The plugin helper, as its workers see it. */
#ifndef MB_PLUGIN_PLUGINS_H
#define MB_PLUGIN_PLUGINS_H

#include "plugin/worker.h"

/* A worker's descriptors. */
enum {
    MB_WORKER_CHANNEL,
    MB_WORKER_STDOUT,
    MB_WORKER_STDERR,
    MB_WORKER_FDS
};

struct mb_plugins {
    struct mb_helper_options options;
    const struct mb_config *config;
    struct mb_helper helper;
    struct mb_semaphore turn; /* to speak to it */
};

/* Has the helper fork a worker that runs the program `name`, and gives the caller its ends of
 * `fds`. */
mb_waits int mb_plugins_fork(struct mb_plugins *plugins, const char *name, int fds[MB_WORKER_FDS],
                             struct mb_error *err);

#endif
