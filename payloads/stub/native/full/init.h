/* Services under whatever starts them: systemd, OpenRC, procd or plain SysV scripts. These read the
 * task's options arguments, pattern, runlevel, runlevels and sleep, where its module has them.
 */
#ifndef MB_NATIVE_FULL_INIT_H
#define MB_NATIVE_FULL_INIT_H

#include "native/full/tool.h"

#define SERVICE_STATES "reloaded restarted started stopped"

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

/* Fails the module unless `init` knows the service. */
void service_require(const struct init_system *init, const char *name);

bool service_is_running(const struct init_system *init, const char *name);

/* What brings a service to the task's state: "start", "reload" and so on, or NULL for nothing. */
const char *service_action(bool running);

/* These fail the module if the init system does. */
struct child service_control(const struct init_system *init, const char *name, const char *action);
struct child service_enable(const struct init_system *init, const char *name, bool enabled);

/* Carries out the task's options enabled and state, and reports them. */
void service_manage(const struct init_system *init, const char *name);

#endif
