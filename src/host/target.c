#include "host/target.h"

#include "base/shell.h"

#define DEFAULT_HEARTBEAT 120

#define AT(member) offsetof(struct mb_target, member)

/* Where a target's strings are: those of the login, and those that only tell links apart. */
static const size_t login_strings[] = {
    AT(endpoint.name),           AT(endpoint.address),        AT(endpoint.user),
    AT(endpoint.password),       AT(endpoint.private_key),    AT(endpoint.known_hosts),
    AT(endpoint.ssh_config),     AT(endpoint.ssh_executable), AT(endpoint.ssh_args),
    AT(endpoint.ssh_extra_args), AT(endpoint.exec_line),      AT(endpoint.dir),
};
static const size_t link_strings[] = {
    AT(become.user),  AT(become.password), AT(become.executable),
    AT(become.flags), AT(interpreter),     AT(remote_tmp),
    AT(carry_python), AT(shell),           AT(candidates),
};

#define STRING_COUNT (MB_COUNT(login_strings) + MB_COUNT(link_strings))

struct copy {
    struct mb_target target;
    size_t size;
    char text[];
};

static const char **string_at(const struct mb_target *target, size_t index)
{
    size_t logins = MB_COUNT(login_strings);
    size_t offset = index < logins ? login_strings[index] : link_strings[index - logins];

    return (const char **)(void *)((char *)target + offset);
}

struct mb_target *mb_target_copy(const struct mb_target *target)
{
    size_t size = sizeof(struct copy);

    for (size_t i = 0; i < STRING_COUNT; i++)
        size += *string_at(target, i) ? strlen(*string_at(target, i)) + 1 : 0;
    struct copy *copy = malloc(size);
    if (!copy)
        return NULL;
    copy->target = *target;
    copy->size = size;
    char *end = copy->text;
    for (size_t i = 0; i < STRING_COUNT; i++) {
        const char *original = *string_at(target, i);
        if (original) {
            *string_at(&copy->target, i) = end;
            end = stpcpy(end, original) + 1;
        }
    }
    return &copy->target;
}

void mb_target_discard(struct mb_target *copy)
{
    if (copy)
        explicit_bzero(copy, MB_CONTAINER(copy, struct copy, target)->size);
    free(copy);
}

static bool same_strings(const struct mb_target *a, const struct mb_target *b, size_t from,
                         size_t to)
{
    for (size_t i = from; i < to; i++)
        if (*string_at(a, i) != *string_at(b, i) && !mb_streq(*string_at(a, i), *string_at(b, i)))
            return false;
    return true;
}

bool mb_same_login(const struct mb_target *a, const struct mb_target *b)
{
    return a->endpoint.kind == b->endpoint.kind && a->endpoint.port == b->endpoint.port &&
           a->endpoint.skip_host_key_check == b->endpoint.skip_host_key_check &&
           same_strings(a, b, 0, MB_COUNT(login_strings));
}

bool mb_same_link(const struct mb_target *a, const struct mb_target *b)
{
    return a->become.method == b->become.method && a->heartbeat == b->heartbeat &&
           same_strings(a, b, MB_COUNT(login_strings), STRING_COUNT);
}

const char *mb_target_python(const struct mb_target *target)
{
    const char *chosen = target->interpreter;

    return mb_streq(chosen, "auto") || mb_streq(chosen, "stub") ? NULL : chosen;
}

enum mb_runner_preference mb_runner_preference_for(const struct mb_target *target,
                                                   enum mb_runner_preference preference)
{
    if (preference == MB_NEED_PYTHON && target->carry_python)
        return MB_NEED_PYTHON;
    if (preference == MB_NEED_STUB || mb_streq(target->interpreter, "stub"))
        return MB_NEED_STUB;
    return mb_target_python(target) && preference != MB_PREFER_STUB ? MB_NEED_PYTHON : preference;
}

unsigned mb_target_heartbeat(const struct mb_target *target)
{
    return target->heartbeat ? target->heartbeat : DEFAULT_HEARTBEAT;
}

void mb_target_add_command(struct mb_buf *out, const char *shell, const char *command)
{
    mb_buf_printf(out, "%s -c ", shell ? shell : "/bin/sh");
    mb_shell_quote(out, command);
}

void mb_target_login_files(const struct mb_target *target, struct mb_strv *paths)
{
    static const char of_login[] =
        "/etc/passwd /etc/group /etc/nsswitch.conf /etc/login.defs /etc/login.conf /etc/pam.d "
        "/etc/security /etc/security/limits.d /etc/environment /etc/default/locale "
        "/etc/locale.conf /etc/profile /etc/profile.d /etc/bash.bashrc /etc/bashrc /etc/zshenv "
        "/etc/zsh/zshenv ~/.profile ~/.bash_profile ~/.bash_login ~/.bashrc ~/.zshenv "
        "~/.pam_environment ~/.ssh/environment";
    static const char of_become[] =
        "/etc/sudoers /etc/sudoers.d /etc/sudo.conf /etc/doas.conf /usr/local/etc/sudoers "
        "/usr/local/etc/sudoers.d /usr/local/etc/doas.conf";
    bool becomes = target->become.method != MB_BECOME_NONE;

    if (becomes || target->shell || target->endpoint.kind != MB_TRANSPORT_LOCAL)
        mb_strv_split(paths, of_login, " ");
    if (becomes)
        mb_strv_split(paths, of_become, " ");
}

void mb_target_roots(const struct mb_target *target, struct mb_strv *roots)
{
    if (target->remote_tmp)
        mb_strv_add(roots, target->remote_tmp);
    else
        mb_strv_split(roots, "~/.ansible/tmp $TMPDIR /var/tmp /tmp", " ");
}
