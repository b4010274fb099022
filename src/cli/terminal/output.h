/* Everything that the command writes passes through here, and is made safe for a terminal. */
#ifndef MB_CLI_TERMINAL_OUTPUT_H
#define MB_CLI_TERMINAL_OUTPUT_H

#include "base/log.h"
#include "base/strv.h"
#include "data/json.h"

struct cli_writer;

enum cli_colour {
    CLI_PLAIN,
    CLI_GREEN,
    CLI_YELLOW,
    CLI_RED,
    CLI_BRIGHT_RED,
    CLI_CYAN,
    CLI_BLUE,
    CLI_PURPLE,
};

/* By default there is colour on a terminal, unless NO_COLOR is set. */
void cli_force_colour(bool wanted);

/* To stdout. Control characters but newline and tab are spelled out. */
void cli_print(enum cli_colour colour, const char *format, ...) MB_PRINTF(2, 3);
void cli_print_bytes(enum cli_colour colour, const char *text, size_t len);

/* What an action plugin prints, or --stream shows. It is spelled out likewise. */
void cli_print_aside(bool is_stderr, const char *text, size_t len);

/* Likewise, on stderr. It may show any secret, so it stays out of log_path. */
void cli_print_debugger(const char *text, size_t len);

/* While a callback plugin has taken stdout, cli_print() and the status line show nothing. */
void cli_give_stdout(bool given);
bool cli_gave_stdout(void);
bool cli_stdout_has_colour(void);

/* From now on, while a plugin has stdout, warnings gather in this list for it to take. Those that
 * it leaves are shown when stdout comes back. */
struct mb_strv *cli_hold_warnings(void);

/* What a callback plugin prints, as it is. */
void cli_relay(bool is_stderr, const char *data, size_t len);

/* While `wanted`, stdout gets every byte as it is: for a patch that is not going to a terminal. */
void cli_print_verbatim(bool wanted);

/* One JSON line to stdout. NULL counts as a failure to write. */
void cli_print_json(const json_t *value);

/* The same, and takes over `event`. */
void cli_print_event(json_t *event);

/* "modball: ..." to stderr. Both return CLI_EXIT_USAGE. */
int cli_fail(const char *format, ...) MB_PRINTF(1, 2);
int cli_error(const struct mb_error *err);

/* "ERROR! ..." to stderr, as before ansible-core 2.19. A leading "FILE:LINE: " moves to the end. */
void cli_fail_as_ansible(const char *message);

/* What follows the "FILE:LINE: " that `message` starts with, or NULL if it names no such place. */
const char *cli_after_place(const char *message);

/* The function of an mb_log: warnings and the trace, to stderr. */
void cli_log_line(void *context, enum mb_log_level level, const char *host, const char *line);

#define CLI_STATUS_SIZE 200

/* How many bytes the status line may have; 0 if there is to be none, as off a terminal. */
size_t cli_status_width(void);

/* Keeps one line, which is printable and within that width, below all other output. "" removes it.
 */
void cli_set_status_line(const char *line);

/* Hides that line while `held`, for a question that needs the cursor. */
void cli_hold_status_line(bool held);

/* Sends all output through `writer`, or with NULL straight to the descriptors again. After a
 * writer that had a backlog, output is dropped: it would block too. */
void cli_use_writer(struct cli_writer *writer);

/* The errno of the first failure to write to stdout, or 0. */
int cli_output_failure(void);

/* Whether the writer has output left. If so, the loop turns again when it has written some. */
bool cli_output_pending(void);

/* Returns `status`, or a failure if stdout could not be written. */
int cli_output_finish(int status);

#endif
