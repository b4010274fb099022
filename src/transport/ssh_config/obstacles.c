/* Which of a host's lines only OpenSSH can honour, or would serve better. */
#include "transport/ssh_config/resolver.h"

#include "base/text.h"
#include "transport/ssh_config/pattern.h"

#include <strings.h>
#include <sys/stat.h>

static bool is_ignored(struct mb_resolver *resolver, const struct mb_ssh_line *line)
{
    const char *list = mb_ssh_value(&resolver->selection, "IgnoreUnknown");
    mb_auto_free char *patterns = mb_resolver_made(resolver, strdup(list ? list : ""));
    mb_auto_free char *name = mb_resolver_made(resolver, strdup(line->name));

    /* A name with a dash is a flag of ssh. */
    if (!patterns || !name || *name == '-')
        return false;
    mb_lower(patterns);
    mb_lower(name);
    return mb_ssh_match_list(patterns, name);
}

static bool is_proxy(const struct mb_ssh_line *line)
{
    return mb_ssh_line_is(line, "ProxyJump") || mb_ssh_line_is(line, "ProxyCommand");
}

static bool takes_openssh(struct mb_resolver *resolver, const struct mb_ssh_line *line)
{
    if (!line->keyword)
        return !is_ignored(resolver, line);
    if (line->keyword->role != MB_SSH_FOREIGN)
        return mb_ssh_line_is(line, "Match");
    if (!line->keyword->off)
        return true;
    return line == mb_ssh_find(&resolver->selection, line->keyword->name) &&
           strcasecmp(line->args.items[0], line->keyword->off) != 0;
}

/* Someone who keeps a master connection open may have no other way in, past a one-time code. */
static void find_master(struct mb_resolver *resolver)
{
    const struct mb_ssh_line *line = mb_ssh_find(&resolver->selection, "ControlPath");
    struct mb_error ignored;
    struct stat info;
    mb_auto_free char *path =
        line ? mb_ssh_expand(&resolver->tokens, line->args.items[0], &ignored) : NULL;

    if (path && stat(path, &info) == 0 && S_ISSOCK(info.st_mode))
        mb_resolver_give_reason(resolver, &resolver->settings->preference,
                                "a master connection is open at ControlPath", line);
}

/* ssh refuses a keyword that it does not know under any Host, and only it can tell. */
static void find_stray_keyword(struct mb_resolver *resolver)
{
    for (size_t i = 0; i < resolver->config->count && !resolver->settings->obstacle; i++) {
        const struct mb_ssh_line *line = &resolver->config->lines[i];
        if (!line->keyword && !line->end && !is_ignored(resolver, line))
            mb_resolver_give_reason(resolver, &resolver->settings->preference, line->name, line);
    }
}

/* libssh2 offers keys first, and they may use up the tries that the password needs. */
static void find_password_first(struct mb_resolver *resolver)
{
    const struct mb_ssh_line *line = mb_ssh_find(&resolver->selection, "PreferredAuthentications");
    const char *list = line ? line->args.items[0] : "";
    const char *password = strstr(list, "password"), *questions = strstr(list, "keyboard-");

    if ((password && strstr(password, "publickey")) ||
        (questions && strstr(questions, "publickey")))
        mb_resolver_give_reason(resolver, &resolver->settings->preference,
                                "the order of PreferredAuthentications", line);
}

void mb_resolver_find_obstacles(struct mb_resolver *resolver)
{
    struct mb_ssh_settings *settings = resolver->settings;

    for (size_t i = 0; i < resolver->selection.count; i++) {
        const struct mb_ssh_line *line = resolver->selection.lines[i];
        const char *name = line->keyword ? line->keyword->name : line->name;
        if (takes_openssh(resolver, line)) {
            mb_resolver_give_reason(resolver, &settings->obstacle, name, line);
            settings->undecided |= mb_ssh_line_is(line, "Match");
            if (!settings->proxy && is_proxy(line))
                settings->proxy = line;
        } else if (!line->number && (!line->keyword || line->keyword->role != MB_SSH_TUNING)) {
            mb_resolver_give_reason(resolver, &settings->preference, name, line);
        }
    }
    find_master(resolver);
    find_stray_keyword(resolver);
    find_password_first(resolver);
}
