/* Looking a name up and connecting to each of its addresses in turn, without blocking. */
#ifndef MB_TRANSPORT_DIAL_H
#define MB_TRANSPORT_DIAL_H

#include "base/loop.h"
#include "transport/ssh_config/settings.h"

struct mb_dial;

/* The timeout holds for the lookup, and for each address. `wake` is called when mb_dial_step() may
 * get further. `settings` is borrowed. */
struct mb_dial *mb_dial_new(uv_loop_t *loop, const struct mb_ssh_settings *settings,
                            void (*wake)(void *owner), void *owner, struct mb_error *err);

/* When done, *fd is a connected socket for the caller to close. */
enum mb_step mb_dial_step(struct mb_dial *dial, int *fd, struct mb_error *err);

/* At any time. Takes NULL. */
void mb_dial_free(struct mb_dial *dial);

#endif
