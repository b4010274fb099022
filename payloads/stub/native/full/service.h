/* Bringing a service to the task's state, under any init system. These read the task's options
 * pattern and sleep, where its module has them.
 */
#ifndef MB_NATIVE_FULL_SERVICE_H
#define MB_NATIVE_FULL_SERVICE_H

#include "native/full/init.h"

#define SERVICE_STATES "reloaded restarted started stopped"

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
