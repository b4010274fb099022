#include "action/target.h"

#include "action/connection_names.h"
#include "action/resolver.h"
#include "base/shell.h"
#include "base/text.h"
#include "config/settings.h"
#include "template/template.h"

#include <pwd.h>
#include <unistd.h>

struct owned_target {
    struct mb_target target;
    struct mb_endpoint nominal; /* of a local target */
    struct mb_strv strings;
};

struct method {
    enum mb_setting user, password, executable, flags;
};

static const struct method methods[] = {
    [MB_BECOME_SUDO] = {MB_CFG_SUDO_USER, MB_CFG_SUDO_PASSWORD, MB_CFG_SUDO_EXE, MB_CFG_SUDO_FLAGS},
    [MB_BECOME_SU] = {MB_CFG_SU_USER, MB_CFG_SU_PASSWORD, MB_CFG_SU_EXE, MB_CFG_SU_FLAGS},
    [MB_BECOME_DOAS] = {MB_CFG_DOAS_USER, MB_CFG_DOAS_PASSWORD, MB_CFG_DOAS_EXE, MB_CFG_DOAS_FLAGS},
};

/* A become method's own form of a setting beats the common one from the same kind of place. */
static mb_waits const char *get_become_text(struct mb_resolver *resolver, enum mb_setting common,
                                            enum mb_setting own)
{
    const char *text = mb_resolver_variable(resolver, own);

    if (text)
        return *text ? text : NULL;
    text = mb_resolver_get_text(resolver, common);
    if (!resolver->variable && mb_config_is_set(resolver->config, own) &&
        mb_config_origin(resolver->config, own) >= mb_config_origin(resolver->config, common))
        return mb_resolver_get_text(resolver, own);
    return text;
}

/* A variable that modball does not honour must not fail the task. */
static mb_waits const char *unhonoured_variable(void *context, const char *name)
{
    struct mb_resolver *resolver = context;
    mb_auto_buf struct mb_buf text = {0};
    struct mb_error ignored;

    if (!resolver->scope || !mb_scope_has(resolver->scope, name))
        return NULL;
    json_auto_t *value = mb_template_variable(resolver->scope, name, &ignored);
    if (!value || json_is_null(value))
        return NULL;
    mb_json_add_str(&text, value);
    return mb_resolver_keep(resolver, mb_buf_take(&text));
}

static mb_waits void refuse_unsupported(struct mb_resolver *resolver)
{
    mb_config_warn_of_variables(resolver->config, unhonoured_variable, resolver);
    for (size_t index = MB_CFG_COUNT; index < mb_settings_count; index++) {
        const char *text = mb_resolver_variable(resolver, index);
        if (text && *text && mb_setting_parse(&mb_settings[index], text, NULL, resolver->err) < 0)
            mb_resolver_blame(resolver, resolver->variable);
    }
}

static mb_waits const char *get_ssh_extra_args(struct mb_resolver *resolver)
{
    const char *common = mb_resolver_get_text(resolver, MB_CFG_SSH_COMMON_ARGS);
    const char *extra = mb_resolver_get_text(resolver, MB_CFG_SSH_EXTRA_ARGS);

    if (common && extra)
        return mb_resolver_keep(resolver, mb_format("%s %s", common, extra));
    return common ? common : extra;
}

static mb_waits void resolve_login(struct mb_resolver *resolver, struct mb_endpoint *endpoint)
{
    endpoint->private_key = mb_resolver_get_path(resolver, MB_CFG_PRIVATE_KEY_FILE);
    endpoint->password = mb_resolver_get_text(resolver, MB_CFG_PASSWORD);
    endpoint->known_hosts = mb_resolver_get_text(resolver, MB_CFG_KNOWN_HOSTS);
    endpoint->ssh_config = mb_resolver_get_text(resolver, MB_CFG_SSH_CONFIG);
    endpoint->ssh_executable = mb_resolver_get_text(resolver, MB_CFG_SSH_EXECUTABLE);
    endpoint->ssh_args = mb_resolver_get_text(resolver, MB_CFG_SSH_ARGS);
    endpoint->ssh_extra_args = get_ssh_extra_args(resolver);
    endpoint->skip_host_key_check = !mb_resolver_get_number(resolver, MB_CFG_HOST_KEY_CHECKING);
    endpoint->timeout = mb_resolver_get_number(resolver, MB_CFG_TIMEOUT);
}

static mb_waits const char *get_by_variable(void *resolver, const char *variable)
{
    return mb_resolver_get_text(resolver,
                                (enum mb_setting)(mb_setting_of_variable(variable) - mb_settings));
}

static mb_waits void resolve_container(struct mb_resolver *resolver, const char *connection,
                                       struct mb_endpoint *endpoint)
{
    const struct mb_exec_tool *tool = mb_exec_tool_find(mb_short_plugin_name(connection));
    const struct mb_exec_variables variables = {get_by_variable, resolver};

    endpoint->timeout = mb_resolver_get_number(resolver, MB_CFG_TIMEOUT);
    if (resolver->failed)
        return;
    char *line = mb_exec_tool_line(tool, endpoint, &variables, resolver->err);
    resolver->failed |= !line;
    endpoint->exec_line = mb_resolver_keep(resolver, line);
}

/* Returns whether any of the three is given. */
static mb_waits bool resolve_address(struct mb_resolver *resolver, struct mb_endpoint *endpoint)
{
    const char *address = mb_resolver_get_text(resolver, MB_CFG_ADDRESS);

    endpoint->address = address ? address : endpoint->name;
    endpoint->port = mb_resolver_get_number(resolver, MB_CFG_REMOTE_PORT);
    endpoint->user = mb_resolver_get_text(resolver, MB_CFG_REMOTE_USER);
    return address || endpoint->port || endpoint->user;
}

/* A local connection uses none of these, so one that cannot be evaluated is no failure. As in
 * Ansible, it does not look at the `port` keyword. */
static mb_waits void resolve_nominal(const struct mb_resolver *resolver, struct owned_target *owned)
{
    struct mb_target_keywords keywords = {.remote_user = resolver->keywords->remote_user};
    struct mb_resolver lenient = *resolver;
    struct mb_error ignored;

    lenient.keywords = &keywords;
    lenient.err = &ignored;
    owned->nominal = owned->target.endpoint;
    resolve_address(&lenient, &owned->nominal);
}

static mb_waits void resolve_endpoint(struct mb_resolver *resolver, const char *host,
                                      struct mb_endpoint *endpoint)
{
    const char *connection = mb_resolver_get_text(resolver, MB_CFG_CONNECTION);
    bool chosen = resolver->variable || mb_config_is_set(resolver->config, MB_CFG_CONNECTION);

    if (connection && mb_parse_connection(connection, &endpoint->kind, resolver->err) < 0)
        mb_resolver_blame(resolver, resolver->variable);
    endpoint->name = endpoint->address = mb_resolver_keep(resolver, strdup(host));
    if (endpoint->kind == MB_TRANSPORT_LOCAL)
        return;
    /* An inventory that only lists localhost has not said to log in to it. */
    if (!resolve_address(resolver, endpoint) && !chosen && mb_streq(host, "localhost"))
        endpoint->kind = MB_TRANSPORT_LOCAL;
    else if (endpoint->kind == MB_TRANSPORT_EXEC)
        resolve_container(resolver, connection, endpoint);
    else
        resolve_login(resolver, endpoint);
}

/* A login that ssh_config decides is not known here, so it never counts as the same user. */
static bool logs_in_as(const struct mb_endpoint *endpoint, const char *user)
{
    struct passwd entry, *found;
    char room[4096];

    if (endpoint->kind != MB_TRANSPORT_LOCAL)
        return mb_streq(endpoint->user, user);
    return getpwuid_r(geteuid(), &entry, room, sizeof room, &found) == 0 && found &&
           mb_streq(found->pw_name, user);
}

static mb_waits void resolve_become(struct mb_resolver *resolver, struct mb_target *target)
{
    struct mb_become become = {.timeout =
                                   mb_config_number(resolver->config, MB_CFG_BECOME_TIMEOUT)};
    const char *name = mb_resolver_get_text(resolver, MB_CFG_BECOME_METHOD);

    if (resolver->failed)
        return;
    if (mb_parse_become_method(name ? name : "sudo", &become.method, resolver->err) < 0) {
        mb_resolver_blame(resolver, resolver->variable);
        return;
    }
    const struct method *method = &methods[become.method];
    if (!(become.user = get_become_text(resolver, MB_CFG_BECOME_USER, method->user)))
        become.user = "root";
    if (!mb_config_bool(resolver->config, MB_CFG_BECOME_ALLOW_SAME_USER) &&
        logs_in_as(&target->endpoint, become.user))
        return;
    become.password = get_become_text(resolver, MB_CFG_BECOME_PASSWORD, method->password);
    become.executable = get_become_text(resolver, MB_CFG_BECOME_EXE, method->executable);
    become.flags = get_become_text(resolver, MB_CFG_BECOME_FLAGS, method->flags);
    target->become = become;
}

/* The Pythons to try: the one that the user says was discovered, or else their list. */
static mb_waits const char *get_candidates(struct mb_resolver *resolver)
{
    const char *name = mb_settings[MB_CFG_INTERPRETER_FALLBACK].variables[0];
    struct mb_buf words = {0};

    if (resolver->failed || !resolver->scope)
        return NULL;
    if (mb_scope_has(resolver->scope, MB_DISCOVERED_PYTHON))
        name = MB_DISCOVERED_PYTHON;
    else if (!mb_scope_has(resolver->scope, name))
        return NULL;

    json_auto_t *value = mb_template_variable(resolver->scope, name, resolver->err);
    if (!value)
        mb_resolver_blame(resolver, name);
    for (size_t i = 0; i < (json_is_array(value) ? json_array_size(value) : 1); i++) {
        const char *python = mb_resolver_text_of(
            resolver, name, json_is_array(value) ? json_array_get(value, i) : value);
        if (python) {
            mb_shell_quote(&words, python);
            mb_buf_add_char(&words, ' ');
        }
    }
    return mb_resolver_keep(resolver, mb_buf_take(&words));
}

static mb_waits void resolve_interpreter(struct mb_resolver *resolver, struct mb_target *target)
{
    static const char *const discovering[] = {"auto", "auto_silent", "auto_legacy",
                                              "auto_legacy_silent", NULL};

    target->interpreter = mb_resolver_get_text(resolver, MB_CFG_INTERPRETER);
    if (target->interpreter && !mb_one_of(target->interpreter, discovering))
        return;
    target->interpreter = "auto";
    target->candidates = get_candidates(resolver);
}

mb_waits struct mb_target *mb_target_resolve(const struct mb_config *config, const char *host,
                                             const struct mb_target_keywords *keywords,
                                             struct mb_scope *scope, struct mb_error *err)
{
    static const struct mb_target_keywords none = {0};
    struct owned_target *owned = calloc(1, sizeof *owned);

    if (!owned) {
        mb_fail_memory(err);
        return NULL;
    }
    struct mb_target *target = &owned->target;
    struct mb_resolver resolver = {config, keywords ? keywords : &none, scope, &owned->strings,
                                   .err = err};

    resolve_endpoint(&resolver, host, &target->endpoint);
    if (target->endpoint.kind == MB_TRANSPORT_LOCAL) {
        resolve_nominal(&resolver, owned);
        if (resolver.keywords->dir)
            target->endpoint.dir = mb_resolver_keep(&resolver, strdup(resolver.keywords->dir));
    }
    refuse_unsupported(&resolver);
    if (mb_resolver_get_number(&resolver, MB_CFG_BECOME))
        resolve_become(&resolver, target);
    resolve_interpreter(&resolver, target);
    target->shell = mb_resolver_get_text(&resolver, MB_CFG_EXECUTABLE);
    if (mb_streq(target->shell, "/bin/sh"))
        target->shell = NULL;
    target->remote_tmp = mb_resolver_get_text(&resolver, MB_CFG_REMOTE_TMP);
    target->carry_python = mb_resolver_get_path(&resolver, MB_CFG_CARRY_PYTHON);
    if (target->endpoint.kind != MB_TRANSPORT_LOCAL && target->endpoint.kind != MB_TRANSPORT_EXEC)
        target->retries = mb_resolver_get_number(&resolver, MB_CFG_SSH_RETRIES);
    target->heartbeat = mb_config_number(config, MB_CFG_HEARTBEAT);
    if (!resolver.failed)
        return target;
    mb_target_free(target);
    return NULL;
}

const struct mb_endpoint *mb_target_nominal(const struct mb_target *target)
{
    if (target->endpoint.kind != MB_TRANSPORT_LOCAL)
        return &target->endpoint;
    return &MB_CONTAINER(target, struct owned_target, target)->nominal;
}

void mb_target_free(struct mb_target *target)
{
    if (!target)
        return;
    struct owned_target *owned = MB_CONTAINER(target, struct owned_target, target);
    for (size_t i = 0; i < owned->strings.count; i++)
        explicit_bzero(owned->strings.items[i], strlen(owned->strings.items[i]));
    mb_strv_free(&owned->strings);
    free(owned);
}

bool mb_steers_target(const char *variable)
{
    return mb_setting_of_variable(variable) || strstr(variable, "discovered_interpreter_") ||
           (mb_after(variable, "ansible_") && mb_ends_with(variable, "_interpreter"));
}
