#include "action/connection_names.h"

#include "base/text.h"

const char *mb_short_plugin_name(const char *name)
{
    static const char *const homes[] = {"ansible.builtin.", "ansible.legacy.",
                                        "community.general."};

    for (size_t i = 0; i < MB_COUNT(homes); i++)
        if (mb_after(name, homes[i]))
            return mb_after(name, homes[i]);
    return name;
}

int mb_parse_connection(const char *name, enum mb_transport_kind *kind, struct mb_error *err)
{
    static const char *const like_ssh[] = {"ssh", "smart", "paramiko", "paramiko_ssh", NULL};
    const char *plugin = mb_short_plugin_name(name);

    if (mb_one_of(plugin, like_ssh))
        *kind = MB_TRANSPORT_SSH;
    else if (mb_streq(plugin, "local"))
        *kind = MB_TRANSPORT_LOCAL;
    else if (mb_streq(name, "libssh2"))
        *kind = MB_TRANSPORT_LIBSSH2;
    else if (mb_streq(name, "openssh"))
        *kind = MB_TRANSPORT_OPENSSH;
    else if (mb_exec_tool_find(plugin))
        *kind = MB_TRANSPORT_EXEC;
    else
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "the connection '%s' is not supported; use ssh, libssh2, openssh, local, "
                       "docker, podman, kubectl, lxd, incus or chroot",
                       name);
    return 0;
}

int mb_parse_become_method(const char *name, enum mb_become_method *method, struct mb_error *err)
{
    static const char *const methods[] = {
        [MB_BECOME_SUDO] = "sudo", [MB_BECOME_SU] = "su", [MB_BECOME_DOAS] = "doas"};

    for (size_t i = 0; i < MB_COUNT(methods); i++) {
        if (mb_streq(mb_short_plugin_name(name), methods[i])) {
            *method = (enum mb_become_method)i;
            return 0;
        }
    }
    return mb_fail(err, MB_ERR_UNSUPPORTED,
                   "the become method '%s' is not supported; use sudo, su or doas", name);
}

int mb_check_plugin(enum mb_setting id, const char *value, struct mb_error *err)
{
    enum mb_transport_kind kind;
    enum mb_become_method method;

    if (id == MB_CFG_CONNECTION)
        return mb_parse_connection(value, &kind, err);
    return id == MB_CFG_BECOME_METHOD ? mb_parse_become_method(value, &method, err) : 0;
}
