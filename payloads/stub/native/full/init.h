/* What starts a host's services: systemd, OpenRC, procd or plain SysV scripts. These read the
 * task's options arguments, enabled, runlevel and runlevels, where its module has them.
 */
#ifndef MB_NATIVE_FULL_INIT_H
#define MB_NATIVE_FULL_INIT_H

#include "native/full/tool.h"

struct init_system {
    bool (*knows)(const char *name);
    bool (*is_running)(const char *name);
    bool (*is_enabled)(const char *name);
    struct child (*control)(const char *name, const char *action); /* start, stop, ... */
    struct child (*enable)(const char *name, bool enabled);
};

extern const struct init_system init_systemd, init_openrc, init_procd, init_sysv;

/* The one in charge of this service. */
const struct init_system *init_for(const char *name);

#endif
