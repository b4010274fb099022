#include "transport/gate.h"

#define FIRST_LIMIT 2 /* sshd shuts an address out at the third failed login */
#define USUAL_LIMIT 8 /* sshd starts refusing at 10 */
#define STALL_MS 1000
#define FIRST_PAUSE_MS 20U
#define MAX_DOUBLINGS 6

struct mb_gate {
    struct mb_table *gates;
    struct mb_list waiting;
    struct mb_alarm stall;
    size_t tickets, admitted, limit;
    bool is_tried; /* a login has ended, so its outcome can guide the others */
    char address[];
};

static void on_admitted(void *owner)
{
    struct mb_ticket *ticket = owner;

    ticket->go(ticket->owner);
}

static void on_stall(void *owner);

static void admit(struct mb_gate *gate)
{
    size_t before = gate->admitted;

    while (gate->admitted < gate->limit && !mb_list_empty(&gate->waiting)) {
        struct mb_ticket *ticket = MB_CONTAINER(gate->waiting.next, struct mb_ticket, node);
        mb_list_remove(&ticket->node);
        ticket->admitted = true;
        gate->admitted++;
        mb_alarm_set(&ticket->alarm, 0, on_admitted);
    }
    if (gate->admitted != before || !uv_is_active((uv_handle_t *)gate->stall.handle))
        mb_alarm_set(&gate->stall, STALL_MS, on_stall);
}

/* Logins that hang, at a dead host behind a jump host for one, must not hold up the others. */
static void on_stall(void *owner)
{
    struct mb_gate *gate = owner;

    if (mb_list_empty(&gate->waiting))
        return;
    gate->limit *= 2;
    admit(gate);
}

static void join_queue(void *owner)
{
    struct mb_ticket *ticket = owner;

    mb_list_append(&ticket->gate->waiting, &ticket->node);
    admit(ticket->gate);
}

static void free_gate(struct mb_gate *gate)
{
    mb_table_remove(gate->gates, gate->address);
    mb_alarm_close(&gate->stall);
    free(gate);
}

static struct mb_gate *find_gate(struct mb_table *gates, uv_loop_t *loop, const char *address,
                                 struct mb_error *err)
{
    struct mb_gate *gate = mb_table_get(gates, address);
    size_t size = strlen(address) + 1;

    if (gate)
        return gate;
    if (!(gate = calloc(1, sizeof *gate + size)))
        return mb_fail_memory_null(err);
    gate->gates = gates;
    gate->limit = FIRST_LIMIT;
    memcpy(gate->address, address, size);
    mb_list_init(&gate->waiting);
    if (mb_alarm_open(&gate->stall, loop, gate, err) == 0 &&
        mb_table_set(gates, address, gate, err) == 0)
        return gate;
    free_gate(gate);
    return NULL;
}

int mb_ticket_take(struct mb_ticket *ticket, struct mb_table *gates, uv_loop_t *loop,
                   const char *address, void (*go)(void *owner), void *owner, struct mb_error *err)
{
    *ticket = (struct mb_ticket){.go = go, .owner = owner};
    if (mb_alarm_open(&ticket->alarm, loop, ticket, err) < 0 ||
        !(ticket->gate = find_gate(gates, loop, address, err))) {
        mb_alarm_close(&ticket->alarm);
        return -1;
    }
    ticket->gate->tickets++;
    join_queue(ticket);
    return 0;
}

static void step_out(struct mb_ticket *ticket)
{
    ticket->gate->admitted -= ticket->admitted;
    ticket->admitted = false;
    mb_list_remove(&ticket->node);
}

bool mb_ticket_retry(struct mb_ticket *ticket, unsigned patience)
{
    struct mb_gate *gate = ticket->gate;
    unsigned pause = FIRST_PAUSE_MS
                     << (ticket->refusals < MAX_DOUBLINGS ? ticket->refusals : MAX_DOUBLINGS);

    if (ticket->waited_ms / 1000 >= patience)
        return false;
    step_out(ticket);
    gate->is_tried = true;
    /* The server takes no more than it has now. */
    if (gate->admitted < gate->limit)
        gate->limit = gate->admitted ? gate->admitted : 1;
    admit(gate);
    /* The clock's low digits are random enough to spread the retries out. */
    pause = pause / 2 + (unsigned)(uv_hrtime() / 1000 % pause);
    ticket->refusals++;
    ticket->waited_ms += pause;
    mb_alarm_set(&ticket->alarm, pause, join_queue);
    return true;
}

void mb_ticket_return(struct mb_ticket *ticket)
{
    struct mb_gate *gate = ticket->gate;

    if (!gate)
        return;
    if (ticket->admitted && !gate->is_tried && gate->limit < USUAL_LIMIT)
        gate->limit = USUAL_LIMIT;
    gate->is_tried |= ticket->admitted;
    step_out(ticket);
    mb_alarm_close(&ticket->alarm);
    ticket->gate = NULL;
    if (--gate->tickets)
        admit(gate);
    else
        free_gate(gate);
}
