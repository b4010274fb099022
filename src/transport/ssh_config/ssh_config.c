/* Reading ssh_config files into lines. */
#include "transport/ssh_config/lines.h"

#include "base/file.h"
#include "base/text.h"
#include "data/textfile.h"
#include "transport/ssh_config/stamp.h"

#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_INCLUDE_DEPTH 16 /* as in OpenSSH */
#define MAX_FILES 100000

struct reader {
    struct mb_ssh_config *config;
    const char *include_dir;
    int depth;
};

int mb_ssh_line_failed(const struct mb_ssh_line *line, struct mb_error *err)
{
    if (!line->number)
        return mb_fail_within(err, "%s", line->path);
    return mb_fail_within(err, "%s:%zu", line->path, line->number);
}

/* Unlike in a shell, a backslash before an ordinary character stays. */
static int split_args(const char *at, struct mb_strv *args, struct mb_error *err)
{
    while (*(at += strspn(at, MB_SSH_BLANKS)) && *at != '#') {
        struct mb_buf word = {0};
        int quote = 0;
        for (; *at && (quote || !strchr(MB_SSH_BLANKS, *at)); at++) {
            if (*at == '\\' && at[1] && strchr(quote ? "'\"\\" : "'\"\\ ", at[1]))
                mb_buf_add_char(&word, *++at);
            else if (*at == quote)
                quote = 0;
            else if (!quote && (*at == '"' || *at == '\''))
                quote = (unsigned char)*at;
            else
                mb_buf_add_char(&word, *at);
        }
        mb_strv_adopt(args, mb_buf_take(&word));
        if (quote)
            return mb_fail(err, MB_ERR_INPUT, "no closing quotation mark (%c)", quote);
    }
    return mb_strv_check(args, err);
}

struct mb_ssh_line *mb_ssh_config_new_line(struct mb_ssh_config *config, const char *name,
                                           size_t len, const char *path, struct mb_error *err)
{
    char *copy = strndup(name, len);

    if (!copy || !mb_grow(&config->lines, config->count, sizeof *config->lines)) {
        free(copy);
        return mb_fail_memory_null(err);
    }
    struct mb_ssh_line *line = &config->lines[config->count++];
    *line = (struct mb_ssh_line){.keyword = mb_ssh_keyword(copy), .name = copy, .path = path};
    return line;
}

int mb_ssh_config_add_line(struct mb_ssh_config *config, const char *text, const char *path,
                           size_t number, struct mb_error *err)
{
    size_t len = strcspn(text, MB_SSH_BLANKS "=");
    struct mb_ssh_line *line = mb_ssh_config_new_line(config, text, len, path, err);

    if (!line)
        return -1;
    line->number = number;
    text += len + strspn(text + len, MB_SSH_BLANKS);
    if (split_args(text + (*text == '='), &line->args, err) < 0)
        return mb_ssh_line_failed(line, err);
    if (line->args.count)
        return 0;
    mb_fail(err, MB_ERR_INPUT, "%s has no value", line->name);
    return mb_ssh_line_failed(line, err);
}

void mb_ssh_config_watch(struct mb_ssh_config *config, const char *path)
{
    mb_strv_add(&config->watched, path);
    config->stamp = mb_stamp_file(config->stamp, path);
}

bool mb_ssh_config_is_current(const struct mb_ssh_config *config)
{
    uint64_t stamp = 0;

    for (size_t i = 0; i < config->watched.count; i++)
        stamp = mb_stamp_file(stamp, config->watched.items[i]);
    return stamp == config->stamp;
}

/* Where each user has a group, the umask is often 002, and Debian's ssh allows for that. */
static bool is_owners_group(const struct stat *info)
{
    char user_room[4 * MB_KIB], group_room[4 * MB_KIB];
    struct passwd user_entry, *user = NULL;
    struct group group_entry, *group = NULL;

    (void)getpwuid_r(info->st_uid, &user_entry, user_room, sizeof user_room, &user);
    (void)getgrgid_r(info->st_gid, &group_entry, group_room, sizeof group_room, &group);
    if (!user || !group || !mb_streq(group->gr_name, user->pw_name))
        return false;
    for (char **member = group->gr_mem; *member; member++) {
        if (!mb_streq(*member, user->pw_name))
            return false;
    }
    return true;
}

int mb_ssh_config_check_owner(const char *path, struct mb_error *err)
{
    struct stat info;

    if (stat(path, &info) < 0)
        return mb_fail_errno(err, "cannot read %s", path);
    if ((info.st_uid && info.st_uid != getuid()) || (info.st_mode & S_IWOTH) ||
        ((info.st_mode & S_IWGRP) && !is_owners_group(&info)))
        return mb_fail(err, MB_ERR_INPUT, "others can change %s; make it yours, with mode 600",
                       path);
    return 0;
}

static int read_file(struct reader reader, const char *path, struct mb_error *err);

static int include_file(struct reader reader, const char *path, struct mb_error *err)
{
    if (mb_ssh_config_check_owner(path, err) == 0)
        return read_file(reader, path, err);
    mb_ssh_config_watch(reader.config, path);
    return -1;
}

static int include_matches(struct reader reader, const char *name, struct mb_error *err)
{
    mb_auto_free char *expanded = mb_expand_home(name);
    mb_auto_free char *pattern = expanded ? mb_path_join(reader.include_dir, expanded) : NULL;
    mb_auto_free char *folder = pattern ? mb_dirname(pattern) : NULL;
    glob_t found = {0};
    int status = 0;

    if (!folder)
        return mb_fail_memory(err);
    mb_ssh_config_watch(reader.config, strpbrk(pattern, "*?[") ? folder : pattern);
    if (glob(pattern, 0, NULL, &found) == GLOB_NOSPACE)
        status = mb_fail_memory(err);
    for (size_t i = 0; status == 0 && i < found.gl_pathc; i++) {
        if (mb_is_file(found.gl_pathv[i]))
            status = include_file(reader, found.gl_pathv[i], err);
    }
    globfree(&found);
    return status;
}

/* The last line is an Include. */
static int include(struct reader reader, struct mb_error *err)
{
    static const struct mb_ssh_keyword with_tokens = {"Include", MB_SSH_FOREIGN, NULL};
    struct mb_ssh_config *config = reader.config;
    size_t index = config->count - 1;
    struct mb_ssh_line line = config->lines[index];

    if (++reader.depth > MAX_INCLUDE_DEPTH || config->paths.count > MAX_FILES) {
        mb_fail(err, MB_ERR_LIMIT, "too many included files; does one include itself?");
        return mb_ssh_line_failed(&line, err);
    }
    for (size_t i = 0; i < line.args.count; i++) {
        /* A name with tokens is another file for each host: leave that to OpenSSH. */
        if (strchr(line.args.items[i], '%') || strstr(line.args.items[i], "${"))
            config->lines[index].keyword = &with_tokens;
        else if (reader.include_dir && include_matches(reader, line.args.items[i], err) < 0)
            return -1;
    }
    return 0;
}

static int parse_text(struct reader reader, const char *path, char *text, struct mb_error *err)
{
    struct mb_ssh_config *config = reader.config;
    size_t start = config->count;

    mb_strv_add(&config->paths, path);
    if (mb_strv_check(&config->paths, err) < 0)
        return -1;
    path = config->paths.items[config->paths.count - 1];
    if (!mb_ssh_config_new_line(config, "", 0, path, err))
        return -1;
    for (size_t number = 1; text; number++) {
        const char *line = mb_trim(strsep(&text, "\n"));
        if (!*line || *line == '#')
            continue;
        if (mb_ssh_config_add_line(config, line, path, number, err) < 0)
            return -1;
        if (mb_ssh_line_is(&config->lines[config->count - 1], "Include") &&
            include(reader, err) < 0)
            return -1;
    }
    config->lines[start].end = config->count;
    return 0;
}

static int read_file(struct reader reader, const char *path, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_ssh_config_watch(reader.config, path);
    return mb_read_text(path, &text, err) < 0 ? -1 : parse_text(reader, path, text.data, err);
}

int mb_ssh_config_read(struct mb_ssh_config *config, const char *path, const char *include_dir,
                       struct mb_error *err)
{
    return read_file((struct reader){config, include_dir, 0}, path, err);
}

int mb_ssh_config_parse(struct mb_ssh_config *config, const char *path, char *text,
                        const char *include_dir, struct mb_error *err)
{
    return parse_text((struct reader){config, include_dir, 0}, path, text, err);
}

void mb_ssh_config_free(struct mb_ssh_config *config)
{
    for (size_t i = 0; i < config->count; i++) {
        free(config->lines[i].name);
        mb_strv_free(&config->lines[i].args);
    }
    free(config->lines);
    mb_strv_free(&config->paths);
    mb_strv_free(&config->watched);
    *config = (struct mb_ssh_config){0};
}
