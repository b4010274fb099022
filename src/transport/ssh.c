#include "transport/ssh.h"

#include "base/file.h"
#include "base/shell.h"

/* Seconds of retries at a server that hangs up without a word, and at one that says it is busy. */
#define SILENT_PATIENCE 5
#define BUSY_PATIENCE 60

struct loaded_config {
    struct mb_ssh_config config;
    struct mb_error failure;     /* kept, to tell each host that needs the file */
    char *stand_in;              /* the one file that comes nearest to the default ones */
    struct loaded_config *older; /* the version that this one replaced, which hosts borrow from */
};

static void free_config(void *value)
{
    struct loaded_config *loaded = value;

    if (loaded->older)
        free_config(loaded->older);
    mb_ssh_config_free(&loaded->config);
    free(loaded->stand_in);
    free(loaded);
}

static int read_default_files(struct loaded_config *loaded, const char *user_dir)
{
    mb_auto_free char *path = mb_path_join(user_dir, "config");
    struct mb_error *err = &loaded->failure;
    bool has_system = mb_is_file(MB_SSH_SYSTEM_CONFIG);

    if (!path)
        return mb_fail_memory(err);
    mb_ssh_config_watch(&loaded->config, path);
    bool has_own = mb_is_file(path);
    if (has_own && mb_ssh_config_check_owner(path, err) < 0)
        return -1;
    if (!(loaded->stand_in = strdup(has_own ? path : has_system ? MB_SSH_SYSTEM_CONFIG : "none")))
        return mb_fail_memory(err);
    if (has_own && mb_ssh_config_read(&loaded->config, path, user_dir, err) < 0)
        return -1;
    if (!has_system)
        return 0;
    return mb_ssh_config_read(&loaded->config, MB_SSH_SYSTEM_CONFIG, MB_SSH_SYSTEM_DIR, err);
}

/* `file` is a path, "none", or "" for the default files. */
static const struct loaded_config *load_config(struct mb_ssh_shared *shared, const char *file,
                                               struct mb_error *err)
{
    struct loaded_config *loaded = mb_table_get(&shared->configs, file);

    if (!loaded || !mb_ssh_config_is_current(&loaded->config)) {
        struct loaded_config *older = loaded;
        mb_auto_free char *user_dir = mb_path_join(shared->account.home, ".ssh");
        loaded = user_dir ? calloc(1, sizeof *loaded) : NULL;
        if (!loaded || mb_table_set(&shared->configs, file, loaded, err) < 0) {
            free(loaded);
            return mb_fail_memory_null(err);
        }
        loaded->older = older;
        if (!*file)
            (void)read_default_files(loaded, user_dir);
        else if (!mb_streq(file, "none"))
            (void)mb_ssh_config_read(&loaded->config, file, user_dir, &loaded->failure);
    }
    if (loaded->failure.code == MB_OK)
        return loaded;
    *err = loaded->failure;
    return NULL;
}

static int add_options(struct mb_ssh_host *host, const char *line, bool leading, const char **file,
                       struct mb_error *err)
{
    struct mb_strv *words = leading ? &host->leading_words : &host->extra_words;

    if (line && mb_shell_split(line, false, words, err) < 0)
        return mb_fail_within(err, "ssh_args");
    return mb_ssh_config_add_options(&host->options, words, leading, file, err);
}

static int init_host(struct mb_ssh_host *host, const struct mb_endpoint *endpoint,
                     struct mb_ssh_shared *shared, struct mb_error *err)
{
    const char *named = NULL;

    mb_list_init(&host->sessions);
    if (add_options(host, endpoint->ssh_args, true, &named, err) < 0 ||
        add_options(host, endpoint->ssh_extra_args, false, &named, err) < 0)
        return -1;
    if (!named)
        named = endpoint->ssh_config;
    if (named && !(host->config_file = mb_expand_home(named)))
        return mb_fail_memory(err);
    const struct loaded_config *loaded = load_config(shared, named ? host->config_file : "", err);
    if (!loaded)
        return -1;
    /* ssh takes no notice of $HOME, and would read another file than we did. */
    if (!named && shared->account.home_is_moved && !(host->config_file = strdup(loaded->stand_in)))
        return mb_fail_memory(err);
    return mb_ssh_settings_init(&host->settings, endpoint, &host->options, &loaded->config,
                                &shared->account, err);
}

void mb_ssh_host_free(struct mb_ssh_host *host)
{
    if (!host)
        return;
    mb_ssh_settings_free(&host->settings);
    mb_ssh_config_free(&host->options);
    mb_strv_free(&host->leading_words);
    mb_strv_free(&host->extra_words);
    free(host->config_file);
    free(host);
}

static int share(struct mb_transports *transports, struct mb_error *err)
{
    if (transports->ssh)
        return 0;
    mb_auto_free struct mb_ssh_shared *shared = calloc(1, sizeof *shared);
    if (!shared)
        return mb_fail_memory(err);
    if (mb_ssh_account_init(&shared->account, err) < 0)
        return -1;
    mb_answers_init(&shared->answers, transports->prompter);
    transports->ssh = mb_take(&shared);
    return 0;
}

void mb_ssh_shared_free(struct mb_ssh_shared *shared)
{
    if (!shared)
        return;
    mb_libssh2_free_shared(shared);
    mb_table_free(&shared->configs, free_config);
    mb_table_free(&shared->gates, free);
    mb_table_free(&shared->switch_reasons, free);
    mb_answers_free(&shared->answers);
    mb_ssh_account_free(&shared->account);
    free(shared);
}

int mb_ssh_switch(struct mb_connection *connection, const char *reason, struct mb_error *err)
{
    if (connection->endpoint.kind == MB_TRANSPORT_LIBSSH2)
        return mb_fail(err, MB_ERR_UNREACHABLE,
                       "the libssh2 transport cannot serve this host: %s; use -c ssh or -c openssh",
                       reason);
    mb_trace(connection, "SSH: switching to OpenSSH: %s", reason);
    connection->ssh->uses_openssh = true;
    return 0;
}

/* Why the host's settings alone call for OpenSSH, or NULL. */
static const char *reason_to_switch(const struct mb_connection *connection)
{
    const struct mb_ssh_settings *settings = &connection->ssh->settings;
    const char *program = connection->endpoint.ssh_executable;

    if (settings->obstacle)
        return settings->obstacle;
    if (connection->endpoint.kind == MB_TRANSPORT_LIBSSH2)
        return NULL;
    return program && !mb_streq(program, "ssh") ? "ssh_executable is set" : settings->preference;
}

const struct mb_transport_ops *mb_ssh_choose(struct mb_connection *connection, struct mb_error *err)
{
    if (!connection->ssh) {
        if (share(connection->transports, err) < 0)
            return NULL;
        if (!(connection->ssh = calloc(1, sizeof *connection->ssh)))
            return mb_fail_memory_null(err);
        if (init_host(connection->ssh, &connection->endpoint, connection->transports->ssh, err) <
            0) {
            mb_ssh_host_free(mb_take(&connection->ssh));
            /* As with ssh itself, bad settings mean that the host cannot be reached. */
            err->code = err->code == MB_ERR_MEMORY ? MB_ERR_MEMORY : MB_ERR_UNREACHABLE;
            return NULL;
        }
        connection->ssh->uses_openssh = connection->endpoint.kind == MB_TRANSPORT_OPENSSH;
    }
    const char *reason = connection->ssh->uses_openssh ? NULL : reason_to_switch(connection);
    if (reason && mb_ssh_switch(connection, reason, err) < 0)
        return NULL;
    return connection->ssh->uses_openssh ? &mb_openssh_ops : &mb_libssh2_ops;
}

static char *account_of(const struct mb_connection *connection)
{
    const struct mb_ssh_settings *settings = &connection->ssh->settings;

    return mb_format("%s@%s:%u", settings->user, settings->hostname, settings->port);
}

void mb_ssh_remember_switch(struct mb_connection *connection, const char *reason)
{
    struct mb_table *reasons = &connection->transports->ssh->switch_reasons;
    mb_auto_free char *account = account_of(connection);
    struct mb_error ignored;

    if (account && !mb_table_get(reasons, account))
        mb_table_adopt(reasons, account, strdup(reason), free, &ignored);
}

const char *mb_ssh_earlier_switch(const struct mb_connection *connection)
{
    mb_auto_free char *account = account_of(connection);

    return account ? mb_table_get(&connection->transports->ssh->switch_reasons, account) : NULL;
}

char *mb_ssh_find_program(const struct mb_connection *connection, struct mb_error *err)
{
    const char *given = connection->endpoint.ssh_executable, *name = given ? given : "ssh";
    mb_auto_free char *expanded = mb_expand_home(name);
    char *program = expanded ? mb_find_program(expanded) : NULL;

    if (!program)
        mb_fail(err, MB_ERR_UNREACHABLE,
                "this host needs OpenSSH (-vvv says why), but there is no program '%s'; "
                "install openssh-client, or set ansible_ssh_executable",
                name);
    return program;
}

int mb_ssh_take_ticket(struct mb_connection *connection, struct mb_ticket *ticket,
                       void (*go)(void *owner), void *owner, struct mb_error *err)
{
    const struct mb_ssh_settings *settings = &connection->ssh->settings;
    struct mb_transports *transports = connection->transports;
    mb_auto_buf struct mb_buf address = {0};

    if (settings->proxy)
        mb_strv_join(&settings->proxy->args, " ", &address);
    else
        mb_buf_printf(&address, "%s:%u", settings->hostname, settings->port);
    if (mb_buf_check(&address, err) < 0)
        return -1;
    return mb_ticket_take(ticket, &transports->ssh->gates, transports->loop, mb_buf_str(&address),
                          go, owner, err);
}

bool mb_ssh_retry(struct mb_connection *connection, struct mb_ticket *ticket, bool busy)
{
    unsigned timeout = connection->ssh->settings.timeout;
    unsigned patience = busy                        ? BUSY_PATIENCE
                        : timeout < SILENT_PATIENCE ? timeout
                                                    : SILENT_PATIENCE;

    if (!mb_ticket_retry(ticket, patience))
        return false;
    mb_trace(connection, "SSH: the server turned the login away; trying again");
    return true;
}

bool mb_ssh_says_busy(const char *greeting)
{
    /* The wording changed in OpenSSH 9.8. */
    return greeting &&
           (strstr(greeting, "MaxStartups") || strstr(greeting, "Not allowed at this time"));
}

bool mb_ssh_is_password_prompt(const char *prompt)
{
    return strcasestr(prompt, "password") && !strcasestr(prompt, "new password") &&
           !strcasestr(prompt, "one-time password");
}

void mb_ssh_announce(const struct mb_connection *connection, const char *transport)
{
    const struct mb_ssh_settings *settings = &connection->ssh->settings;

    if (settings->undecided)
        mb_trace(connection, "ESTABLISH SSH CONNECTION FOR USER: %s (%s)",
                 settings->user_is_chosen ? settings->user : "None", transport);
    else
        mb_trace(connection, "ESTABLISH SSH CONNECTION FOR USER: %s (%s port %u, %s)",
                 settings->user, settings->hostname, settings->port, transport);
}
