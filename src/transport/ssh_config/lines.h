/* Adding lines to a config, which the readers of files and of options both do. */
#ifndef MB_TRANSPORT_SSH_CONFIG_LINES_H
#define MB_TRANSPORT_SSH_CONFIG_LINES_H

#include "transport/ssh_config/ssh_config.h"

#define MB_SSH_BLANKS " \t\f"

/* A line with no values, valid until the next is added. `path` is borrowed. */
struct mb_ssh_line *mb_ssh_config_new_line(struct mb_ssh_config *config, const char *name,
                                           size_t len, const char *path, struct mb_error *err);

/* `text` is "Keyword value" or "Keyword=value". */
int mb_ssh_config_add_line(struct mb_ssh_config *config, const char *text, const char *path,
                           size_t number, struct mb_error *err);

#endif
