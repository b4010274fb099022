/* A transport carries byte streams to commands on a host: locally, through libssh2, through the
 * system's ssh, or through a container's tool. Everything runs on one libuv loop, and nothing here
 * blocks it.
 *
 * No event fires from within a call made here; each comes later, from the loop. Any function may be
 * called from within an event, mb_stream_close() and mb_connection_close() included.
 */
#ifndef MB_TRANSPORT_TRANSPORT_H
#define MB_TRANSPORT_TRANSPORT_H

#include "base/error.h"
#include "base/log.h"

#include <uv.h>

enum mb_transport_kind {
    MB_TRANSPORT_SSH, /* libssh2, unless the host needs what only OpenSSH does */
    MB_TRANSPORT_LIBSSH2,
    MB_TRANSPORT_OPENSSH,
    MB_TRANSPORT_LOCAL,
    MB_TRANSPORT_EXEC, /* a container or a chroot */
};

/* Where and how to log in. NULL or 0 leaves a setting to ssh_config, or to ssh's default. */
struct mb_endpoint {
    enum mb_transport_kind kind;
    const char *name;    /* the inventory's name for the host, for the trace */
    const char *address; /* what a user would give to ssh */
    unsigned port;
    const char *user;
    const char *password;
    const char *private_key;
    const char *known_hosts;
    const char *ssh_config; /* a file, or "none" */
    const char *ssh_executable;
    /* Options of ssh, as shell lines. As in Ansible, the first beat the settings above, and the
     * others (ssh_common_args and ssh_extra_args) give way to them. */
    const char *ssh_args, *ssh_extra_args;
    bool skip_host_key_check;
    unsigned timeout;      /* seconds to connect and log in */
    const char *dir;       /* where a local command starts */
    const char *exec_line; /* from mb_exec_tool_line() */
    bool exec_is_client;   /* the tool only talks to whatever runs the command */
};

/* A program that runs commands in containers. `name` is that of Ansible's connection, with or
 * without its collection; NULL if there is no such tool. */
const struct mb_exec_tool *mb_exec_tool_find(const char *name);

/* `get` gives the value in force for a variable such as ansible_docker_host, or NULL if it is
 * absent or empty. The value must last as long as the endpoint. */
struct mb_exec_variables {
    const char *(*get)(void *context, const char *variable);
    void *context;
};

/* The `exec_line` for an endpoint that has its address and user, for the caller to free. Sets
 * `exec_is_client`, and the user if the tool has a variable of its own for that. */
char *mb_exec_tool_line(const struct mb_exec_tool *tool, struct mb_endpoint *endpoint,
                        const struct mb_exec_variables *variables, struct mb_error *err);

/* How an answer is read. With none of these it is a line, which is shown as it is typed. */
enum {
    MB_PROMPT_SECRET = 1 << 0,
    MB_PROMPT_KEY = 1 << 1, /* one key, unseen; refused while the terminal is another job's */
    MB_PROMPT_TAKES_CTRL_C = 1 << 2, /* which then is the whole answer, "\3", and no signal */
};

/* Asks the user a question without blocking. `reply` is called once, later, from the loop, with
 * the answer (wiped on return) or with NULL if there is none to be had. `withdraw` takes back the
 * open question of that asker, and no reply follows. */
struct mb_prompter {
    /* Returns -1 if it cannot ask, and no reply follows. */
    int (*ask)(void *context, const char *question, unsigned how,
               void (*reply)(void *asker, const char *answer), void *asker);
    void (*withdraw)(void *context, void *asker);
    void *context;
};

/* What the connections of one run share: parsed ssh_config and known_hosts, keys and answers. */
struct mb_transports;

/* `log` and `prompter` are borrowed and may be NULL; with no prompter nothing is ever asked. */
struct mb_transports *mb_transports_new(uv_loop_t *loop, const struct mb_log *log,
                                        const struct mb_prompter *prompter, struct mb_error *err);

/* Has `ops` (transport/internal.h) carry every stream, unless it is NULL. */
struct mb_transport_ops;
void mb_transports_replace(struct mb_transports *transports, const struct mb_transport_ops *ops);

/* Call once every connection is closed and the loop has run dry. */
void mb_transports_free(struct mb_transports *transports);

/* One login, shared by its streams. It is made when a stream needs it, and again if it was lost. */
struct mb_connection;

/* Copies `endpoint`. */
struct mb_connection *mb_connection_new(struct mb_transports *transports,
                                        const struct mb_endpoint *endpoint, struct mb_error *err);

/* The logout follows once its streams are closed, and finishes on the loop within a deadline. */
void mb_connection_close(struct mb_connection *connection);

/* One running command, in a session of its own. */
struct mb_stream;

struct mb_stream_events {
    /* The login succeeded and the command was started. May be NULL. */
    void (*started)(void *owner);
    void (*output)(void *owner, bool is_stderr, const char *data, size_t len);
    /* All that was written has been sent. May be NULL. */
    void (*drained)(void *owner);
    /* The last event, after all output. `failure` is NULL if the command ended by itself, with
     * `status` its exit status or 128 plus its signal. The owner still closes the stream. */
    void (*ended)(void *owner, int status, const struct mb_error *failure);
};

/* `command` is a line for the login shell. With `terminal` it runs on a pseudo-terminal, where
 * stderr joins stdout and no escape character is special; but a container has pipes in any case, as
 * under Ansible. `events` is borrowed. */
struct mb_stream *mb_stream_open(struct mb_connection *connection, const char *command,
                                 bool terminal, const struct mb_stream_events *events, void *owner,
                                 struct mb_error *err);

/* For a command that has no heartbeat of its own; call it straight after opening. An SSH server is
 * then asked for signs of life, and the stream fails if it gives none for about that long. */
void mb_stream_keep_alive(struct mb_stream *stream, unsigned seconds);

/* Queues a copy of `data`, also before the command has started. A failure comes as `ended`. */
void mb_stream_write(struct mb_stream *stream, const void *data, size_t len);

/* How many bytes are queued. A large upload waits for `drained` when this grows. */
size_t mb_stream_backlog(const struct mb_stream *stream);

/* Gives the stream up, with whatever is still queued; no event follows. A command still running
 * sees its stdin end, or its terminal hung up. The rest leaves the loop within a deadline. */
void mb_stream_close(struct mb_stream *stream);

#endif
