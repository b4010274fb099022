/* Questions for the user, on the controlling terminal. */
#ifndef MB_CLI_TERMINAL_PROMPT_H
#define MB_CLI_TERMINAL_PROMPT_H

#include "transport/transport.h"

/* A prompter that asks one question at a time, or NULL if there is no terminal. It is on the loop
 * only while a question is open. */
struct mb_prompter *cli_prompt_open(uv_loop_t *loop);

/* Shows a question that was waiting for earlier output, if that is written by now. Takes NULL. */
void cli_prompt_resume(struct mb_prompter *prompter);

/* Call after mb_transports_free(). Takes NULL. */
void cli_prompt_close(struct mb_prompter *prompter);

#endif
