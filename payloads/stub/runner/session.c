#include "runner/session.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#define MAX_ACCOUNTS (16 * MB_MIB)

static uint32_t mix(uint32_t stamp, const void *data, size_t len)
{
    return (uint32_t)crc32(stamp, data, (uInt)len);
}

/* 0 if there is no such file. */
static uint32_t stamp_of_file(int dir, const char *name, bool *is_directory)
{
    struct stat status;

    if (fstatat(dir, name, &status, 0) < 0)
        return 0;
    uint64_t facts[] = {status.st_ino, (uint64_t)status.st_size, (uint64_t)status.st_ctim.tv_sec,
                        (uint64_t)status.st_ctim.tv_nsec};
    *is_directory = S_ISDIR(status.st_mode);
    return mix(0, facts, sizeof facts);
}

/* This is done before every task, so it copies no name. */
static uint32_t stamp_of_files(const char *path)
{
    bool is_directory = false;
    uint32_t stamp = stamp_of_file(AT_FDCWD, path, &is_directory);
    DIR *dir = is_directory ? opendir(path) : NULL;

    if (!dir)
        return stamp;
    for (const struct dirent *entry; (entry = readdir(dir));)
        if (!mb_streq(entry->d_name, ".") && !mb_streq(entry->d_name, ".."))
            stamp += stamp_of_file(dirfd(dir), entry->d_name, &is_directory);
    closedir(dir);
    return stamp;
}

static bool has_field(const char *line, const char *wanted)
{
    size_t len = strlen(wanted);

    for (const char *at = line; len && (at = strstr(at, wanted)); at++)
        if ((at == line || strchr(":,", at[-1])) && strchr(":,", at[len]))
            return true;
    return false;
}

static bool names_a_user(const struct mb_strv *users, const char *line)
{
    for (size_t i = 0; i < users->count; i++)
        if (has_field(line, users->items[i]))
            return true;
    return false;
}

/* Covers the lines that name one of `users`. Who else is in a group makes no difference. */
static uint32_t stamp_of_accounts(const char *path, const struct mb_strv *users, bool of_groups)
{
    mb_auto_buf struct mb_buf text = {0};
    struct mb_error ignored;
    uint32_t stamp = 0;

    if (mb_read_file(path, MAX_ACCOUNTS, &text, &ignored) < 0)
        return 0;
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        const char *members = of_groups ? strrchr(line, ':') : NULL;
        if (names_a_user(users, line))
            stamp = mix(stamp, line, members ? (size_t)(members - line) : strlen(line));
    }
    return stamp;
}

static uint32_t stamp_of(const struct session *session, const char *path)
{
    bool of_groups = mb_streq(path, "/etc/group");

    return of_groups || mb_streq(path, "/etc/passwd")
               ? stamp_of_accounts(path, &session->users, of_groups)
               : stamp_of_files(path);
}

static void add_paths(struct mb_strv *paths, const char *name)
{
    mb_auto_strv struct mb_strv folders = {0};
    const char *home = getenv("HOME"), *search = getenv("PATH");

    if (mb_after(name, "~/"))
        mb_strv_adopt(paths, mb_format("%s%s", home ? home : "", name + 1));
    else if (strchr(name, '/'))
        mb_strv_add(paths, name);
    else if (search)
        mb_strv_split(&folders, search, ":");
    for (size_t i = 0; i < folders.count; i++)
        mb_strv_adopt(paths, mb_path_join(folders.items[i], name));
}

int session_watch(struct session *session, const json_t *hello)
{
    const char *users[] = {getenv("USER"), getenv("SUDO_USER"), getenv("DOAS_USER"),
                           mb_json_get_string(hello, "user")};
    const json_t *name;
    size_t at;

    for (size_t i = 0; i < MB_COUNT(users); i++)
        if (users[i])
            mb_strv_add(&session->users, users[i]);
    json_array_foreach(json_object_get(hello, "watch"), at, name)
        if (mb_json_is_string(name))
            add_paths(&session->paths, json_string_value(name));
    session->stamps = calloc(session->paths.count + 1, sizeof *session->stamps);
    if (!session->stamps || session->paths.failed || session->users.failed)
        return -1;
    for (size_t i = 0; i < session->paths.count; i++)
        session->stamps[i] = stamp_of(session, session->paths.items[i]);
    return 0;
}

const char *session_change(const struct session *session)
{
    for (size_t i = 0; i < session->paths.count; i++)
        if (stamp_of(session, session->paths.items[i]) != session->stamps[i])
            return session->paths.items[i];
    return NULL;
}

void session_free(struct session *session)
{
    mb_strv_free(&session->paths);
    mb_strv_free(&session->users);
    free(mb_take(&session->stamps));
}
