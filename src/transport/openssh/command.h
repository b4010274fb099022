/* The command line of ssh. */
#ifndef MB_TRANSPORT_OPENSSH_COMMAND_H
#define MB_TRANSPORT_OPENSSH_COMMAND_H

#include "transport/ssh.h"

/* Adds the words that run the stream's command on its host, after printing `mark` there. A
 * `verbose` ssh also prints banners and notices. */
int mb_ssh_command(const struct mb_stream *stream, const char *mark, bool verbose,
                   struct mb_strv *argv, struct mb_error *err);

#endif
