/* --slowest: the tasks that took longest. A task's time is that of its slowest run on any host. */
#ifndef MB_CLI_REPORT_SLOWEST_H
#define MB_CLI_REPORT_SLOWEST_H

#include "executor/events.h"

/* Set `wanted`, and leave the rest zero. */
struct cli_slowest {
    unsigned wanted;
    json_t **events; /* the slowest first */
    size_t count;
};

void cli_slowest_add(struct cli_slowest *slowest, const struct mb_report *report);

/* One line for each. */
void cli_slowest_print(const struct cli_slowest *slowest, bool as_json);

void cli_slowest_free(struct cli_slowest *slowest);

#endif
