#include "transport/openssh/command.h"

#include "base/shell.h"

static void add_pair(struct mb_strv *argv, const char *flag, const char *value)
{
    mb_strv_add(argv, flag);
    mb_strv_add(argv, value);
}

static void add_number(struct mb_strv *argv, const char *keyword, unsigned value)
{
    mb_strv_add(argv, "-o");
    mb_strv_adopt(argv, mb_format("%s=%u", keyword, value));
}

/* Quoted for ssh_config. Only with `tokens` does a percent sign keep its meaning. */
static void add_paths(struct mb_strv *argv, const char *keyword, const char *const *paths,
                      size_t count, bool tokens)
{
    struct mb_buf option = {0};

    mb_buf_printf(&option, "%s=%s", keyword, count ? "" : "none");
    for (size_t i = 0; i < count; i++) {
        mb_buf_add_str(&option, i ? " \"" : "\"");
        for (const char *at = paths[i]; *at; at++) {
            if (strchr(tokens ? "\"\\" : "%\"\\", *at))
                mb_buf_add_char(&option, *at == '%' ? '%' : '\\');
            mb_buf_add_char(&option, *at);
        }
        mb_buf_add_char(&option, '"');
    }
    mb_strv_add(argv, "-o");
    mb_strv_adopt(argv, mb_buf_take(&option));
}

/* With $HOME moved, ssh is told each file that we would use, since it looks in the old home. */
static void add_known_hosts(struct mb_strv *argv, const struct mb_connection *connection)
{
    const struct mb_ssh_settings *settings = &connection->ssh->settings;
    bool moved = connection->transports->ssh->account.home_is_moved;

    if (connection->endpoint.known_hosts || (moved && !settings->undecided))
        add_paths(argv, "UserKnownHostsFile", (const char *const *)settings->user_known_hosts.items,
                  settings->user_known_hosts.count, false);
}

static void add_keys(struct mb_strv *argv, const struct mb_connection *connection)
{
    const struct mb_ssh_settings *settings = &connection->ssh->settings;
    const char *given = connection->endpoint.private_key;
    bool moved = connection->transports->ssh->account.home_is_moved;

    /* A Match line may change what a token stands for, so ssh expands them. */
    if (given)
        add_paths(argv, "IdentityFile", &given, 1, !mb_streq(given, settings->private_key));
    for (size_t i = 0; moved && i < settings->identities.count; i++) {
        const char *path = settings->identities.items[i];
        if (!mb_streq(path, settings->private_key))
            add_paths(argv, "IdentityFile", &path, 1, false);
    }
}

/* ssh keeps the first value of an option. From ssh_args to the extra ones, the order is Ansible's.
 */
static void add_options(struct mb_strv *argv, const struct mb_stream *stream, bool verbose)
{
    const struct mb_endpoint *endpoint = &stream->connection->endpoint;
    const struct mb_ssh_host *host = stream->connection->ssh;

    /* An open master connection is used, but none is started: it would outlive us. */
    add_pair(argv, "-o", "ControlMaster=no");
    add_known_hosts(argv, stream->connection);
    mb_strv_add_all(argv, &host->leading_words);
    if (endpoint->port)
        add_number(argv, "Port", endpoint->port);
    if (endpoint->user)
        add_pair(argv, "-l", endpoint->user);
    if (endpoint->skip_host_key_check)
        add_pair(argv, "-o", "StrictHostKeyChecking=no");
    add_keys(argv, stream->connection);
    /* ssh would count the time that the user takes to answer a jump host. Our deadline does not. */
    if (mb_ssh_is_direct(&host->settings))
        add_number(argv, "ConnectTimeout", host->settings.timeout);
    mb_strv_add_all(argv, &host->extra_words);
    if (stream->probe_interval) {
        add_number(argv, "ServerAliveInterval", stream->probe_interval);
        add_number(argv, "ServerAliveCountMax", MB_PROBES);
    }
    /* Banners and notices would otherwise pass for the command's stderr. */
    add_pair(argv, "-o", verbose ? "LogLevel=INFO" : "LogLevel=ERROR");
    add_pair(argv, "-o", "NumberOfPasswordPrompts=1");
    if (host->config_file)
        add_pair(argv, "-F", host->config_file);
    add_pair(argv, "-e", "none");
    mb_strv_add(argv, stream->terminal ? "-tt" : "-T");
}

static void trace(const struct mb_connection *connection, const struct mb_strv *argv)
{
    mb_auto_buf struct mb_buf line = {0};

    mb_shell_join(&line, argv->items);
    mb_trace(connection, "SSH: EXEC %s ...", mb_buf_str(&line));
}

int mb_ssh_command(const struct mb_stream *stream, const char *mark, bool verbose,
                   struct mb_strv *argv, struct mb_error *err)
{
    const struct mb_endpoint *endpoint = &stream->connection->endpoint;
    char *program = mb_ssh_find_program(stream->connection, err);

    if (!program)
        return -1;
    mb_strv_adopt(argv, program);
    add_options(argv, stream, verbose);
    add_pair(argv, "--", endpoint->address ? endpoint->address : endpoint->name);
    trace(stream->connection, argv);
    mb_strv_adopt(argv, mb_format("printf %s; %s", mark, stream->command));
    return mb_strv_check(argv, err);
}
