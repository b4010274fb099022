/* Servers turn logins away when too many are under way at once (sshd's MaxStartups). So logins to
 * one address, or through one jump host, take turns; and one that is turned away tries again.
 */
#ifndef MB_TRANSPORT_GATE_H
#define MB_TRANSPORT_GATE_H

#include "base/list.h"
#include "base/loop.h"
#include "base/table.h"

/* One login's place. `{0}` is valid, and holds none. */
struct mb_ticket {
    struct mb_gate *gate;
    struct mb_list node;
    struct mb_alarm alarm;
    void (*go)(void *owner);
    void *owner;
    bool admitted;
    unsigned refusals, waited_ms;
};

/* `go` is called from the loop when it is this login's turn. `gates` is shared by all tickets. */
int mb_ticket_take(struct mb_ticket *ticket, struct mb_table *gates, uv_loop_t *loop,
                   const char *address, void (*go)(void *owner), void *owner, struct mb_error *err);

/* The login was turned away. Returns true if `go` will be called again, and false once the pauses
 * add up to `patience` seconds. */
bool mb_ticket_retry(struct mb_ticket *ticket, unsigned patience);

/* The login has succeeded, failed or been given up. */
void mb_ticket_return(struct mb_ticket *ticket);

#endif
