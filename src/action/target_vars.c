#include "action/target_vars.h"

#include "action/target.h"

/* Ansible's, which is what a playbook expects to read. */
#define DEFAULT_TIMEOUT 10

static json_t *address(const struct mb_target *target)
{
    const struct mb_endpoint *endpoint = mb_target_nominal(target);

    return mb_json_string(endpoint->address ? endpoint->address : endpoint->name);
}

static json_t *user(const struct mb_target *target)
{
    return mb_json_string(mb_target_nominal(target)->user);
}

static json_t *port(const struct mb_target *target)
{
    unsigned number = mb_target_nominal(target)->port;

    return number ? json_integer(number) : json_null();
}

static json_t *password(const struct mb_target *target)
{
    return mb_json_string(target->endpoint.password);
}

static json_t *private_key(const struct mb_target *target)
{
    return mb_json_string(target->endpoint.private_key);
}

static json_t *timeout(const struct mb_target *target)
{
    return json_integer(target->endpoint.timeout ? target->endpoint.timeout : DEFAULT_TIMEOUT);
}

static json_t *shell(const struct mb_target *target)
{
    return mb_json_string(target->shell ? target->shell : "/bin/sh");
}

/* A module is always a file on the host, and always a zip. */
static json_t *pipelining(const struct mb_target *target)
{
    (void)target;
    return json_false();
}

static json_t *compression(const struct mb_target *target)
{
    (void)target;
    return mb_json_string("ZIP_DEFLATED");
}

static const struct {
    const char *name;
    json_t *(*value)(const struct mb_target *target);
} variables[MB_TARGET_VAR_COUNT] = {
    {"ansible_host", address},
    {"ansible_ssh_host", address},
    {"ansible_user", user},
    {"ansible_ssh_user", user},
    {"ansible_port", port},
    {"ansible_ssh_port", port},
    {"ansible_password", password},
    {"ansible_ssh_pass", password},
    {"ansible_private_key_file", private_key},
    {"ansible_ssh_private_key_file", private_key},
    {"ansible_timeout", timeout},
    {"ansible_ssh_timeout", timeout},
    {"ansible_pipelining", pipelining},
    {"ansible_ssh_pipelining", pipelining},
    {"ansible_shell_executable", shell},
    {"ansible_module_compression", compression},
};

const char *mb_target_var_name(size_t index)
{
    return variables[index].name;
}

json_t *mb_target_var(const struct mb_target *target, size_t index)
{
    return variables[index].value(target);
}
