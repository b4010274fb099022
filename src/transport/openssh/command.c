#include "transport/openssh/command.h"

#include "base/file.h"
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

/* Quoted for ssh_config, so that a space or a percent sign in a path stays what it is. */
static void add_paths(struct mb_strv *argv, const char *keyword, char *const *paths, size_t count)
{
    struct mb_buf option = {0};

    mb_buf_printf(&option, "%s=%s", keyword, count ? "" : "none");
    for (size_t i = 0; i < count; i++) {
        mb_buf_add_str(&option, i ? " \"" : "\"");
        for (const char *at = paths[i]; *at; at++) {
            if (strchr("%\"\\", *at))
                mb_buf_add_char(&option, *at == '%' ? '%' : '\\');
            mb_buf_add_char(&option, *at);
        }
        mb_buf_add_char(&option, '"');
    }
    mb_strv_add(argv, "-o");
    mb_strv_adopt(argv, mb_buf_take(&option));
}

/* With $HOME moved, ssh is told each file that we would use, since it looks in the old home. */
static void add_files(struct mb_strv *argv, const struct mb_connection *connection)
{
    const struct mb_ssh_settings *settings = &connection->ssh->settings;
    bool moved = connection->transports->ssh->account.home_is_moved;
    size_t keys = moved ? settings->identities.count : connection->endpoint.private_key != NULL;

    for (size_t i = 0; i < keys; i++)
        add_paths(argv, "IdentityFile", &settings->identities.items[i], 1);
    if (connection->endpoint.known_hosts || (moved && !settings->undecided))
        add_paths(argv, "UserKnownHostsFile", settings->user_known_hosts.items,
                  settings->user_known_hosts.count);
}

/* ssh keeps the first value of an option, and the last of a flag. */
static void add_options(struct mb_strv *argv, const struct mb_stream *stream, bool talkative)
{
    const struct mb_endpoint *endpoint = &stream->connection->endpoint;
    const struct mb_ssh_host *host = stream->connection->ssh;

    /* An open master connection is used, but none is started: it would outlive us. */
    add_pair(argv, "-o", "ControlMaster=no");
    if (endpoint->port)
        add_number(argv, "Port", endpoint->port);
    if (endpoint->user)
        add_pair(argv, "-l", endpoint->user);
    if (endpoint->skip_host_key_check)
        add_pair(argv, "-o", "StrictHostKeyChecking=no");
    add_files(argv, stream->connection);
    /* ssh would count the time that the user takes to answer a jump host. Our deadline does not. */
    if (!host->settings.proxy && !host->settings.undecided)
        add_number(argv, "ConnectTimeout", host->settings.timeout);
    mb_strv_add_all(argv, &host->option_words);
    if (stream->probe_interval) {
        add_number(argv, "ServerAliveInterval", stream->probe_interval);
        add_number(argv, "ServerAliveCountMax", MB_PROBES);
    }
    /* Banners and notices would otherwise pass for the command's stderr. */
    add_pair(argv, "-o", talkative ? "LogLevel=INFO" : "LogLevel=ERROR");
    add_pair(argv, "-o", "NumberOfPasswordPrompts=1");
    if (host->config_file)
        add_pair(argv, "-F", host->config_file);
    add_pair(argv, "-e", "none");
    mb_strv_add(argv, stream->terminal ? "-tt" : "-T");
}

static void trace(const struct mb_connection *connection, const struct mb_strv *argv)
{
    mb_auto_buf struct mb_buf line = {0};

    for (size_t i = 0; i < argv->count; i++) {
        mb_buf_add_char(&line, ' ');
        mb_shell_quote(&line, argv->items[i]);
    }
    mb_trace(connection, "SSH: EXEC%s ...", mb_buf_str(&line));
}

int mb_ssh_command(const struct mb_stream *stream, const char *mark, bool talkative,
                   struct mb_strv *argv, struct mb_error *err)
{
    const struct mb_endpoint *endpoint = &stream->connection->endpoint;
    const char *name = endpoint->ssh_executable ? endpoint->ssh_executable : "ssh";
    mb_auto_free char *expanded = mb_expand_home(name);
    char *program = expanded ? mb_find_program(expanded) : NULL;

    if (!program)
        return mb_fail(err, MB_ERR_UNREACHABLE,
                       "this host needs OpenSSH (-vvv says why), but there is no program '%s'; "
                       "install openssh-client, or set ansible_ssh_executable",
                       name);
    mb_strv_adopt(argv, program);
    add_options(argv, stream, talkative);
    add_pair(argv, "--", endpoint->address ? endpoint->address : endpoint->name);
    trace(stream->connection, argv);
    mb_strv_adopt(argv, mb_format("printf %s; %s", mark, stream->command));
    return mb_strv_check(argv, err);
}
