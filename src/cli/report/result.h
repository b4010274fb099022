/* The parts of a task's result that `run` and `play` show in the same way. */
#ifndef MB_CLI_REPORT_RESULT_H
#define MB_CLI_REPORT_RESULT_H

#include "cli/terminal/output.h"
#include "strategy/playbook_executor.h"

int cli_exit_status(enum mb_play_outcome outcome);

enum cli_colour cli_status_colour(enum mb_status status);

/* What may be shown of a result's value: a new reference, censored under no_log, and without
 * `invocation` unless `verbose`. NULL when out of memory. */
json_t *cli_visible_value(const json_t *value, bool no_log, bool verbose);

/* The "result" line of --json, for the caller to add to and print: a new reference, or NULL. */
json_t *cli_result_event(const char *host, const char *task, const struct mb_result *result,
                         bool no_log, bool verbose);

/* For people: a visible value as indented JSON, less what is shown apart (warnings, diff). A
 * traceback follows it, as lines. */
void cli_add_value(struct mb_buf *out, const json_t *visible);

/* Whether it is that of a command which ran: it has a status and output. */
bool cli_is_command_result(const struct mb_report *report, const json_t *visible);

/* For people: such a value in a few lines, without its times and what it says twice. */
void cli_add_command_result(struct mb_buf *out, json_t *visible);

/* For people: the warnings and deprecations of a visible value, on stderr. */
void cli_report_warnings(const char *host, const json_t *visible);

#endif
