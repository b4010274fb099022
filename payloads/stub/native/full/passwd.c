#include "native/full/passwd.h"

#include "native/path.h"
#include "native/probe.h"
#include "native/replace.h"

#include <unistd.h>

const struct account_editor *account_editor(void)
{
    return child_find_tool("useradd") && child_find_tool("usermod") && child_find_tool("groupadd")
               ? &editor_of_tools
               : &editor_of_files;
}

const char *passwd_field(const char *option)
{
    const char *text = arg_str(option);

    if (json_is_integer(arg_value(option)))
        return pool_format("%lld", (long long)arg_int(option));
    if (text && strpbrk(text, ":\n"))
        module_fail("%s cannot hold a colon or a line break", option);
    return text;
}

const char **passwd_split(const char *line)
{
    const char **fields = pool_adopt(calloc(SHADOW_FIELDS + 1, sizeof *fields));

    for (size_t i = 0; i < SHADOW_FIELDS; i++) {
        size_t len = strcspn(line, ":\n");
        fields[i] = pool_copy(line, len);
        line += len + (line[len] == ':');
    }
    return fields;
}

const char **passwd_shadow(const char *name)
{
    const char *prefix = pool_format("%s:", name);
    char **account = account_in_file(USERS, name);

    for (char **line = probe_lines("/etc/shadow"); *line; line++)
        if (mb_after(*line, prefix))
            return passwd_split(*line);
    return passwd_split(pool_format("%s%s", prefix, account ? account[SHADOW_PASSWORD] : ""));
}

bool passwd_lists(const char *members, const char *name)
{
    return words_have(pool_split(members, ","), name);
}

static mode_t home_mode(const char *mask)
{
    const char *settings = probe_file("/etc/login.defs");
    const char *mode = probe_value(settings, "HOME_MODE", " \t");

    if (mode && !mask)
        return (mode_t)strtol(mode, NULL, 8) & 07777;
    if (!mask)
        mask = probe_value(settings, "UMASK", " \t");
    return 0777 & ~(mode_t)strtol(mask ? mask : "022", NULL, 8);
}

void passwd_chown(const char *path, char *const *user)
{
    if (geteuid() == 0 && lchown(path, (uid_t)probe_number(user[ACCOUNT_ID]),
                                 (gid_t)probe_number(user[ACCOUNT_GROUP_ID])) < 0)
        module_fail_errno("chown failed on %s", path);
}

void passwd_write_for(char *const *user, const char *path, struct text contents, mode_t mode)
{
    replace_file(path, &(struct replacement){
                           .content = pool_json(mb_json_bytes(contents.data, contents.len)),
                           .mode = pool_json(json_integer(mode))});
    passwd_chown(path, user);
}

void passwd_check_links(const char *path, char *const *user)
{
    const char *parts[] = {path_parent(path), path};
    struct stat link, target;

    for (size_t i = 0; i < MB_COUNT(parts); i++)
        if (lstat(parts[i], &link) == 0 && S_ISLNK(link.st_mode) && link.st_uid != geteuid() &&
            link.st_uid != 0 && (stat(parts[i], &target) < 0 || target.st_uid != link.st_uid))
            module_fail("%s is a link to what %s does not own", parts[i], user[ACCOUNT_NAME]);
}

static void chown_entry(const struct path_walk *walk, const char *path, bool enters)
{
    (void)enters;
    passwd_chown(path, walk->context);
}

void passwd_make_home(const char *name, const struct account_change *change)
{
    const char *skeleton = change->skeleton ? change->skeleton : "/etc/skel";
    char **account = account_named(USERS, name);

    if (!account || path_exists(account[ACCOUNT_HOME]))
        return;
    /* It stays root's alone until it is full, so that the user can put no link in the way. */
    const char *home = path_absolute(account[ACCOUNT_HOME]);
    path_make_dirs(path_parent(home), NULL);
    if (mkdir(home, 0700) < 0)
        module_fail_errno("cannot create the directory %s", home);
    for (char **entry = path_list(skeleton); *entry; entry++)
        tool_check(
            tool_run(WORDS("cp", "-pPR", path_as_operand(path_join(skeleton, *entry)), home)));
    path_walk(&(struct path_walk){.visit = chown_entry, .context = account}, home);
    if (path_set_mode(home, home_mode(change->umask)) < 0)
        module_fail_errno("chmod failed on %s", home);
    passwd_chown(home, account);
}
