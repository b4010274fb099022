/* log_path: a copy of all that the command says, in the form of Ansible's log. */
#ifndef MB_CLI_TERMINAL_LOGFILE_H
#define MB_CLI_TERMINAL_LOGFILE_H

#include "base/error.h"

/* Appends to the file from now until the process ends. */
int cli_logfile_open(const char *path, struct mb_error *err);

/* Does nothing unless a file is open. A line is written once it is whole. */
void cli_logfile_add(const char *text, size_t len);

#endif
