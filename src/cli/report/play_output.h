/* What `modball play` shows as it goes. */
#ifndef MB_CLI_REPORT_PLAY_OUTPUT_H
#define MB_CLI_REPORT_PLAY_OUTPUT_H

#include "cli/report/result.h"
#include "cli/report/slowest.h"
#include "cli/session.h"
#include "strategy/playbook_executor.h"

/* The context of both sets of events. */
struct cli_play_output {
    const struct cli_args *args;
    const struct mb_config *config;
    struct cli_session *session;
    int verbosity;
    struct cli_slowest slowest;
    struct mb_buf heading; /* of a task that has shown nothing yet */
    bool recapping;
};

/* For people, and for --json. */
extern const struct mb_play_events cli_play_text_events;
extern const struct mb_play_events cli_play_json_events;

/* After the recap, also where a callback plugin has shown that. */
void cli_report_slowest(struct cli_play_output *output);

#endif
