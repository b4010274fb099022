#include "transport/ssh_config/settings.h"

#include "base/file.h"
#include "base/text.h"
#include "transport/internal.h"
#include "transport/ssh_config/pattern.h"
#include "transport/ssh_config/resolver.h"

#include <strings.h>
#include <unistd.h>

#define DEFAULT_PORT 22
#define SHELL_SYNTAX "'`\";&<>|(){}"

/* Whether ssh_args has the keyword, which then beats the endpoint's own setting. */
static bool is_overruled(const struct mb_resolver *resolver, const char *keyword)
{
    const struct mb_ssh_line *line = mb_ssh_find(&resolver->selection, keyword);

    return line && line->leads;
}

static void resolve_user(struct mb_resolver *resolver)
{
    struct mb_ssh_settings *settings = resolver->settings;
    const struct mb_ssh_line *line = mb_ssh_find(&resolver->selection, "User");

    /* Any option beats the name in user@host. */
    if (line && (line->leads || (!line->number && !resolver->endpoint->user)))
        free(mb_take(&settings->user));
    settings->user_is_chosen = settings->user || line;
    if (settings->user)
        return;
    const char *name = line ? line->args.items[0] : resolver->tokens.account->name;
    /* OpenSSH 10 expands these, and earlier releases do not. */
    if (line && (strchr(name, '%') || strstr(name, "${")))
        mb_resolver_give_reason(resolver, &settings->preference, "a token in User", line);
    settings->user = mb_resolver_made(resolver, strdup(name));
}

static void resolve_destination(struct mb_resolver *resolver)
{
    static const struct mb_ssh_choice families[] = {
        {"any", AF_UNSPEC}, {"inet", AF_INET}, {"inet6", AF_INET6}, {NULL, 0}};
    struct mb_ssh_settings *settings = resolver->settings;
    const struct mb_endpoint *endpoint = resolver->endpoint;
    const struct mb_ssh_line *name = mb_ssh_find(&resolver->selection, "HostName");

    resolver->tokens.hostname = settings->host;
    /* The % in an IPv6 address starts its zone, not a token. */
    if (name && !strchr(name->args.items[0], ':'))
        settings->hostname = mb_resolver_expand(resolver, name, name->args.items[0]);
    if (!settings->hostname)
        settings->hostname =
            mb_resolver_made(resolver, strdup(name ? name->args.items[0] : settings->host));
    if (settings->hostname && !strchr(settings->hostname, '%'))
        mb_lower(settings->hostname);
    resolve_user(resolver);
    settings->port = endpoint->port && !is_overruled(resolver, "Port")
                         ? endpoint->port
                         : mb_resolver_number(resolver, "Port", DEFAULT_PORT);
    settings->timeout = endpoint->timeout && !is_overruled(resolver, "ConnectTimeout")
                            ? endpoint->timeout
                            : mb_resolver_duration(resolver, "ConnectTimeout");
    if (!settings->timeout)
        settings->timeout = MB_DEFAULT_TIMEOUT;
    settings->family =
        mb_resolver_choose(resolver, "AddressFamily", families, "any, inet or inet6", AF_UNSPEC);

    const char *alias = mb_ssh_value(&resolver->selection, "HostKeyAlias");
    resolver->tokens.original = settings->host;
    resolver->tokens.hostname = settings->hostname;
    resolver->tokens.user = settings->user;
    resolver->tokens.key_alias = alias ? alias : settings->host;
    resolver->tokens.port = settings->port;
}

static void add_path(struct mb_resolver *resolver, struct mb_strv *paths,
                     const struct mb_ssh_line *line, const char *text)
{
    mb_auto_free char *path =
        strcasecmp(text, "none") ? mb_resolver_expand(resolver, line, text) : NULL;

    if (path && !mb_strv_has(paths, path))
        mb_strv_add(paths, path);
}

static void add_files(struct mb_resolver *resolver, struct mb_strv *paths, const char *keyword,
                      const char *const *defaults)
{
    const struct mb_ssh_line *line = mb_ssh_find(&resolver->selection, keyword);

    for (const char *const *text = line ? (const char *const *)line->args.items : defaults; *text;
         text++)
        add_path(resolver, paths, line, *text);
}

static void resolve_host_key(struct mb_resolver *resolver)
{
    static const char *const user_files[] = {"~/.ssh/known_hosts", "~/.ssh/known_hosts2", NULL};
    static const char *const global_files[] = {MB_SSH_SYSTEM_DIR "/ssh_known_hosts",
                                               MB_SSH_SYSTEM_DIR "/ssh_known_hosts2", NULL};
    static const struct mb_ssh_choice policies[] = {{"ask", MB_CHECK_ASK},
                                                    {"yes", MB_CHECK_STRICT},
                                                    {"true", MB_CHECK_STRICT},
                                                    {"no", MB_CHECK_OFF},
                                                    {"false", MB_CHECK_OFF},
                                                    {"off", MB_CHECK_OFF},
                                                    {"accept-new", MB_CHECK_ACCEPT_NEW},
                                                    {NULL, 0}};
    struct mb_ssh_settings *settings = resolver->settings;
    const char *alias = mb_ssh_value(&resolver->selection, "HostKeyAlias");

    if (alias || settings->port == DEFAULT_PORT) {
        settings->key_name = mb_resolver_made(resolver, strdup(alias ? alias : settings->hostname));
    } else {
        settings->key_name =
            mb_resolver_made(resolver, mb_format("[%s]:%u", settings->hostname, settings->port));
        settings->portless_name = mb_resolver_made(resolver, strdup(settings->hostname));
    }
    if (settings->key_name)
        mb_lower(settings->key_name);
    if (resolver->endpoint->known_hosts)
        mb_strv_adopt(&settings->user_known_hosts, mb_expand_home(resolver->endpoint->known_hosts));
    else
        add_files(resolver, &settings->user_known_hosts, "UserKnownHostsFile", user_files);
    add_files(resolver, &settings->global_known_hosts, "GlobalKnownHostsFile", global_files);
    settings->checking =
        resolver->endpoint->skip_host_key_check && !is_overruled(resolver, "StrictHostKeyChecking")
            ? MB_CHECK_OFF
            : mb_resolver_choose(resolver, "StrictHostKeyChecking", policies,
                                 "yes, ask, accept-new or no", MB_CHECK_ASK);
    settings->hash_known_hosts = mb_resolver_flag(resolver, "HashKnownHosts", false);
    settings->min_rsa_bits = mb_resolver_number(resolver, "RequiredRSASize", 1024);
}

static void add_identity_lines(struct mb_resolver *resolver, bool leading)
{
    for (size_t i = 0; i < resolver->selection.count; i++) {
        const struct mb_ssh_line *line = resolver->selection.lines[i];
        if (mb_ssh_line_is(line, "IdentityFile") && line->leads == leading)
            add_path(resolver, &resolver->settings->identities, line, line->args.items[0]);
    }
}

/* Ansible hands this path to ssh as an IdentityFile, so it may hold tokens. */
static void add_private_key(struct mb_resolver *resolver, const char *path)
{
    static const struct mb_ssh_line origin = {.path = "the private key's path"};
    struct mb_ssh_settings *settings = resolver->settings;

    settings->private_key = mb_is_file(path) ? mb_resolver_made(resolver, strdup(path))
                                             : mb_resolver_expand(resolver, &origin, path);
    if (settings->private_key)
        mb_strv_add(&settings->identities, settings->private_key);
}

static void resolve_identities(struct mb_resolver *resolver)
{
    static const char *const defaults[] = {"~/.ssh/id_rsa",
                                           "~/.ssh/id_ecdsa",
                                           "~/.ssh/id_ecdsa_sk",
                                           "~/.ssh/id_ed25519",
                                           "~/.ssh/id_ed25519_sk",
                                           "~/.ssh/id_dsa",
                                           NULL};
    struct mb_ssh_settings *settings = resolver->settings;

    add_identity_lines(resolver, true);
    if (resolver->endpoint->private_key)
        add_private_key(resolver, resolver->endpoint->private_key);
    else if (!mb_ssh_find(&resolver->selection, "IdentityFile"))
        add_files(resolver, &settings->identities, "IdentityFile", defaults);
    add_identity_lines(resolver, false);
    settings->identities_only = mb_resolver_flag(resolver, "IdentitiesOnly", false);
}

static void resolve_agent(struct mb_resolver *resolver)
{
    const struct mb_ssh_line *line = mb_ssh_find(&resolver->selection, "IdentityAgent");
    const char *value = line ? line->args.items[0] : "SSH_AUTH_SOCK";

    if (mb_streq(value, "SSH_AUTH_SOCK") || (value[0] == '$' && value[1] != '{')) {
        const char *path = getenv(value + (value[0] == '$'));
        if (path && *path)
            resolver->settings->agent = mb_resolver_made(resolver, strdup(path));
    } else if (!mb_streq(value, "none")) {
        resolver->settings->agent = mb_resolver_expand(resolver, line, value);
    }
}

static bool may_try(struct mb_resolver *resolver, const char *keyword, bool otherwise,
                    const char *method)
{
    const char *preferred = mb_ssh_value(&resolver->selection, "PreferredAuthentications");

    return mb_resolver_flag(resolver, keyword, otherwise) &&
           (!preferred || mb_ssh_match_list(preferred, method));
}

static void resolve_methods(struct mb_resolver *resolver)
{
    struct mb_ssh_settings *settings = resolver->settings;
    const struct mb_ssh_selection *selection = &resolver->selection;

    settings->batch = mb_resolver_flag(resolver, "BatchMode", false);
    settings->try_keys = may_try(resolver, "PubkeyAuthentication", true, "publickey");
    settings->try_password = may_try(resolver, "PasswordAuthentication", true, "password");
    settings->try_interactive =
        may_try(resolver, "KbdInteractiveAuthentication", true, "keyboard-interactive");
    settings->try_gssapi = may_try(resolver, "GSSAPIAuthentication", false, "gssapi-with-mic");
    settings->kex = mb_ssh_value(selection, "KexAlgorithms");
    settings->ciphers = mb_ssh_value(selection, "Ciphers");
    settings->macs = mb_ssh_value(selection, "MACs");
    settings->host_key_algorithms = mb_ssh_value(selection, "HostKeyAlgorithms");
    settings->key_algorithms = mb_ssh_value(selection, "PubkeyAcceptedAlgorithms");
}

/* SendEnv lines add up, and a pattern with a leading - takes back the earlier ones it matches. */
static void collect_sent_names(const struct mb_ssh_line *line, struct mb_strv *patterns)
{
    for (char **arg = line->args.items; *arg; arg++) {
        for (size_t i = 0; **arg == '-' && i < patterns->count; i++) {
            if (mb_ssh_match_list(*arg + 1, patterns->items[i]))
                patterns->items[i][0] = '\0';
        }
        if (**arg != '-')
            mb_strv_add(patterns, *arg);
    }
}

static void resolve_env(struct mb_resolver *resolver)
{
    const struct mb_ssh_line *set = mb_ssh_find(&resolver->selection, "SetEnv");
    struct mb_strv *env = &resolver->settings->env;
    mb_auto_strv struct mb_strv patterns = {0};

    for (size_t i = 0; i < resolver->selection.count; i++) {
        if (mb_ssh_line_is(resolver->selection.lines[i], "SendEnv"))
            collect_sent_names(resolver->selection.lines[i], &patterns);
    }
    for (char **pair = environ; patterns.count && pair && *pair; pair++) {
        mb_auto_free char *name = mb_resolver_made(resolver, strndup(*pair, strcspn(*pair, "=")));
        if (name && *name && strchr(*pair, '=') && mb_ssh_match_words(&patterns, name))
            mb_strv_add(env, *pair);
    }
    env->failed |= patterns.failed;
    for (size_t i = 0; set && i < set->args.count; i++) {
        if (strchr(set->args.items[i], '='))
            mb_strv_add(env, set->args.items[i]);
        else
            mb_resolver_reject(resolver, set, "NAME=VALUE");
    }
}

/* ssh pastes %h and %r, unquoted, into ProxyCommand and Match exec. Only since 9.6 does it refuse
 * such names itself. */
static void check_name(struct mb_resolver *resolver, const char *what, const char *name,
                       const char *banned)
{
    for (const char *at = name; at && *at && !resolver->failed; at++) {
        if ((unsigned char)*at < ' ' || strchr(banned, *at) || mb_after(at, " -"))
            resolver->failed = mb_fail(resolver->err, MB_ERR_INPUT,
                                       "the %s '%s' holds a character that a shell would act on; "
                                       "check the inventory and delegate_to",
                                       what, name);
    }
}

static void split_address(struct mb_resolver *resolver)
{
    const struct mb_endpoint *endpoint = resolver->endpoint;
    const char *address = endpoint->address ? endpoint->address : endpoint->name;
    const char *at = address ? strrchr(address, '@') : NULL;

    if (!address || !*(at ? at + 1 : address)) {
        resolver->failed = mb_fail(resolver->err, MB_ERR_INPUT, "the host's address is empty");
        return;
    }
    resolver->settings->host = mb_resolver_made(resolver, strdup(at ? at + 1 : address));
    if (endpoint->user)
        resolver->settings->user = mb_resolver_made(resolver, strdup(endpoint->user));
    else if (at)
        resolver->settings->user =
            mb_resolver_made(resolver, strndup(address, (size_t)(at - address)));
    check_name(resolver, "address", resolver->settings->host, SHELL_SYNTAX " $\\");
    check_name(resolver, "user name", resolver->settings->user, SHELL_SYNTAX);
}

int mb_ssh_settings_init(struct mb_ssh_settings *settings, const struct mb_endpoint *endpoint,
                         const struct mb_ssh_config *options, const struct mb_ssh_config *config,
                         const struct mb_ssh_account *account, struct mb_error *err)
{
    static void (*const steps[])(struct mb_resolver *) = {
        resolve_destination, resolve_host_key, resolve_identities,         resolve_agent,
        resolve_methods,     resolve_env,      mb_resolver_find_obstacles,
    };
    struct mb_resolver resolver = {.settings = settings,
                                   .endpoint = endpoint,
                                   .config = config,
                                   .tokens.account = account,
                                   .err = err};

    split_address(&resolver);
    resolver.failed = resolver.failed ||
                      mb_ssh_config_select(options, settings->host, &resolver.selection, err) < 0 ||
                      mb_ssh_config_select(config, settings->host, &resolver.selection, err) < 0;
    for (size_t i = 0; i < MB_COUNT(steps) && !resolver.failed; i++)
        steps[i](&resolver);
    free(resolver.selection.lines);
    if (resolver.failed)
        return -1;
    if (settings->user_known_hosts.failed || settings->global_known_hosts.failed ||
        settings->identities.failed || settings->env.failed)
        return mb_fail_memory(err);
    return 0;
}

void mb_ssh_settings_free(struct mb_ssh_settings *settings)
{
    free(settings->host);
    free(settings->hostname);
    free(settings->user);
    free(settings->key_name);
    free(settings->portless_name);
    mb_strv_free(&settings->user_known_hosts);
    mb_strv_free(&settings->global_known_hosts);
    mb_strv_free(&settings->identities);
    free(settings->private_key);
    free(settings->agent);
    mb_strv_free(&settings->env);
    free(settings->obstacle);
    free(settings->preference);
    *settings = (struct mb_ssh_settings){0};
}
